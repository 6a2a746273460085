// compile-kernels [PART] compiles, with NVRTC, the sources that runs on the emulator have recorded. compile-kernels-hip
// and compile-kernels-rocm6 do so with hipRTC, for one AMD card with warps of 64 and one with warps of 32.
//
// With no argument it takes each kernel file and number type for the vendor's oldest card, and for the other
// cards, and the second ROCm, each file that asks which card it is on. It fails if a file was never reached. With
// one it takes, for the first card, all the sources that include a file with PART in its path, and leaves the machine
// code beside each. NVRTC prints their registers and spills; `llvm-readelf --notes` shows AMD's.
#include <gable/detail/parallel.hpp>

#include <algorithm>
#include <atomic>
#include <map>
#include <set>

#include "gpu/vendor/compiler.hpp"
#include "gpu/vendor/options.hpp"
#include "modules.hpp"

namespace {

namespace fs = std::filesystem;
namespace gpu = gable::detail::gpu;
using gable::emulator::read_file;

struct Target {
  const char* architecture;
  int warp_size, compute_capability;
  bool takes_every_file = false;
};

#ifdef GABLE_HIP_PLUGIN
constexpr Target targets[] = {{"gfx90a", 64, 0, GABLE_TAKES_EVERY_FILE}, {"gfx1030", 32, 0}};
constexpr const char *report_option = "", *quick_option = "-O1", *binary_extension = "hsaco";
#else
constexpr Target targets[] = {
    {"sm_90a", 32, 90}, {"sm_75", 32, 75, true}, {"sm_80", 32, 80}, {"sm_120", 32, 120}, {"compute_80", 32, 80}};
constexpr const char *report_option = "--ptxas-options=-v", *quick_option = "--ptxas-options=-O1",
                     *binary_extension = "cubin";
#endif

struct Recorded {
  fs::path path;
  std::string text;
  int warp_size;
  std::uintmax_t code_bytes;
  std::set<std::string> files;  ///< that it includes, as they are today
  std::set<std::string> conditional_files;
};

// What follows a file's includes, which is in a whole source just as it is in the file.
std::map<std::string, std::string> kernel_bodies() {
  std::map<std::string, std::string> bodies;
  for (const auto& entry : fs::recursive_directory_iterator(GABLE_KERNEL_DIR)) {
    if (!entry.is_regular_file()) continue;
    const std::string text = read_file(entry.path());
    bodies[entry.path().lexically_relative(GABLE_KERNEL_DIR)] = text.substr(text.find("\nnamespace ") + 1);
  }
  return bodies;
}

std::vector<Recorded> recorded_sources(const std::map<std::string, std::string>& bodies) {
  std::vector<Recorded> sources;
  for (const auto& entry : fs::recursive_directory_iterator(GABLE_RECORD_DIR)) {
    if (entry.path().extension() != ".cu") continue;
    const int warp_size = entry.path().parent_path().filename() == "emulated_64" ? 64 : 32;
    const std::uintmax_t code_bytes = fs::file_size(fs::path(entry.path()).replace_extension("so"));
    Recorded& source = sources.emplace_back(Recorded{entry.path(), read_file(entry.path()), warp_size, code_bytes});
    for (const auto& [file, body] : bodies) {
      if (source.text.find(body) == std::string::npos) continue;
      source.files.insert(file);
      if (body.find("\n#if") != std::string::npos || body.find("compute_capability") != std::string::npos)
        source.conditional_files.insert(file);
    }
  }
  std::ranges::sort(sources, {}, [](const Recorded& source) { return std::tie(source.code_bytes, source.path); });
  return sources;
}

// The parameters of a specialisation, or the start of generated source, on one line.
std::string label_of(const Recorded& source) {
  constexpr std::size_t longest = 300;
  std::istringstream lines(source.text.substr(source.text.find("#line 1 \"generated\"") + 1));
  std::string label, line;
  for (std::getline(lines, line); std::getline(lines, line) && !line.starts_with("#line");) {
    if (line.ends_with(';')) label.append(" ").append(line, line.starts_with("constexpr int ") ? 14 : 0);
  }
  return label.substr(0, longest);
}

/// Its files, and for a target that takes every file the number types of Gable's own that it is specialised for.
std::set<std::string> features_of(const Recorded& source, const Target& target) {
  if (!target.takes_every_file) return source.conditional_files;
  std::set<std::string> features = source.files;
  const auto has = [&](const std::string& text) { return source.text.find(text) != std::string::npos; };
  for (const std::string type : {"complex64", "complex128", "half", "bfloat16"}) {
    if (has("= " + type + ";\n")) features.insert(type + " as a parameter");
    if (has("Pack<" + type + ",")) features.insert(type + " in an expression");
  }
  return features;
}

struct Job {
  const Recorded* source;
  Target target;
};

bool compile(const Job& job, bool verbose) {
  const auto& [source, target] = job;
  const std::string text = gpu::target_definitions(target.warp_size, target.compute_capability) +
                           source->text.substr(source->text.find("#line"));
  std::vector<std::string> options = gpu::compiler_options(target.architecture);
  if (const char* option = verbose ? report_option : quick_option; *option != 0) options.emplace_back(option);
  std::string log;
  bool compiled = true;
  try {
    const std::string binary = gpu::compile_with(options, text, &log);
    if (verbose) std::ofstream(fs::path(source->path).replace_extension(binary_extension), std::ios::binary) << binary;
  } catch (const gable::DeviceError& error) {
    log = error.what();
    compiled = false;
  }
  if (verbose || !compiled)
    fmt::print("{} for {}\n{}\n{}\n", source->path.string(), target.architecture, label_of(*source), log);
  return compiled;
}

/// Sources until every feature is covered: first those that were specialised for the target's warps, and among them
/// first those that the emulator's compiler made the least code of.
void choose_samples(const std::vector<Recorded>& sources, const Target& target, std::vector<Job>& jobs) {
  std::set<std::string> covered;
  for (const bool native : {true, false}) {
    for (const Recorded& source : sources) {
      if ((source.warp_size == target.warp_size) != native) continue;
      std::set<std::string> features = features_of(source, target);
      if (std::ranges::includes(covered, features)) continue;
      covered.merge(features);
      jobs.push_back({&source, target});
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  const bool verbose = argc > 1;
  const auto bodies = kernel_bodies();
  const std::vector<Recorded> sources = recorded_sources(bodies);
  std::vector<Job> jobs;
  for (const Target& target : targets) {
    if (!verbose) {
      choose_samples(sources, target, jobs);
      continue;
    }
    const auto named = [&](const std::string& file) { return file.find(argv[1]) != std::string::npos; };
    for (const Recorded& source : sources) {
      if (std::ranges::any_of(source.files, named)) jobs.push_back({&source, target});
    }
    break;
  }

  std::atomic<int> failures = 0;
  gable::detail::parallel_for(std::ssize(jobs), [&](std::int64_t i) { failures += !compile(jobs[i], verbose); });
  fmt::print("{} compiled {} of {} sources\n", gpu::compiler_name, std::ssize(jobs) - failures, jobs.size());
  for (const auto& [file, body] : bodies) {
    const auto reaches = [&name = file](const Recorded& source) { return source.files.contains(name); };
    if (verbose || std::ranges::any_of(sources, reaches)) continue;
    fmt::print("no test on the emulator reaches {}\n", file);
    ++failures;
  }
  return failures == 0 && !jobs.empty() ? 0 : 1;
}
