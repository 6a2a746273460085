#pragma once

#include <gable/gable.hpp>

#include <functional>
#include <map>
#include <string>
#include <vector>

// A case sets up its data, then says what to time and how to check it:
//
//   const Register scal_case("gpu/scal", [](Case& c) {
//     auto x = random_vector<float>(n, c.device());
//     c.measure({.gable = [&] { scal(2, x); },
//                .baselines = {{"cuBLAS", [&] { check(cublasSscal(cublas(), n, &two, x.data(), 1)); }}},
//                .bytes = 8.0 * n,
//                .prepare = [&] { x = 1; },
//                .error = [&] { return max(abs(x - 2)).value(); }});
//   });
namespace gable::bench {

using Job = std::function<void()>;

struct Baseline {
  std::string name;
  Job run;
};

enum class Clock {
  device,  ///< events on the legacy stream around each call; on the CPU, the host's clock
  host     ///< from an idle device until the call has returned and the device is idle again
};

struct Comparison {
  Job gable;
  std::vector<Baseline> baselines;  ///< the fastest counts
  double bytes = 0;                 ///< the fewest that one operation must move; gives `share`
  double flops = 0;                 ///< of one operation; gives `tflops`
  Clock clock = Clock::device;
  int operations = 1;  ///< that one call of a job performs; times are given for one
  Job reset;           ///< runs untimed before every call, for jobs that consume their input
  /// Runs before the one call of `gable` that is checked. It must spoil what earlier calls left in the output.
  Job prepare;
  std::function<double()> error;  ///< of the checked call; the case fails unless it is at most `tolerance`
  double tolerance = 0;
};

/// Values for tuning constants, whose every combination is timed.
using Sweep = std::vector<std::pair<std::string, std::vector<std::int64_t>>>;

struct Settings {
  double seconds = 0.3;  ///< of timing for each case
  bool check_only = false, alone = false;
  Sweep sweep;
};

class Case {
 public:
  Case(std::string name, Device device, const Settings& settings)
      : name_(std::move(name)), device_(device), settings_(settings) {}

  /// The CPU for names that start with cpu/ or near/cpu/, else the GPU. It is also the default device.
  Device device() const { return device_; }

  /// Reports a figure of the case's own. Call it before `measure`.
  void count(const std::string& counter, double value) { extras_[counter] = value; }
  /// Times a call that includes Gable's set-up, by the host's clock, after `reset` has made that due again. It is
  /// reported as `first_ms`, and in calls of the baseline as `first_cost`.
  void time_first_call(const Job& job, const Job& reset);

  /// Checks, times and prints. Throws if the result is wrong. A case calls it once.
  void measure(const Comparison& comparison);

  double seconds() const { return seconds_; }
  const std::map<std::string, double>& counters() const { return counters_; }

 private:
  double checked_error(const Comparison& comparison) const;
  void report(const std::string& label, const Comparison& comparison, double error);
  void sweep(const Comparison& comparison, std::size_t depth, const std::string& label);

  std::string name_;
  Device device_;
  const Settings& settings_;
  int burst_ = 1;
  double seconds_ = 0;
  double baseline_seconds_ = 0;
  std::string baseline_name_;
  std::map<std::string, double> extras_;
  std::map<std::string, double> counters_;
};

/// Adds a case. The scoreboard's names start with gpu/ or cpu/. Their neighbours (odd sizes, float64, views) start
/// with near/gpu/ or near/cpu/, and run only when asked for.
struct Register {
  using Body = std::function<void(Case&)>;
  Register(std::string name, Body body) { all().emplace(std::move(name), std::move(body)); }

  static std::multimap<std::string, Body>& all();
};

}  // namespace gable::bench
