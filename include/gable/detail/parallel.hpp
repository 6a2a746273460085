#pragma once

#include <gable/detail/export.hpp>

#include <cstdint>

namespace gable::detail {

/// Threads that share CPU work, the caller included, as `cpu_threads` counts them.
GABLE_API int thread_count();
GABLE_API void set_thread_count(int count);

GABLE_API void run_tasks(std::int64_t count, void (*task)(const void* context, std::int64_t index),
                         const void* context);

/// Calls `task(i)` for each i in [0, count), in any order, and rethrows the exception of the lowest i that threw.
/// A call from inside a task, or while another thread has the pool, runs on the calling thread. So for results that
/// are the same to the bit, cut work into tasks by its size alone.
template <class Task>
void parallel_for(std::int64_t count, const Task& task) {
  if (count == 1) return task(std::int64_t{0});
  run_tasks(count, [](const void* context, std::int64_t index) { (*static_cast<const Task*>(context))(index); }, &task);
}

/// Calls `task(first, last)` for consecutive ranges of `grain` indices that cover [0, count).
template <class Task>
void parallel_ranges(std::int64_t count, std::int64_t grain, const Task& task) {
  parallel_for((count + grain - 1) / grain, [&](std::int64_t index) {
    const std::int64_t first = index * grain;
    task(first, count - first < grain ? count : first + grain);
  });
}

}  // namespace gable::detail
