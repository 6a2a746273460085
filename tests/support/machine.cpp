#include "support/machine.hpp"

#include <gable/device.hpp>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

namespace gable::test {

bool on_gpu() { return default_device().is_gpu(); }
bool on_emulator() { return on_gpu() && std::getenv("GABLE_EMULATOR") != nullptr; }
bool on_real_gpu() { return on_gpu() && !on_emulator(); }

std::string find_data(const std::string& name) {
  const char* folder = std::getenv("GABLE_TEST_DATA");
  if (folder == nullptr) return {};
  const auto path = std::filesystem::path(folder) / name;
  return exists(path) ? path.string() : std::string();
}

TemporaryFolder::TemporaryFolder() : path_(std::filesystem::temp_directory_path() / "gable-test-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw std::system_error(errno, std::generic_category(), path_);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace gable::test
