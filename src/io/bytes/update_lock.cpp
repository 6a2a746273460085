#include "io/bytes/update_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

namespace gable::detail::io {

UpdateLock::UpdateLock(const Output& out) {
  const std::filesystem::path target = out.target();
  constexpr std::size_t longest_name = 200;
  path_ = target.parent_path() / (".gable-lock-" + target.filename().string().substr(0, longest_name));
  while (true) {
    descriptor_ = open(path_.c_str(), O_CREAT | O_RDWR | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (descriptor_ < 0) out.part(path_).fail_system("lock");
    // A file system that has no locks is no reason to refuse the update.
    while (flock(descriptor_, LOCK_EX) != 0 && errno == EINTR) {
    }
    // The holder before this one removed the file, so the lock counts only if the name still leads to it.
    struct stat held{};
    struct stat named{};
    if (fstat(descriptor_, &held) != 0 || (stat(path_.c_str(), &named) == 0 && named.st_ino == held.st_ino)) return;
    close(descriptor_);
  }
}

UpdateLock::~UpdateLock() {
  unlink(path_.c_str());
  // A child that was forked meanwhile shares the lock, and would keep it if the descriptor were only closed.
  flock(descriptor_, LOCK_UN);
  close(descriptor_);
}

}  // namespace gable::detail::io
