#pragma once

#include <memory>

#include "cpu/expression/tiling.hpp"

namespace gable::detail::cpu {

/// Uninitialized memory that starts on a cache line, on the stack if it is small.
class Workspace {
 public:
  explicit Workspace(int64_t bytes);
  Workspace(const Workspace&) = delete;

  std::byte* data() const { return data_; }

 private:
  alignas(64) std::byte local_[16 << 10];
  std::unique_ptr<std::byte[]> heap_;
  std::byte* data_ = local_;
};

/// A pass's code made ready for one tiling: a kernel and a buffer for each value. Threads share it.
class Program {
 public:
  Program(const Pass& pass, const Tiling& tiling);

  const Pass& pass() const { return pass_; }
  const Tiling& tiling() const { return tiling_; }

 private:
  friend class Evaluator;

  /// Why a value may have to be computed again. The three lowest bits are moves along each axis.
  enum Change : unsigned { reshaped = 8, started = 16, any_tile = 32 };

  struct Step {
    MapKernel kernel;
    TiledArray array;  ///< for leaves
    int64_t buffer;    ///< its offset in the workspace
    unsigned stale_when;
    std::uint8_t operands[3];
    bool borrows;  ///< whether an input may be read where it lies
  };

  void prepare(int index);
  void assign_buffers();

  const Pass& pass_;
  const Tiling& tiling_;
  Step steps_[decltype(Pass::code)::capacity];
  int64_t workspace_bytes_ = 0;
  FixedList<int, std::tuple_size_v<Lookahead>> streams_;  ///< the first inputs of which each tile reads a new part
};

/// One thread's run of a Program, a tile at a time. A value that is the same as for the last tile is kept.
class Evaluator {
 public:
  explicit Evaluator(const Program& program) : program_(program), workspace_(program.workspace_bytes_) {}

  /// Computes every value. The last goes to `last_value`, if that is given and the value is not already somewhere.
  void evaluate(const Tile& tile, void* last_value = nullptr);
  const void* value(int index) const { return values_[index]; }
  const Lookahead& ahead() const { return ahead_; }
  /// Does the pass's stores of the tile just evaluated.
  void store() const;

 private:
  const Program& program_;
  Workspace workspace_;
  const void* values_[decltype(Pass::code)::capacity];
  Tile tile_{};
  Lookahead ahead_;
};

void run_reductions(const Pass& pass);
void run_line_operation(LineOp op, const Pass& pass);

}  // namespace gable::detail::cpu
