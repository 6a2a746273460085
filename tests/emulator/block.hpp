#pragma once

#include <string>
#include <vector>

#include "fiber.hpp"
#include "prelude/machine.hpp"

namespace gable::emulator {

/// What a kernel finds in memory that nothing has written: a NaN as float or double, -1 as an integer.
constexpr int poison = 0xff;

struct Thread {
  int index;
  Fiber* fiber = nullptr;  ///< null until it starts
  int polls = 0;

  // What it brought to the warp's meeting, and what it takes from it.
  WarpOperation operation;
  Word mask;
  Word value;
  int source_lane;
  WarpResult result;
};

/// The threads of one block, and which of them can run. Each warp runs as far as it can before the next starts, and
/// every other block takes its threads in reverse, so that a missing barrier gives a wrong result.
class Block {
 public:
  void start(unsigned index, int threads, int warp_size);

  unsigned index() const { return index_; }
  bool finished() const { return alive_ == 0; }
  /// Takes a thread that can run; null if there is none.
  Thread* next();

  // The running thread stops. One that need not wait is at once among those that can run.
  void exit(Thread& thread);
  /// False if the block is already waiting at another barrier.
  bool arrive_at_barrier(int line, bool vote);
  void arrive_at_meeting(Thread& thread);
  void spin(Thread& thread) { spinning_.push_back(&thread); }

  int barrier_votes() const { return last_votes_; }
  /// Lets the spinning threads run again. False if there are none.
  bool wake_spinning();
  /// Who waits for what, when nothing can run.
  std::string describe_waits() const;

  std::vector<char> saved_shared;  ///< while another block runs

 private:
  struct Warp {
    Word alive;
    Word meeting;
  };

  void release_block();
  void try_release(Warp& warp, const Thread& member);

  unsigned index_;
  int warp_size_;
  int alive_;
  int at_barrier_;
  int barrier_line_;
  int votes_;
  int last_votes_;
  std::vector<Thread> threads_;
  std::vector<Warp> warps_;
  std::vector<Thread*> ready_;  ///< the last runs first
  std::vector<Thread*> spinning_;
};

}  // namespace gable::emulator
