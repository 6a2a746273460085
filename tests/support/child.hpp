#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

namespace gable::test {

struct Outcome {
  int status;          ///< the exit code, or 128 plus the signal
  std::string output;  ///< standard output and standard error
};

/// Runs `body`, a lambda with no captures, as the whole of `main` in a new process, for at most two minutes. The
/// environment is this one's, with GABLE_DEVICE naming the default device, changed by `variables`: "NAME=value" sets,
/// "NAME" removes. The status is 1 if an EXPECT or ASSERT failed there, or an exception escaped.
Outcome run_in_child(void (*body)(), const std::vector<std::string>& variables = {});

/// The status of `run_in_child` is 0, and nothing was printed.
testing::AssertionResult passes_in_child(void (*body)(), const std::vector<std::string>& variables = {});

/// For `main`: whether this process was started by `run_in_child`, and its work if so.
bool is_child(int argc, char** argv);
int child_main(char** argv);

}  // namespace gable::test
