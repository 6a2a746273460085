#pragma once

#include <string>

namespace gable::test {

/// Whether the default device is a GPU, real or emulated.
bool on_gpu();
/// Whether it is the emulated GPU, which is slow and has no vendor library.
bool on_emulator();
bool on_real_gpu();

/// The path of `name` in the folder GABLE_TEST_DATA, or empty if it is not there.
std::string find_data(const std::string& name);

/// A new folder, removed with its contents at the end.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + '/' + name; }

 private:
  std::string path_;
};

}  // namespace gable::test

/// Declares `variable` as the path of a data file, or skips the test with a notice.
#define DATA_OR_SKIP(variable, name)                           \
  const std::string variable = ::gable::test::find_data(name); \
  if ((variable).empty()) GTEST_SKIP() << (name) << " is not in the folder that GABLE_TEST_DATA names"
