#pragma once

#include "families/expression.hpp"
#include "gpu/kernel.hpp"
#include "gpu/kernels/expression/geometry.hpp"

namespace gable::detail::gpu::fused {

/// The kernel file that walks the index space.
enum class Traversal : std::uint8_t {
  map,
  lines,
  columns,
  short_lines,
  softmax,
  log_softmax,
  column_softmax,
  column_log_softmax,
  cumsum_along,
  cumsum_across
};

/// All that a kernel's source depends on, besides the pass's code. It has no padding, since its bytes are a key.
struct Variant {
  std::uint64_t uniform = 0;   ///< bit i: input i is the same all along the last axis
  std::uint64_t crossing = 0;  ///< bit i: input i lies along the middle axis, so the source also has `tiles`
  std::uint16_t tile_items = 0;
  std::uint8_t pack_size = 1;  ///< elements in one access
  bool float_sums = false;     ///< whether floats add up in pairs of floats, and not in doubles
  Traversal traversal;
  bool wide = false;       ///< whether offsets need 64 bits
  std::uint8_t depth = 1;  ///< packs that a reducing thread has in flight, or that a thread of a softmax holds
  bool one_axis = false;   ///< whether no more than one axis is reduced
};
static_assert(std::has_unique_object_representations_v<Variant>);

/// A pass as the kernels of one generated source.
class Program {
 public:
  Program(const Call& call, const Pass& pass, Traversal traversal);

  const Variant& variant() const { return variant_; }
  /// With the shape, and the lines that the reduced axes make, filled in.
  Geometry& geometry() { return arguments_.geometry; }
  /// Elements in each access.
  int width() const { return arguments_.geometry.packed != 0 ? variant_.pack_size : 1; }

  /// Of the widest array, as far as accesses go.
  int element_bytes() const { return element_bytes_; }

  /// Accesses that a reducing thread has in flight.
  int depth() const { return variant_.depth * variant_.pack_size / width(); }

  std::size_t accumulator_bytes() const;

  Kernel kernel(const char* entry) const;
  void launch(const Kernel& kernel, const Grid& grid) const { kernel.launch(grid, arguments_); }

 private:
  void find_crossing_inputs();
  bool has_packed_tiles() const;
  /// Its packs, if it has any, lie along `packed_axis`.
  void add_array(const void* data, const std::int64_t (&strides)[3], DType type, int packed_axis);

  const Call& call_;
  const Pass& pass_;
  Variant variant_;
  int element_bytes_, crossing_axis_ = 1;
  std::size_t staged_bytes_ = 0;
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
