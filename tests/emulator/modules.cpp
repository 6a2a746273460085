#include "modules.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/fail.hpp"

namespace gable::emulator {
namespace {

namespace fs = std::filesystem;
using detail::fail;

// Undefined symbols, such as the mathematics, bind to the process's own when the module is opened.
constexpr const char* options =
    "-x c++ -std=c++20 -O1 -w -pipe -shared -fPIC -nostdlib -nostdinc -fvisibility=hidden -fno-exceptions "
    "-fno-rtti "
    "-fno-threadsafe-statics -fno-stack-protector -fno-strict-aliasing -fno-math-errno -ffp-contract=off "
    "-fsanitize=alignment,bounds -fsanitize-undefined-trap-on-error -fmax-errors=5";

std::string digest(std::string_view text) { return fmt::format("{:016x}", std::hash<std::string_view>()(text)); }

// A name that no other thread or process is using.
fs::path private_name(fs::path path) { return path += fmt::format(".{}.tmp", gettid()); }

void write_file(const fs::path& path, std::string_view bytes) {
  const fs::path partial = private_name(path);
  if (!(std::ofstream(partial, std::ios::binary) << bytes << std::flush)) {
    fail<DeviceError>("emulator: cannot write {}", partial.string());
  }
  fs::rename(partial, path);
}

bool run(std::vector<std::string> words, const fs::path& log) {
  std::vector<char*> arguments(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
  pid_t child = 0;
  int status = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  return status == 0 && waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace

std::string compiler_identity() {
  std::string identity = fmt::format("g++ {}", options);
  for (const char* file : {"machine.hpp", "intrinsics.hpp", "prelude.hpp"}) {
    identity += digest(read_file(fs::path(GABLE_PRELUDE_DIR) / file));
  }
  return identity;
}

std::string compile(const detail::gpu::Source& source) {
  std::string pattern = fs::temp_directory_path() / "gable-emulator-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) fail<DeviceError>("emulator: cannot create {}", pattern);
  const fs::path folder = pattern;
  const fs::path input = folder / (digest(source.text) + ".cu");
  write_file(input, source.text);

  std::vector<std::string> command = {"g++", "-include", GABLE_PRELUDE_DIR "/prelude.hpp"};
  std::istringstream words(options);
  for (std::string word; words >> word;) command.push_back(word);
  if (!source.contract) command.emplace_back("-Og");  // expressions are many, and spend most of their time here
  command.insert(command.end(), {"-ffile-prefix-map=" + pattern + "/=", input, "-o", folder / "module.so", "-lgcc"});
  const bool compiled = run(command, folder / "log");
  const std::string output = read_file(folder / (compiled ? "module.so" : "log"));
  fs::remove_all(folder);
  if (!compiled) fail<DeviceError>("emulator: g++ could not compile a kernel:\n{}", output);
  return source.text + '\0' + output;
}

void* load(const std::string& binary, const fs::path& folder) {
  const std::string_view source = binary.c_str();
  const fs::path path = folder / (digest(source) + ".so");
  fs::create_directories(folder);
  write_file(fs::path(path).replace_extension("cu"), source);
  write_file(path, std::string_view(binary).substr(source.size() + 1));
  void* module = dlopen(path.c_str(), RTLD_NOW);
  if (module == nullptr) fail<DeviceError>("emulator: {}", dlerror());
  return module;
}

}  // namespace gable::emulator
