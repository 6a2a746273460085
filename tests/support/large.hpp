#pragma once

#include <cstdint>

namespace gable::test {

/// Whether the default device is a real GPU with at least this many gigabytes.
bool has_large_gpu(std::int64_t gigabytes);

/// Comes first in a test that takes gigabytes of a GPU. Such tests then take turns, even in processes side by side,
/// and each gives its memory back.
class LargeTurn {
 public:
  LargeTurn();
  LargeTurn(const LargeTurn&) = delete;
  ~LargeTurn();

 private:
  int lock_;
};

}  // namespace gable::test
