#include "support/large.hpp"

#include <gable/memory.hpp>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <filesystem>

#include "support/machine.hpp"

namespace gable::test {

bool has_large_gpu(std::int64_t gigabytes) {
  return on_real_gpu() && default_device().total_memory() >= static_cast<std::size_t>(gigabytes) * 1'000'000'000;
}

// The lock is on the folder that holds all suites.
LargeTurn::LargeTurn()
    : lock_(open(std::filesystem::read_symlink("/proc/self/exe").parent_path().c_str(), O_RDONLY | O_CLOEXEC)) {
  if (on_real_gpu() && flock(lock_, LOCK_EX) != 0) throw std::system_error(errno, std::generic_category(), "flock");
}

LargeTurn::~LargeTurn() {
  trim_memory();
  close(lock_);
}

}  // namespace gable::test
