#include "fiber.hpp"

#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <new>

#include "portable/base.hpp"

namespace gable::emulator {
namespace {

constexpr std::size_t stack_bytes = 128 << 10;

struct Birth {
  void (*entry)();
  Context* fiber;
  Context creator;
} birth;

[[noreturn, gnu::noinline]] void jump(Context& to) { __builtin_longjmp(to.words, 1); }

void be_born() {
  void (*const entry)() = birth.entry;
  switch_context(*birth.fiber, birth.creator);
  entry();
}

[[noreturn, gnu::noinline]] void start_on_stack(char* stack, std::size_t bytes) {
  static ucontext_t start;
  getcontext(&start);
  start.uc_stack = {.ss_sp = stack, .ss_size = bytes};
  makecontext(&start, be_born, 0);
  setcontext(&start);
  __builtin_trap();
}

}  // namespace

GuardedMemory::GuardedMemory(std::size_t bytes, std::size_t alignment) {
  const std::size_t page = getpagesize();
  const std::size_t usable = detail::round_up(bytes, page);
  mapped_bytes_ = usable + 2 * page;
  mapping_ = static_cast<char*>(mmap(nullptr, mapped_bytes_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  if (mapping_ == MAP_FAILED) throw std::bad_alloc();
  if (mprotect(mapping_ + page, usable, PROT_READ | PROT_WRITE) != 0) {
    munmap(mapping_, mapped_bytes_);
    throw std::bad_alloc();
  }
  data_ = mapping_ + page + usable - detail::round_up(bytes, alignment);
}

GuardedMemory::~GuardedMemory() { munmap(mapping_, mapped_bytes_); }

// Without noipa, a caller that sees this body would trust the registers that it does not touch.
[[gnu::noipa]] void switch_context(Context& from, Context& to) {
  if (__builtin_setjmp(from.words) == 0) jump(to);
}

Fiber::Fiber(void (*entry)()) : stack_(stack_bytes, 16) {
  // Stacks that all began at one offset in their pages would share a few sets of the cache.
  static std::size_t made = 0;
  const std::size_t stagger = made++ * 320 % 4096;
  birth = {entry, &context};
  if (__builtin_setjmp(birth.creator.words) == 0) start_on_stack(stack_.data(), stack_bytes - stagger);
}

}  // namespace gable::emulator
