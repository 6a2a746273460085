#include "support/child.hpp"

#include <gable/device.hpp>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "support/machine.hpp"

namespace gable::test {
namespace {

constexpr std::string_view child_flag = "--child";
constexpr unsigned child_seconds = 120;

/// The child is this same program, so a function lies as far from this one there as here, wherever both are loaded.
std::intptr_t anchor() { return reinterpret_cast<std::intptr_t>(&is_child); }

std::vector<std::string> environment_with(std::vector<std::string> changes) {
  changes.insert(changes.begin(), "GABLE_DEVICE=" + default_device().name());
  std::vector<std::string> result;
  for (char** entry = environ; *entry != nullptr; ++entry) result.emplace_back(*entry);
  for (const std::string& change : changes) {
    const std::string prefix = change.substr(0, change.find('=')) + '=';
    std::erase_if(result, [&](const std::string& entry) { return entry.starts_with(prefix); });
    if (change.starts_with(prefix)) result.push_back(change);
  }
  return result;
}

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  for (std::size_t i = 0; i < strings.size(); ++i) pointers[i] = strings[i].data();
  return pointers;
}

}  // namespace

Outcome run_in_child(void (*body)(), const std::vector<std::string>& variables) {
  std::vector<std::string> arguments{std::filesystem::read_symlink("/proc/self/exe"), std::string(child_flag),
                                     std::to_string(reinterpret_cast<std::intptr_t>(body) - anchor())};
  std::vector<std::string> environment = environment_with(variables);
  const TemporaryFolder folder;
  const std::string log = folder / "output";

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawn(&child, arguments[0].c_str(), &actions, nullptr, pointers_to(arguments).data(),
                                pointers_to(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), "posix_spawn");

  int status = 0;
  if (waitpid(child, &status, 0) != child) throw std::system_error(errno, std::generic_category(), "waitpid");
  std::ostringstream output;
  output << std::ifstream(log).rdbuf();
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), output.str()};
}

testing::AssertionResult passes_in_child(void (*body)(), const std::vector<std::string>& variables) {
  const Outcome outcome = run_in_child(body, variables);
  if (outcome.status == 0 && outcome.output.empty()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "status " << outcome.status << ", output:\n" << outcome.output;
}

bool is_child(int argc, char** argv) { return argc == 3 && argv[1] == child_flag; }

int child_main(char** argv) {
  alarm(child_seconds);
  try {
    reinterpret_cast<void (*)()>(anchor() + std::stoll(argv[2]))();  // NOLINT(performance-no-int-to-ptr)
  } catch (const std::exception& error) {
    ADD_FAILURE() << "uncaught: " << error.what();
  }
  return testing::UnitTest::GetInstance()->ad_hoc_test_result().Failed() ? 1 : 0;
}

}  // namespace gable::test
