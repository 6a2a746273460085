// compile-kernels [PART] compiles, with NVRTC for an H100, the sources that runs on the emulator have recorded.
//
// With no argument it takes a few specialisations of each kernel file, and fails if a file was never reached. With
// one it takes all those that include a file with PART in its path, and prints their registers and spills.
#include <fmt/core.h>
#include <nvrtc.h>

#include <gable/detail/parallel.hpp>

#include <algorithm>
#include <atomic>
#include <map>
#include <set>

#include "modules.hpp"

namespace {

namespace fs = std::filesystem;
using gable::emulator::read_file;

constexpr int most_specialisations = 12;

struct Recorded {
  fs::path path;
  std::string text;
  std::set<std::string> files;  ///< that it includes, as they are today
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
  for (const auto& entry : fs::directory_iterator(GABLE_RECORD_DIR)) {
    if (entry.path().extension() != ".cu") continue;
    Recorded& source = sources.emplace_back(Recorded{entry.path(), read_file(entry.path())});
    for (const auto& [file, body] : bodies) {
      if (source.text.find(body) != std::string::npos) source.files.insert(file);
    }
  }
  std::ranges::sort(sources, {}, &Recorded::path);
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

bool compile(const Recorded& source, bool verbose) {
  nvrtcProgram program = nullptr;
  nvrtcCreateProgram(&program, source.text.c_str(), source.path.c_str(), 0, nullptr, nullptr);
  const char* options[] = {"--gpu-architecture=sm_90a", "--std=c++20", "--device-as-default-execution-space",
                           "--ptxas-options=-v"};
  const bool compiled = nvrtcCompileProgram(program, verbose ? 4 : 3, options) == NVRTC_SUCCESS;
  std::size_t size = 0;
  nvrtcGetProgramLogSize(program, &size);
  std::string log(size, '\0');
  nvrtcGetProgramLog(program, log.data());
  if (compiled && verbose && nvrtcGetCUBINSize(program, &size) == NVRTC_SUCCESS) {
    std::string cubin(size, '\0');
    nvrtcGetCUBIN(program, cubin.data());
    std::ofstream(fs::path(source.path).replace_extension("cubin"), std::ios::binary) << cubin;
  }
  nvrtcDestroyProgram(&program);
  if (verbose || !compiled) fmt::print("{}\n{}\n{}\n", source.path.string(), label_of(source), log.c_str());
  return compiled;
}

}  // namespace

int main(int argc, char** argv) {
  const bool verbose = argc > 1;
  const auto bodies = kernel_bodies();
  std::vector<Recorded> chosen;
  std::map<std::set<std::string>, int> taken;
  std::set<std::string> reached;
  for (Recorded& source : recorded_sources(bodies)) {
    reached.insert(source.files.begin(), source.files.end());
    const auto named = [&](const std::string& file) { return file.find(argv[1]) != std::string::npos; };
    if (verbose ? std::ranges::any_of(source.files, named) : ++taken[source.files] <= most_specialisations) {
      chosen.push_back(std::move(source));
    }
  }

  std::atomic<int> failures = 0;
  gable::detail::parallel_for(std::ssize(chosen), [&](std::int64_t i) { failures += !compile(chosen[i], verbose); });
  fmt::print("NVRTC compiled {} of {} sources\n", std::ssize(chosen) - failures, chosen.size());
  for (const auto& [file, body] : bodies) {
    if (verbose || reached.contains(file)) continue;
    fmt::print("no test on the emulator reaches {}\n", file);
    ++failures;
  }
  return failures == 0 && !chosen.empty() ? 0 : 1;
}
