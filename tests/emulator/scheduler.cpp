#include "scheduler.hpp"

#include <dlfcn.h>
#include <execinfo.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <deque>
#include <list>
#include <mutex>
#include <span>
#include <utility>

#include "block.hpp"
#include "runtime/fail.hpp"

// The host thread picks a block. That block's threads then hand over to each other, and back to the host when none can
// run. A thread keeps a fiber only while it waits, so a kernel with no barriers runs on one stack with no switches.
namespace gable::emulator {
namespace {

constexpr int polls_before_yield = 64;
constexpr int most_fruitless_turns = 200'000;
constexpr std::size_t shared_capacity = 256 << 10;

struct Processor {
  std::mutex mutex;
  Machine machine;
  const KernelEntry* kernel = nullptr;
  alignas(64) char arguments[4096];
  GuardedMemory dynamic_shared{shared_capacity, 128};

  Context host;
  std::deque<Fiber> fibers;
  std::vector<Fiber*> idle_fibers;
  Block* block;
  Thread* thread;
  std::string failure;
};

Processor& processor = *new Processor;  // never destroyed: a static object may launch from its destructor

void serve_threads();

// Makes `thread` the running one, and returns where it goes on.
Context& enter(Thread* thread) {
  if (thread == nullptr) return processor.host;
  if (thread->fiber == nullptr) {
    if (processor.idle_fibers.empty()) processor.idle_fibers.push_back(&processor.fibers.emplace_back(serve_threads));
    thread->fiber = processor.idle_fibers.back();
    processor.idle_fibers.pop_back();
  }
  processor.thread = thread;
  processor.machine.thread_index.x = thread->index;
  return thread->fiber->context;
}

void hand_over(Context& own) {
  Context& next = enter(processor.block->next());
  if (&next != &own) switch_context(own, next);
}

void serve_threads() {
  while (true) {
    processor.kernel->run(processor.arguments);
    Fiber* own = processor.thread->fiber;
    processor.block->exit(*processor.thread);
    processor.idle_fibers.push_back(own);
    hand_over(own->context);
  }
}

[[gnu::cold]] void abandon(const char* what, int line) {
  processor.failure =
      fmt::format("thread {} {} {}, but {}", processor.thread->index, what, line, processor.block->describe_waits());
  switch_context(processor.thread->fiber->context, processor.host);
}

int barrier(int line, bool vote) {
  if (!processor.block->arrive_at_barrier(line, vote)) abandon("reached the barrier on line", line);
  hand_over(processor.thread->fiber->context);
  return processor.block->barrier_votes();
}

WarpResult meet(WarpOperation operation, unsigned mask, Word value, int source_lane) {
  Thread& thread = *processor.thread;
  thread.operation = operation;
  thread.mask = mask == ~0U ? ~Word{0} : mask;
  thread.value = value;
  thread.source_lane = source_lane;
  const int lane = thread.index & (processor.machine.warp_size - 1);
  if ((thread.mask >> lane & 1) == 0) abandon("gave a mask without its own lane", lane);
  processor.block->arrive_at_meeting(thread);
  hand_over(thread.fiber->context);
  return thread.result;
}

void poll(bool surely) {
  if (!surely && ++processor.thread->polls % polls_before_yield != 0) return;
  processor.block->spin(*processor.thread);
  hand_over(processor.thread->fiber->context);
}

// Not safe in a signal handler in general, but a kernel holds no lock and the process is about to end.
void report_signal(int signal) {
  if (processor.kernel == nullptr) return;
  fmt::print(stderr, "emulator: {} in kernel {}, block {}, thread {}\n",
             signal == SIGILL ? "a misaligned access, an index outside its array or a trap" : strsignal(signal),
             processor.kernel->name, processor.machine.block_index.x, processor.machine.thread_index.x);
  void* frames[4] = {};  // this handler, the signal's frame, the fault and its caller
  backtrace(frames, 4);
  Dl_info module;
  if (dladdr(frames[2], &module) == 0) return;
  fmt::print(stderr, "emulator: for the line, run: addr2line -Cfpie {} {:#x}\n", module.dli_fname,
             static_cast<char*>(frames[2]) - static_cast<char*>(module.dli_fbase));
}

void report_signals() {
  struct sigaction action = {};
  action.sa_handler = report_signal;
  action.sa_flags = SA_RESETHAND;  // the fault then happens again, and kills
  for (const int signal : {SIGILL, SIGSEGV, SIGBUS, SIGFPE}) sigaction(signal, &action, nullptr);
}

// The shared memory of the running block: the module's variables, and the launch's own bytes.
class SharedMemory {
 public:
  SharedMemory(const KernelEntry& kernel, std::size_t dynamic_bytes)
      : fixed_(kernel.shared_begin, kernel.shared_end),
        asked_(dynamic_bytes),
        dynamic_(std::span(processor.dynamic_shared.data(), shared_capacity).last(detail::round_up(asked_, 128))) {}

  char* dynamic() const { return dynamic_.data(); }
  void fill_with_poison() const {
    for (const auto part : {fixed_, dynamic_}) std::memset(part.data(), poison, part.size());
  }
  void save(std::vector<char>& to) const {
    to.assign(fixed_.begin(), fixed_.end());
    to.insert(to.end(), dynamic_.begin(), dynamic_.end());
  }
  void restore(const std::vector<char>& from) const {
    std::copy_n(from.begin(), fixed_.size(), fixed_.begin());
    std::copy_n(from.begin() + std::ssize(fixed_), dynamic_.size(), dynamic_.begin());
  }
  /// Whether a thread wrote between the end of what was asked for and the guard page.
  bool overrun() const {
    return std::ranges::any_of(dynamic_.subspan(asked_), [](char byte) { return byte != static_cast<char>(poison); });
  }

 private:
  std::span<char> fixed_;
  std::size_t asked_;
  std::span<char> dynamic_;
};

// A block runs until it ends or only spins. Then a new block starts, if there is room, or else the next one resumes.
void run_blocks(const detail::gpu::Grid& grid, const SharedMemory& shared, int resident) {
  std::list<Block> suspended;
  std::list<Block> running(1);
  std::int64_t started = 0;
  for (int fruitless = 0; started < grid.blocks || !suspended.empty();) {
    if (started < grid.blocks && std::ssize(suspended) < resident) {
      running.resize(1);
      running.front().start(started++, grid.threads, processor.machine.warp_size);
      shared.fill_with_poison();
    } else {
      running.clear();
      running.splice(running.end(), suspended, suspended.begin());
      shared.restore(running.front().saved_shared);
    }
    Block& block = running.front();
    processor.block = &block;
    processor.machine.block_index.x = block.index();
    hand_over(processor.host);

    if (!processor.failure.empty()) return;
    if (shared.overrun()) {
      processor.failure = "a thread wrote past the end of the dynamic shared memory";
    } else if (block.finished()) {
      fruitless = 0;
    } else if (!block.wake_spinning()) {
      processor.failure = "deadlock: " + block.describe_waits();
    } else if (++fruitless > most_fruitless_turns) {
      processor.failure = fmt::format("deadlock: the {} resident blocks only spin", suspended.size() + 1);
    } else {
      shared.save(block.saved_shared);
      suspended.splice(suspended.end(), running);
    }
    if (!processor.failure.empty()) return;
  }
}

}  // namespace

void run_grid(const KernelEntry& kernel, const detail::gpu::Grid& grid, const void* arguments, int warp_size,
              int resident) {
  static std::once_flag once;
  std::call_once(once, report_signals);

  const std::lock_guard lock(processor.mutex);
  const SharedMemory shared(kernel, grid.shared_bytes);
  processor.machine = {.block_size = {static_cast<unsigned>(grid.threads), 1, 1},
                       .grid_size = {static_cast<unsigned>(grid.blocks), 1, 1},
                       .warp_size = warp_size,
                       .dynamic_shared = shared.dynamic(),
                       .barrier = barrier,
                       .meet = meet,
                       .poll = poll};
  *kernel.machine = &processor.machine;
  std::memcpy(processor.arguments, arguments, kernel.argument_bytes);
  processor.kernel = &kernel;
  run_blocks(grid, shared, resident);
  processor.kernel = nullptr;

  if (processor.failure.empty()) return;
  processor.idle_fibers.clear();
  processor.fibers.clear();
  detail::fail<DeviceError>("emulator: kernel {}, block {}: {}", kernel.name, processor.machine.block_index.x,
                            std::exchange(processor.failure, {}));
}

}  // namespace gable::emulator
