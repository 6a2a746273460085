#pragma once

#include "io/bytes/output.hpp"

namespace gable::detail::io {

/// Makes the threads and processes that update one archive take turns, so that none drops the entry of another. The
/// archive is replaced and may not exist yet, so the lock is on a hidden file beside it, which lasts as long as this.
class UpdateLock {
 public:
  explicit UpdateLock(const Output& out);
  UpdateLock(const UpdateLock&) = delete;
  ~UpdateLock();

 private:
  std::string path_;
  int descriptor_ = -1;
};

}  // namespace gable::detail::io
