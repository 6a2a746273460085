#include "command.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

namespace gable::test {

Ran gable(const std::vector<std::string>& arguments, const Streams& streams) {
  const TemporaryFolder folder;
  std::ofstream(folder / "in", std::ios::binary) << streams.input;
  std::vector<std::string> words = {std::filesystem::read_symlink("/proc/self/exe").replace_filename("gable")};
  if (std::ranges::count(arguments, "--device") == 0) words.insert(words.end(), {"--device", default_device().name()});
  words.insert(words.end(), arguments.begin(), arguments.end());
  if (streams.ranks != 0) {
    words.insert(words.begin(), {"mpirun", "--quiet", "--allow-run-as-root", "--oversubscribe", "--mca", "btl",
                                 "self,vader", "--mca", "oob_tcp_if_include", "lo", "--mca",
                                 "odls_base_sigkill_timeout", "0", "-n", std::to_string(streams.ranks)});
  }
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, (folder / "in").c_str(), O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, (folder / "out").c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, (folder / "err").c_str(), O_WRONLY | O_CREAT, 0600);
  if (streams.error >= 0) posix_spawn_file_actions_adddup2(&actions, streams.error, STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), words[0]);
  int status = 0;
  waitpid(child, &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), text_of(folder / "out"),
          text_of(folder / "err")};
}

bool has_mpi() {
  return exists(std::filesystem::read_symlink("/proc/self/exe").replace_filename("../lib/libgable-command-mpi.so"));
}

testing::AssertionResult succeeded(const Ran& ran) {
  if (ran.status == 0) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "status " << ran.status << ": " << ran.err;
}

testing::AssertionResult failed(const Ran& ran, int status, Words words) {
  // As it ends the ranks, mpirun now and then adds a warning of its own.
  const std::string own = ran.err.substr(0, ran.err.find("[warn] Epoll"));
  if (ran.status == status && std::ranges::count(own, '\n') == 1) return mentions(own, words);
  return testing::AssertionFailure() << "status " << ran.status << ": " << ran.err;
}

std::string text_of(const std::string& path) {
  std::string text;
  gzFile file = gzopen(path.c_str(), "rb");
  char block[1 << 16];
  for (int got = 0; (got = gzread(file, block, sizeof block)) > 0;) text.append(block, got);
  gzclose(file);
  return text;
}

bool exists(const std::string& path) { return std::filesystem::exists(path); }

std::string Command::file(const std::string& name, const std::string& text) const {
  std::ofstream(at(name), std::ios::binary) << text;
  return at(name);
}

}  // namespace gable::test
