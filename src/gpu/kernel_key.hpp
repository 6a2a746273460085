#pragma once

#include <cstring>
#include <string_view>

namespace gable::detail::gpu {

/// The bytes that name a kernel. One is put together for every launch, so it takes no allocation and no loop.
class KernelKey {
 public:
  template <class T>
  void add(const T* first, std::size_t count = 1) {
    std::memcpy(bytes_ + size_, first, count * sizeof(T));
    size_ += count * sizeof(T);
  }
  void add(std::string_view text) { add(text.data(), text.size()); }

  std::string_view text() const { return {bytes_, size_}; }

 private:
  std::size_t size_ = 0;
  char bytes_[2048];  ///< more than the code of the longest pass takes
};

}  // namespace gable::detail::gpu
