#pragma once

#include <span>
#include <string>
#include <vector>

#include "runtime/call.hpp"
#include "runtime/devices/backend.hpp"
#include "tuning/table.hpp"

namespace gable::detail::gpu {

/// What launch logic may know of a card.
struct Card {
  std::string name;
  std::string architecture;  ///< the compiler's name for it, such as "sm_90"
  int compute_capability;    ///< NVIDIA's, as 90 for 9.0; 0 for other vendors, which get the portable paths
  int warp_size;
  int multiprocessors;
  int threads_per_multiprocessor;
  std::size_t shared_bytes;  ///< the most that one block can have
  std::size_t l2_bytes;
  std::size_t memory_bytes;
  bool cooperative;  ///< whether a Grid may be
  int fp64_ratio;    ///< how many times slower it is with doubles than with floats

  bool has_fast_fp64() const { return fp64_ratio <= 4; }
  bool has_fp64_tensor_cores() const { return has_fast_fp64() && compute_capability >= 80; }
  CardClass tuning_class() const {
    if (compute_capability == 0) return CardClass::without_vendor;
    return compute_capability == 90 && has_fast_fp64() ? CardClass::hopper : CardClass::unmeasured;
  }
};

/// A one-dimensional launch.
struct Grid {
  std::int64_t blocks;  ///< from 1 to `max_blocks`
  int threads;
  std::size_t shared_bytes = 0;  ///< for `dynamic_shared`
  /// All blocks run at once, so they may wait for each other. There must be no more than `resident_blocks`.
  bool cooperative = false;
  /// Set by `Kernel`: it may start while earlier kernels end, and awaits them itself. On an H100 such a launch takes
  /// the host 3.4 µs in place of 4.2.
  bool starts_early = false;
};

/// Kernels with more work than this loop over it. HIP also limits a launch to 2³² threads.
inline constexpr std::int64_t max_blocks = (std::int64_t{1} << 22) - 1;

/// A kernel's whole text, with no includes left in it.
struct Source {
  std::string text;
  bool contract = true;  ///< whether a * b + c may round once
};

using Module = void*;
using Function = void*;

/// The thin vendor layer: all that CUDA and HIP do differently.
class GpuBackend : public Backend {
 public:
  GpuBackend(Device device, Card card)
      : Backend(device, provided_routines, tuning_of(card.tuning_class())), card_(std::move(card)) {}

  const Card& card() const { return card_; }
  std::string description() const override { return card_.name; }
  std::size_t total_memory() const override { return card_.memory_bytes; }

  /// The compiler, its version and its options: what a binary depends on, besides its source.
  virtual std::string compiler_identity() const = 0;
  virtual std::string compile(const Source& source) const = 0;
  /// Never unloaded.
  virtual Module load(const std::string& binary) = 0;
  virtual Function function(Module module, const char* name) = 0;

  /// The kernel's one parameter is copied from `arguments`.
  virtual void launch(Function function, const Grid& grid, std::span<const std::byte> arguments,
                      StreamHandle stream) = 0;
  /// Queues a write of a few aligned bytes for less than a launch costs. False if there is no such way.
  virtual bool write_word(void* /*to*/, const void* /*value*/, std::size_t /*bytes*/, StreamHandle /*stream*/) {
    return false;
  }
  /// Blocks that one multiprocessor holds at once.
  virtual int occupancy(Function function, int threads, std::size_t shared_bytes) = 0;

 private:
  Card card_;
};

inline GpuBackend& backend(const Call& call) { return static_cast<GpuBackend&>(call.backend()); }
inline const Card& card(const Call& call) { return backend(call).card(); }

}  // namespace gable::detail::gpu
