#include <benchmark/benchmark.h>
#include <fmt/core.h>
#include <getopt.h>

#include <algorithm>
#include <cstdio>
#include <sstream>

#include "harness/case.hpp"
#include "harness/random.hpp"
#include "harness/timing.hpp"

namespace gable::bench {
namespace {

void print_usage() {
  std::puts(R"(usage: gable-bench [OPTION...] [PREFIX...]

Runs the cases whose names start with a PREFIX; one that ends in $ is a whole name. The default is gpu/ and cpu/, the
scoreboard. Their neighbours are under near/, and cases that are drawn from a seed under random/.

  --list                    print the names of the cases
  --seconds S               time each case for about S seconds (0.3)
  --sweep NAME=V1,V2...     time each case again with these values of a tuning constant; may be repeated
  --seed N, --draws N       the seed of random/ (1), and its cases for each family of operations (12)
  --alone                   leave out the baselines, some of which take seconds
  --check-only              call Gable once and check the result, as for a profiler
  --benchmark_out=FILE      write Google Benchmark's JSON; its other options work too)");
}

struct Request {
  Settings settings;
  std::vector<std::string> prefixes;
  bool list = false;
  std::uint64_t seed = 1;
  int draws = 12;
};

Sweep::value_type parse_sweep(std::string text) {
  std::ranges::replace(text, ',', ' ');
  std::istringstream in(text);
  Sweep::value_type axis;
  std::getline(in, axis.first, '=');
  for (std::int64_t value = 0; in >> value;) axis.second.push_back(value);
  if (!in.eof() || axis.second.empty()) throw std::invalid_argument("--sweep takes NAME=INTEGER,INTEGER...");
  return axis;
}

template <class T>
void read_number(const std::string& option, T& number) {
  if (!(std::istringstream(optarg) >> number)) throw std::invalid_argument(option + " takes a number");
}

Request parse(int argc, char** argv) {
  const option options[] = {{"list", no_argument, nullptr, 'l'},        {"seconds", required_argument, nullptr, 's'},
                            {"sweep", required_argument, nullptr, 'w'}, {"check-only", no_argument, nullptr, 'c'},
                            {"alone", no_argument, nullptr, 'a'},       {"seed", required_argument, nullptr, 'e'},
                            {"draws", required_argument, nullptr, 'd'}, {}};
  Request request;
  for (int found = 0; (found = getopt_long(argc, argv, "", options, nullptr)) != -1;) {
    if (found == '?') throw std::invalid_argument("see --help");
    if (found == 'l') request.list = true;
    if (found == 'a') request.settings.alone = true;
    if (found == 'c') request.settings.check_only = true;
    if (found == 'w') request.settings.sweep.push_back(parse_sweep(optarg));
    if (found == 's') read_number("--seconds", request.settings.seconds);
    if (found == 'e') read_number("--seed", request.seed);
    if (found == 'd') read_number("--draws", request.draws);
  }
  request.prefixes.assign(argv + optind, argv + argc);
  if (request.prefixes.empty()) {
    const bool filtered = !benchmark::GetBenchmarkFilter().empty();
    request.prefixes = filtered ? std::vector<std::string>{""} : std::vector<std::string>{"gpu/", "cpu/"};
  }
  return request;
}

// Cases print their own lines, as they go.
struct SilentReporter final : benchmark::BenchmarkReporter {
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& /*runs*/) override {}
};

int failures = 0;
std::vector<double> random_speedups;

void summarize_random_cases(std::uint64_t seed) {
  if (random_speedups.empty()) return;
  std::ranges::sort(random_speedups);
  const auto below = [](double bound) {
    return std::ranges::lower_bound(random_speedups, bound) - random_speedups.begin();
  };
  fmt::print(
      "seed {}: of {} cases, {} are below 0.9 of their baseline and {} below 0.75; lowest {:.2f}, median {:.2f}\n",
      seed, random_speedups.size(), below(0.9), below(0.75), random_speedups.front(),
      random_speedups[random_speedups.size() / 2]);
}

void run_case(benchmark::State& state, const std::string& name, const Register::Body& body, Device device,
              const Settings& settings) {
  while (state.KeepRunning()) {
    try {
      set_default_device(device);
      if (memory_usage().reserved > device.total_memory() / 4) trim_memory();
      Case current(name, device, settings);
      body(current);
      if (current.counters().empty()) throw std::logic_error("the case measured nothing");
      state.SetIterationTime(current.seconds());
      for (const auto& [counter, value] : current.counters()) state.counters[counter] = value;
      if (name.starts_with("random/") && current.counters().contains("speedup"))
        random_speedups.push_back(current.counters().at("speedup"));
    } catch (const std::exception& failure) {
      fmt::print("{:40} FAILED: {}\n", name, failure.what());
      state.SkipWithError(failure.what());
      ++failures;
    }
  }
}

int run(const Request& request) {
  RandomFamily::draw_cases(request.seed, request.draws);
  const Device best = default_device();
  int left_out = 0;
  bool uses_gpu = false;
  for (const auto& entry : Register::all()) {
    const std::string& name = entry.first;
    if (std::ranges::none_of(request.prefixes, [&](const auto& p) { return (name + "$").starts_with(p); })) continue;
    const bool on_cpu = name.starts_with("cpu/") || name.starts_with("near/cpu/");
    if (request.list) {
      std::puts(name.c_str());
    } else if (!on_cpu && best.is_cpu()) {
      ++left_out;
    } else {
      uses_gpu |= !on_cpu;
      const auto body = [&, device = on_cpu ? Device::cpu() : best](benchmark::State& state) {
        run_case(state, entry.first, entry.second, device, request.settings);
      };
      benchmark::RegisterBenchmark(name.c_str(), body)->Iterations(1)->UseManualTime()->Unit(benchmark::kMicrosecond);
    }
  }
  if (request.list) return 0;
  if (left_out > 0) fmt::print("{} cases are left out: they need a GPU\n", left_out);
  if (uses_gpu && !request.settings.check_only) {
    const std::string card = fmt::format("{}, copy {:.3f} TB/s", best.description(), copy_rate(best) / 1e12);
    benchmark::AddCustomContext("gpu", card);
    std::puts(card.c_str());
  }
  SilentReporter reporter;
  const std::size_t ran = benchmark::RunSpecifiedBenchmarks(&reporter);
  summarize_random_cases(request.seed);
  return ran > 0 && failures == 0 ? 0 : 1;
}

}  // namespace
}  // namespace gable::bench

int main(int argc, char** argv) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  benchmark::Initialize(&argc, argv, gable::bench::print_usage);
  try {
    return gable::bench::run(gable::bench::parse(argc, argv));
  } catch (const std::exception& failure) {
    fmt::print(stderr, "gable-bench: {}\n", failure.what());
    return dynamic_cast<const std::invalid_argument*>(&failure) != nullptr ? 2 : 1;
  }
}
