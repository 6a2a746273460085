#include "harness/timing.hpp"

#include <gable/detail/parallel.hpp>

#include <algorithm>
#include <chrono>
#include <cstring>

#include "harness/data.hpp"
#ifdef GABLE_BENCH_CUDA
#include "harness/vendor.hpp"
#endif

namespace gable::bench {
namespace {

constexpr int turns = 7;
constexpr int most_calls_a_turn = 25;
constexpr double steady_seconds = 1;  // a job that takes longer is timed once, after its warm-up

double median(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

#ifdef GABLE_BENCH_CUDA
std::vector<double> sample_by_events(const Job& job, const Job& reset, int calls, int burst) {
  static std::vector<std::pair<cudaEvent_t, cudaEvent_t>> events;
  while (std::ssize(events) < calls)
    events.emplace_back(create_handle(cudaEventCreate), create_handle(cudaEventCreate));
  for (int i = 0; i < calls; ++i) {
    if (reset) reset();
    check(cudaEventRecord(events[i].first));
    for (int call = 0; call < burst; ++call) job();
    check(cudaEventRecord(events[i].second));
  }
  check(cudaDeviceSynchronize());
  std::vector<double> times(calls);
  for (int i = 0; i < calls; ++i) {
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, events[i].first, events[i].second));
    times[i] = milliseconds * 1e-3 / burst;
  }
  return times;
}
#endif

// By the platform's own copy, so that the yardstick owes nothing to Gable's kernels.
double measure_copy_rate(Device device) {
  const std::int64_t size = device.is_gpu() ? 1 << 28 : 1 << 26;
  const auto from = random_vector<float>(size, device);
  auto to = Vector<float>::uninitialized(size, device);
  Job copy = [&] {
    detail::parallel_ranges(size, 1 << 22, [&](std::int64_t first, std::int64_t last) {
      std::memcpy(to.data() + first, from.data() + first, (last - first) * sizeof(float));
    });
  };
#ifdef GABLE_BENCH_CUDA
  if (device.is_gpu()) {
    copy = [&] { check(cudaMemcpyAsync(to.data(), from.data(), size * sizeof(float), cudaMemcpyDeviceToDevice)); };
  }
#endif
  return 2.0 * size * sizeof(float) / Timer{device}.medians({copy}, 0.05)[0];
}

}  // namespace

std::vector<double> Timer::sample(const Job& job, int calls) const {
#ifdef GABLE_BENCH_CUDA
  if (device.is_gpu() && clock == Clock::device) return sample_by_events(job, reset, calls, burst);
#endif
  std::vector<double> times(calls);
  for (double& time : times) {
    if (reset) reset();
    synchronize(device);
    const auto start = std::chrono::steady_clock::now();
    job();
    synchronize(device);
    time = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  return times;
}

std::vector<double> Timer::medians(const std::vector<Job>& jobs, double seconds) const {
  const int count = static_cast<int>(jobs.size());
  std::vector<int> calls(count);
  std::vector<bool> slow(count);
  std::vector<std::vector<double>> times(count);
  for (int j = 0; j < count; ++j) {
    const double warm = sample(jobs[j], 2).back();
    if (warm > steady_seconds) times[j] = {warm};
    slow[j] = warm > seconds;
    calls[j] = static_cast<int>(std::clamp<double>(seconds / count / turns / warm / burst, 1, most_calls_a_turn));
  }
  for (int turn = 0; turn < turns; ++turn) {
    for (int j = 0; j < count; ++j) {
      const bool is_done = !times[j].empty() && times[j].front() > steady_seconds;
      if (is_done || (slow[j] && turn % 3 != 0)) continue;
      std::ranges::copy(sample(jobs[j], calls[j]), std::back_inserter(times[j]));
    }
  }
  std::vector<double> result(count);
  std::ranges::transform(times, result.begin(), median);
  return result;
}

double copy_rate(Device device) {
  static std::map<std::string, double> rates;
  double& rate = rates[device.name()];
  if (rate == 0) rate = measure_copy_rate(device);
  return rate;
}

}  // namespace gable::bench
