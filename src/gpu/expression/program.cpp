#include "gpu/expression/program.hpp"

#include <fmt/format.h>

#include <bit>

namespace gable::detail::gpu::fused {
namespace {

/// Threads that are past the end still compute an index, so 32 bits stop short of their limit.
constexpr std::int64_t most_for_narrow_index = (std::int64_t{1} << 31) - (1 << 25);

constexpr int no_axis = -1;

template <class T>
void append_bytes(fmt::memory_buffer& key, const T* first, std::size_t count = 1) {
  key.append(std::string_view(reinterpret_cast<const char*>(first), count * sizeof(T)));
}

}  // namespace

Program::Program(const Call& call, const Pass& pass, Traversal traversal)
    : call_(call), pass_(pass), variant_{.traversal = traversal} {
  std::size_t largest = 0;
  for (const Instruction& instruction : pass.code) {
    if (instruction.op != Op::input) continue;
    input_types_[instruction.a] = instruction.type;
    if (pass.inputs[instruction.a].strides[2] == 0 && pass.shape[2] > 1) {
      variant_.uniform |= std::uint64_t{1} << instruction.a;
    } else {
      largest = larger(largest, size_of(instruction.type));
    }
  }
  for (const Store& store : pass.stores) largest = larger(largest, size_of(store.type));
  element_bytes_ = largest < 2 ? 4 : static_cast<int>(largest);
  variant_.pack_size = 16 / element_bytes_;
  const FusedTuning& tuned = call.tuning().fused;
  const bool is_heavy = pass.inputs.size() - std::popcount(variant_.uniform) > 2 || largest == 2;
  variant_.depth = is_heavy ? tuned.heavy_reduce_depth : tuned.reduce_depth;
  variant_.float_sums = !pass.reductions.empty() && tuned.float_sums.value_or(!card(call).has_fast_fp64());
  variant_.one_axis = std::popcount(pass.reduced) <= 1;

  Geometry& g = arguments_.geometry;
  g = {.size = pass.size(), .length = 1, .along = 1, .across = 1, .segments = 1};
  for (int axis = 0; axis < 3; ++axis) g.length *= (pass.reduced >> axis & 1) != 0 ? pass.shape[axis] : 1;
  g.lines = g.size / g.length;
  // Two traversals finish a run that ends within a pack one element at a time.
  const bool takes_remainder = (traversal == Traversal::map && g.size == pass.shape[2]) ||
                               (traversal == Traversal::lines && g.length == pass.shape[2]);
  g.packed = pass.shape[2] % variant_.pack_size == 0 || takes_remainder;
  variant_.wide = g.size > most_for_narrow_index || tuned.wide;
  if (traversal == Traversal::map || (traversal == Traversal::lines && g.lines == 1)) find_crossing_inputs();

  for (int i = 0; i < pass.inputs.size(); ++i) {
    const int packed_axis = (variant_.uniform >> i & 1) != 0    ? no_axis
                            : (variant_.crossing >> i & 1) != 0 ? crossing_axis_
                                                                : 2;
    add_array(pass.inputs[i].data, pass.inputs[i].strides, input_types_[i], packed_axis);
  }
  for (const Index& index : pass.indices) add_array(nullptr, index.strides, DType::int64, no_axis);
  for (const Store& store : pass.stores) add_array(store.to.data, store.to.strides, store.type, 2);
  for (const Reduction& result : pass.reductions) add_array(result.to.data, result.to.strides, result.type, no_axis);
  for (const std::uint64_t bits : pass.constants) arguments_.words[word_count_++] = bits;
  for (const Reduction& result : pass.reductions) {
    arguments_.words[word_count_++] = std::bit_cast<std::uint64_t>(result.ddof);
    arguments_.words[word_count_++] = reinterpret_cast<std::uint64_t>(result.mirror.place);
    arguments_.words[word_count_++] = result.mirror.ticket;
  }
  arguments_.words[word_count_] = 0;
  // Kernels that hold much in registers are compiled for one width.
  if (variant_.crossing != 0 ? !has_packed_tiles() : traversal > Traversal::columns && g.packed == 0)
    variant_.pack_size = 1;
  if (traversal == Traversal::softmax || traversal == Traversal::log_softmax) {
    // A thread pays for each place that it could fill, and a warp's threads need no more than these for such a line.
    const bool is_short = g.packed == 0 && g.length <= 32 * most_softmax_items / 2;
    variant_.depth = most_softmax_items / (is_short ? 2 : 1) / variant_.pack_size;
  }
  if (variant_.crossing != 0) {
    g.packed = 0;
    if (variant_.pack_size > 1 && staged_bytes_ <= 4) variant_.tile_items = tuned.packed_tile_bytes / 4;
  }
  g.inner = fast_divisor(pass.shape[2], variant_.wide);
  g.middle = fast_divisor(pass.shape[crossing_axis_], variant_.wide);
}

void Program::find_crossing_inputs() {
  constexpr std::size_t most_bytes = 32;  // staged for each position, so that the smaller tile fits in 48 KiB
  std::size_t& bytes = staged_bytes_;
  for (int i = 0; i < pass_.inputs.size(); ++i) {
    const std::int64_t* strides = pass_.inputs[i].strides;
    const auto crosses = [&](int axis) { return strides[axis] != 0 && std::abs(strides[axis]) < std::abs(strides[2]); };
    if (bytes == 0) crossing_axis_ = crosses(0) && (!crosses(1) || std::abs(strides[0]) < std::abs(strides[1])) ? 0 : 1;
    if (!crosses(crossing_axis_) || bytes + size_of(input_types_[i]) > most_bytes) continue;
    variant_.crossing |= std::uint64_t{1} << i;
    bytes += size_of(input_types_[i]);
  }
  const FusedTuning& tuned = call_.tuning().fused;
  if (bytes != 0)
    variant_.tile_items = bytes <= 4 ? tuned.tile_items : bytes <= 8 ? tuned.tile_items / 2 : tuned.heavy_tile_items;
}

bool Program::has_packed_tiles() const {
  const int width = variant_.pack_size;
  return arguments_.geometry.packed != 0 && (pass_.shape[2] | pass_.shape[crossing_axis_]) % width == 0 &&
         variant_.tile_items >= block_threads * width;
}

void Program::add_array(const void* data, const std::int64_t (&strides)[3], DType type, int packed_axis) {
  const auto address = reinterpret_cast<std::uint64_t>(data);
  const std::int64_t mask = variant_.pack_size - 1;
  if (packed_axis != no_axis &&
      (strides[packed_axis] != 1 || ((strides[(packed_axis + 1) % 3] | strides[(packed_axis + 2) % 3]) & mask) != 0 ||
       (address & (variant_.pack_size * size_of(type) - 1)) != 0)) {
    arguments_.geometry.packed = 0;
  }
  std::int64_t reach = 0;
  for (int axis = 0; axis < 3; ++axis) reach += std::abs(strides[axis]) * (pass_.shape[axis] - 1);
  variant_.wide = variant_.wide || reach > INT32_MAX;
  for (const std::uint64_t word :
       {address, static_cast<std::uint64_t>(strides[1 - crossing_axis_]),
        static_cast<std::uint64_t>(strides[crossing_axis_]), static_cast<std::uint64_t>(strides[2])}) {
    arguments_.words[word_count_++] = word;
  }
}

std::size_t Program::accumulator_bytes() const { return fused::accumulator_bytes(pass_, variant_); }

Kernel Program::kernel(const char* entry) const {
  fmt::memory_buffer key;
  key.push_back(static_cast<char>(pass_.code.size()));
  key.push_back(static_cast<char>(pass_.stores.size()));
  append_bytes(key, &variant_);
  append_bytes(key, pass_.code.begin(), pass_.code.size());
  for (const Store& store : pass_.stores) {
    append_bytes(key, &store.value);
    append_bytes(key, &store.type);
  }
  for (const Reduction& reduction : pass_.reductions) {
    append_bytes(key, &reduction.reducer);
    append_bytes(key, &reduction.value);
    append_bytes(key, &reduction.position);
    append_bytes(key, &reduction.paired);
  }
  return {call_, {key.data(), key.size()}, entry, [this] { return generate_source(pass_, variant_); }};
}

}  // namespace gable::detail::gpu::fused
