#include <gable/detail/parallel.hpp>

#include <pthread.h>
#include <sched.h>

#include <atomic>
#include <charconv>
#include <exception>
#include <mutex>
#include <thread>

#include "runtime/environment.hpp"
#include "runtime/fail.hpp"

namespace gable::detail {
namespace {

constexpr int max_threads = 4096;

/// Sleeps until `value` differs from `old`, after a spin short enough to bridge two operations in a row.
void await_change(const std::atomic<int>& value, int old) {
  for (int spin = 0; spin < 64 && value.load() == old; ++spin) std::this_thread::yield();
  value.wait(old);
}

/// Workers that take tasks from a shared counter. It is never destroyed, so it works during static destruction.
class ThreadPool {
 public:
  using Task = void (*)(const void*, std::int64_t);

  explicit ThreadPool(const ThreadPool* parents) : parents_(parents) {}

  /// Runs the tasks on up to `threads` threads; false, with nothing run, if the pool is in use.
  bool try_run(int threads, std::int64_t count, Task task, const void* context) {
    if (busy_.exchange(true)) return false;
    grow(threads - 1);
    task_ = task;
    context_ = context;
    count_ = count;
    next_ = 0;
    first_failed_ = count;
    seats_ = threads - 1;
    ++round_;
    round_.notify_all();
    take_tasks();
    // Workers that have not woken by now stay out, so the caller never waits for a sleeper.
    const int joined = threads - 1 - seats_.exchange(0);
    for (int left = left_.load(); left != joined; left = left_.load()) await_change(left_, left);
    left_ = 0;
    const std::exception_ptr error = std::move(error_);
    error_ = nullptr;
    busy_ = false;
    if (error) std::rethrow_exception(error);
    return true;
  }

 private:
  void grow(int workers) noexcept {
    const auto start = [](void* pool) -> void* { static_cast<ThreadPool*>(pool)->work(); };
    // Where the system grants no more threads, those that exist do the work.
    for (pthread_t thread{}; workers_ < workers && pthread_create(&thread, nullptr, start, this) == 0; ++workers_) {
      pthread_detach(thread);
    }
  }

  [[noreturn]] void work() {
    while (true) {
      const int round = round_.load();
      int seats = seats_.load();
      while (seats > 0 && !seats_.compare_exchange_weak(seats, seats - 1)) {
      }
      if (seats > 0) {
        take_tasks();
        ++left_;
        left_.notify_one();
      }
      await_change(round_, round);
    }
  }

  void take_tasks() {
    for (std::int64_t index = next_++; index < count_; index = next_++) {
      try {
        task_(context_, index);
      } catch (...) {
        next_ = count_;
        const std::lock_guard lock(error_mutex_);
        if (index < first_failed_) {
          first_failed_ = index;
          error_ = std::current_exception();
        }
      }
    }
  }

  [[maybe_unused]] const ThreadPool* parents_;  ///< from before a fork; held so that no leak checker reports it
  std::atomic<bool> busy_{false};
  std::atomic<int> round_{0};
  std::atomic<int> seats_{0};
  std::atomic<int> left_{0};
  std::atomic<std::int64_t> next_{0};
  int workers_ = 0;
  Task task_ = nullptr;
  const void* context_ = nullptr;
  std::int64_t count_ = 0;
  std::mutex error_mutex_;
  std::int64_t first_failed_ = 0;
  std::exception_ptr error_;
};

/// A forked child has none of its parent's workers, so it starts a pool of its own.
ThreadPool& pool() {
  static ThreadPool* current = [] {
    pthread_atfork(nullptr, nullptr, [] { current = new ThreadPool(current); });
    return new ThreadPool(nullptr);
  }();
  return *current;
}

int initial_thread_count() {
  if (const std::string_view text = environment("GABLE_THREADS"); !text.empty()) {
    int count = 0;
    const char* end = text.data() + text.size();
    if (std::from_chars(&text.front(), end, count).ptr != end || count < 1 || count > max_threads) {
      fail<ArgumentError>("GABLE_THREADS is '{}', which is not a number from 1 to {}", text, max_threads);
    }
    return count;
  }
  cpu_set_t allowed;
  const int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  // As OpenBLAS reads them: the first that opens with a positive number holds, up to the cores.
  for (const char* name : {"OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"}) {
    const std::string_view text = environment(name);
    int count = 0;
    std::from_chars(text.data(), text.data() + text.size(), count);
    if (count > 0) return std::min(count, cores);
  }
  return cores;
}

std::atomic<int>& threads() {
  static std::atomic<int> count = initial_thread_count();
  return count;
}

}  // namespace

int thread_count() { return threads(); }

void set_thread_count(int count) {
  if (count < 1 || count > max_threads) {
    fail<ArgumentError>("set_cpu_threads: {} is not a number from 1 to {}", count, max_threads);
  }
  threads() = count;
}

void run_tasks(std::int64_t count, void (*task)(const void*, std::int64_t), const void* context) {
  const int wanted = count < thread_count() ? static_cast<int>(count) : thread_count();
  if (wanted > 1 && pool().try_run(wanted, count, task, context)) return;
  for (std::int64_t index = 0; index < count; ++index) task(context, index);
}

}  // namespace gable::detail
