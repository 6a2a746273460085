#pragma once

#include <cstddef>

namespace gable::emulator {

/// Fresh memory that ends at an inaccessible page, as nearly as `alignment` allows. Another lies before it.
class GuardedMemory {
 public:
  GuardedMemory(std::size_t bytes, std::size_t alignment);
  GuardedMemory(const GuardedMemory&) = delete;
  ~GuardedMemory();

  char* data() const { return data_; }

 private:
  char* mapping_;
  std::size_t mapped_bytes_;
  char* data_;
};

/// Where a suspended stack goes on. The compiler's own setjmp saves three words and makes no system call.
struct Context {
  void* words[5];
};

void switch_context(Context& from, Context& to);

/// A stack of its own. The first switch to it calls `entry`, which must not return.
class Fiber {
 public:
  explicit Fiber(void (*entry)());

  Context context;

 private:
  GuardedMemory stack_;
};

}  // namespace gable::emulator
