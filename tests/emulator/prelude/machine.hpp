#pragma once

// All that a compiled kernel and the emulator know of each other. Like the rest of this folder, it includes no
// standard header, which keeps a compilation near a tenth of a second.
namespace gable::emulator {

using Word = unsigned long long;

struct Dimensions {
  unsigned x, y, z;
};

enum class WarpOperation { sync, vote, shuffle };

struct WarpResult {
  Word value;    ///< of the lane asked for
  Word nonzero;  ///< a bit for each lane that gave a value other than 0
};

struct Machine {
  Dimensions thread_index, block_index, block_size, grid_size;
  int warp_size;
  char* dynamic_shared;

  /// The block's barrier, on `line` of the source. Returns how many threads voted true.
  int (*barrier)(int line, bool vote);
  /// Waits for the lanes of `mask` that have not exited.
  WarpResult (*meet)(WarpOperation operation, unsigned mask, Word value, int source_lane);
  /// Says that the thread may be waiting for another, or, if `surely`, that it is.
  void (*poll)(bool surely);
};

/// What a module exports for each kernel, as `gable_kernel_NAME`.
struct KernelEntry {
  const char* name;
  void (*run)(const void* arguments);
  unsigned long argument_bytes;
  int most_threads;
  const Machine** machine;
  char* shared_begin;  ///< the module's `__shared__` variables
  char* shared_end;
};

}  // namespace gable::emulator
