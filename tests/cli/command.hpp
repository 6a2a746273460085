#pragma once

#include <nlohmann/json.hpp>

#include "support/support.hpp"

namespace gable::test {

struct Ran {
  int status;  ///< the exit code, or 128 plus the signal
  std::string out;
  std::string err;

  nlohmann::json json() const { return nlohmann::json::parse(out); }
};

struct Streams {
  std::string input = {};
  /// A descriptor for standard error, in place of capturing it.
  int error = -1;
  /// If not 0, Open MPI's launcher starts this many.
  int ranks = 0;
};

/// Runs the command that lies beside the tests, on the default device.
Ran gable(const std::vector<std::string>& arguments, const Streams& streams = {});

/// Whether the command was built with its part for MPI.
bool has_mpi();

testing::AssertionResult succeeded(const Ran& ran);
/// The status, with one line on standard error that has each of `words`.
testing::AssertionResult failed(const Ran& ran, int status, Words words);

/// Also inflates.
std::string text_of(const std::string& path);
bool exists(const std::string& path);

/// Runs in a folder of its own.
class Command : public testing::Test {
 protected:
  std::string at(const std::string& name) const { return folder_ / name; }
  /// Writes a file, and gives its path.
  std::string file(const std::string& name, const std::string& text) const;

 private:
  TemporaryFolder folder_;
};

}  // namespace gable::test
