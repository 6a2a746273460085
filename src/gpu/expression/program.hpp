#pragma once

#include "families/expression.hpp"
#include "gpu/kernel.hpp"
#include "gpu/kernels/expression/geometry.hpp"

namespace gable::detail::gpu::fused {

/// The kernel file that walks the index space.
enum class Traversal : std::uint8_t {
  map,
  lines,
  tiles,  ///< which a Program takes in place of those two, where layouts are mixed
  columns,
  short_lines,
  staged_lines,
  softmax,
  column_softmax,
  cumsum,
  column_cumsum
};

/// All that a kernel's source depends on, besides the pass's code. It has no padding, since its bytes are a key.
struct Variant {
  std::uint64_t uniform = 0;   ///< bit i: input i is the same all along the last axis
  std::uint64_t crossing = 0;  ///< bit i: input i lies along the middle axis of tiles
  int tile_items = 0;
  /// The packs that a thread has in flight, or holds in a softmax; in a running sum, the elements of a run.
  int depth = 1;
  std::uint8_t pack_size = 1;     ///< elements in one access
  std::uint8_t least_blocks = 2;  ///< on a multiprocessor, which bounds the registers
  Traversal traversal;
  LineOp line_op = {};
  bool float_sums = false;     ///< whether floats add up in pairs of floats, and not in doubles
  bool wide = false;           ///< whether offsets need 64 bits
  bool one_axis = false;       ///< whether no more than one axis is reduced
  bool across_memory = false;  ///< whether that is the middle one
};
static_assert(std::has_unique_object_representations_v<Variant>);

/// A pass as the kernels of one generated source.
class Program {
 public:
  /// It has single elements for its accesses unless `packs` are wanted.
  Program(const Call& call, const Pass& pass, Traversal traversal, LineOp line_op = {}, bool packs = true);

  const Variant& variant() const { return variant_; }
  /// With the shape, and the lines that the reduced axes make, filled in.
  Geometry& geometry() { return arguments_.geometry; }
  /// Elements in each access.
  int width() const { return variant_.pack_size; }

  /// Of the widest array, as far as accesses go.
  int element_bytes() const { return element_bytes_; }

  /// Accesses that a reducing thread has in flight.
  int depth() const { return variant_.depth; }

  std::size_t accumulator_bytes() const;

  Kernel kernel(const char* entry) const;
  void launch(const Kernel& kernel, const Grid& grid) const { kernel.launch(grid, arguments_); }

 private:
  void find_crossing_inputs();
  void add_arguments();
  void choose_accesses(bool is_heavy);
  /// Its packs, if it has any, lie along `packed_axis`.
  void add_array(const void* data, const std::int64_t (&strides)[3], DType type, int packed_axis);

  const Call& call_;
  const Pass& pass_;
  Variant variant_;
  int element_bytes_, crossing_axis_ = 1;
  int widest_pack_;      ///< that the arrays so far allow
  int input_bytes_ = 0;  ///< at each position
  DType input_types_[decltype(Pass::inputs)::capacity];
  int word_count_ = 0;
  /// The generated `Arguments` is as much of this as the pass uses.
  struct {
    Geometry geometry;
    std::uint64_t words[4 * (decltype(Pass::inputs)::capacity + decltype(Pass::indices)::capacity + 16) +
                        decltype(Pass::constants)::capacity + 3 * decltype(Pass::reductions)::capacity + 1];
  } arguments_;
};

/// The size of the generated `Accumulators`.
std::size_t accumulator_bytes(const Pass& pass, const Variant& variant);

/// Its arguments' arrays are the inputs, indices, stores and reductions, and its numbers the constants, then each ddof,
/// mirror and ticket.
std::string generate_source(const Pass& pass, const Variant& variant);

}  // namespace gable::detail::gpu::fused
