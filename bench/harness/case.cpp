#include "harness/case.hpp"

#include <gable/detail/tuning.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "harness/timing.hpp"

namespace gable::bench {
namespace {

// The baselines that could be the fastest. Some of the others take a thousand times as long.
std::vector<Baseline> contenders(const std::vector<Baseline>& baselines, const Timer& timer) {
  if (baselines.size() < 2) return baselines;
  std::vector<double> times(baselines.size());
  std::ranges::transform(baselines, times.begin(), [&](const Baseline& b) { return timer.sample(b.run, 2).back(); });
  const double best = std::ranges::min(times);
  std::vector<Baseline> kept;
  for (std::size_t i = 0; i < times.size(); ++i) {
    if (times[i] <= 2 * best) kept.push_back(baselines[i]);
  }
  return kept;
}

}  // namespace

std::multimap<std::string, Register::Body>& Register::all() {
  static std::multimap<std::string, Body> cases;
  return cases;
}

void Case::time_first_call(const Job& job, const Job& reset) {
  if (settings_.check_only) return;
  // The first of these may also compile kernels.
  const std::vector<double> times = Timer{device_, Clock::host, reset}.sample(job, 3);
  count("first_ms", 1e3 * std::max(times[1], times[2]));
}

double Case::checked_error(const Comparison& comparison) const {
  if (comparison.reset) comparison.reset();
  if (comparison.prepare) comparison.prepare();
  comparison.gable();
  synchronize(device_);
  const double error = comparison.error();
  if (error <= comparison.tolerance) return error;
  throw std::runtime_error(fmt::format("wrong result: error {:.3g}, tolerance {:.3g}", error, comparison.tolerance));
}

void Case::report(const std::string& label, const Comparison& comparison, double error) {
  counters_ = extras_;
  counters_["error"] = error;
  std::string line = fmt::format("{:40} {:10.2f} us", label, seconds_ * 1e6);
  if (comparison.bytes > 0) {
    line += fmt::format("  share {:.3f}", counters_["share"] = comparison.bytes / seconds_ / copy_rate(device_));
  }
  if (baseline_seconds_ > 0) {
    line += fmt::format("  speedup {:.3f} ({} {:.2f} us)", counters_["speedup"] = baseline_seconds_ / seconds_,
                        baseline_name_, counters_["baseline_us"] = baseline_seconds_ * 1e6);
  }
  if (baseline_seconds_ > 0 && extras_.contains("first_ms")) {
    line += fmt::format("  first_cost {:.1f}", counters_["first_cost"] = extras_["first_ms"] / 1e3 / baseline_seconds_);
  }
  if (comparison.flops > 0)
    line += fmt::format("  tflops {:.3g}", counters_["tflops"] = comparison.flops / seconds_ / 1e12);
  for (const auto& [name, value] : extras_) line += fmt::format("  {} {:.4g}", name, value);
  fmt::print("{}  error {:.1e}\n", line, error);
}

void Case::sweep(const Comparison& comparison, std::size_t depth, const std::string& label) {
  if (depth < settings_.sweep.size()) {
    const auto& [name, values] = settings_.sweep[depth];
    for (const std::int64_t value : values) {
      detail::override_tuning(name, value);
      sweep(comparison, depth + 1, fmt::format("{} {}={}", label, name.substr(name.rfind('.') + 1), value));
    }
    return;
  }
  try {
    const double error = checked_error(comparison);
    const Timer timer{device_, comparison.clock, comparison.reset, burst_};
    seconds_ = timer.medians({comparison.gable}, settings_.seconds / 20)[0] / comparison.operations;
    report(label, comparison, error);
  } catch (const std::exception& failure) {
    fmt::print("{:40} FAILED: {}\n", label, failure.what());
  }
}

void Case::measure(const Comparison& comparison) {
  if (!comparison.error) throw std::logic_error("the case does not check its result");
  const double error = checked_error(comparison);
  if (settings_.check_only) {
    counters_["error"] = error;
    return fmt::print("{:40} error {:.1e}\n", name_, error);
  }

  Timer timer{device_, comparison.clock, comparison.reset};
  // Two events take 4 µs between them, which is more than many drawn calls do.
  if (name_.starts_with("random/") && !comparison.reset && timer.sample(comparison.gable, 3).back() < 30e-6)
    timer.burst = burst_ = 16;
  const std::vector<Baseline> baselines =
      settings_.alone ? std::vector<Baseline>() : contenders(comparison.baselines, timer);
  std::vector<Job> jobs = {comparison.gable};
  for (const Baseline& baseline : baselines) jobs.push_back(baseline.run);
  const std::vector<double> times = timer.medians(jobs, settings_.seconds);
  seconds_ = times[0] / comparison.operations;
  if (!baselines.empty()) {
    const auto best = std::min_element(times.begin() + 1, times.end());
    baseline_seconds_ = *best / comparison.operations;
    baseline_name_ = baselines[best - times.begin() - 1].name;
  }
  report(name_, comparison, error);

  if (settings_.sweep.empty()) return;
  Case(*this).sweep(comparison, 0, " ");  // on a copy, since the counters are those of the constants as chosen
  detail::reset_tuning();
}

}  // namespace gable::bench
