#pragma once

#include <fstream>
#include <sstream>

#include "support/support.hpp"

namespace gable::test {

using Rows = std::vector<std::vector<double>>;

inline Rows rows_of(const Matrix<double>& a) {
  const std::vector<double> flat = a.to_vector();
  Rows rows;
  for (std::int64_t i = 0; i < a.rows(); ++i)
    rows.emplace_back(flat.begin() + i * a.cols(), flat.begin() + (i + 1) * a.cols());
  return rows;
}

inline std::string bytes_in(const std::string& path) {
  return (std::ostringstream() << std::ifstream(path, std::ios::binary).rdbuf()).str();
}

/// The bytes of some values, as they lie in memory.
template <class... T>
std::string raw(const T&... values) {
  return (std::string(reinterpret_cast<const char*>(&values), sizeof values) + ...);
}

/// A test with a folder of its own.
class WithFiles : public testing::Test {
 protected:
  std::string at(const std::string& name) const { return folder_ / name; }
  /// Writes a file, and gives its path.
  std::string file(const std::string& name, const std::string& bytes) const {
    std::ofstream(at(name), std::ios::binary) << bytes;
    return at(name);
  }

  Rows read(const std::string& name, const std::string& bytes, const LoadOptions& options = {}) const {
    return rows_of(load<Matrix<double>>(file(name, bytes), options));
  }
  /// The message also has to name the file.
  testing::AssertionResult refused(const std::string& name, const std::string& bytes, Words words,
                                   const LoadOptions& options = {}) const {
    const auto attempt = [&] { read(name, bytes, options); };
    testing::AssertionResult result = throws<FileError>(attempt, words);
    return result ? throws<FileError>(attempt, {name}) : result;
  }

 private:
  TemporaryFolder folder_;
};

/// Parsing is the same whatever the device, so its tests run once.
class Parsing : public WithFiles {
  void SetUp() override {
    if (on_gpu()) GTEST_SKIP() << "the same on every device";
  }
};

}  // namespace gable::test
