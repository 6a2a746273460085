#include <unistd.h>

#include <filesystem>

#include "expr/common.hpp"

namespace gable::test {
namespace {

constexpr const char* digits = "csv/mnist_5k.csv.gz";

std::filesystem::path classifier_program() {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename("example-classifier");
}

TEST(Classifier, TheExampleLearnsHandwrittenDigits) {
  if (on_emulator()) GTEST_SKIP() << "too slow to emulate";
  if (!exists(classifier_program())) GTEST_SKIP() << "the examples are not built";
  DATA_OR_SKIP(path, digits);
  const Outcome outcome = run_in_child(
      [] { execl(classifier_program().c_str(), "example-classifier", find_data(digits).c_str(), nullptr); });
  constexpr std::string_view label = "held-out accuracy ";
  const std::size_t at = outcome.output.find(label);
  ASSERT_EQ(outcome.status, 0) << outcome.output;
  ASSERT_NE(at, std::string::npos) << outcome.output;
  EXPECT_GE(std::stod(outcome.output.substr(at + label.size())), 0.9);
}

}  // namespace
}  // namespace gable::test
