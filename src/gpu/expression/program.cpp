#include "gpu/expression/program.hpp"

#include <algorithm>
#include <bit>

namespace gable::detail::gpu::fused {
namespace {

/// Threads that are past the end still compute an index, so 32 bits stop short of their limit.
constexpr std::int64_t most_for_narrow_index = (std::int64_t{1} << 31) - (1 << 25);

constexpr int no_axis = -1;

}  // namespace

Program::Program(const Call& call, const Pass& pass, Traversal traversal, LineOp line_op, bool packs)
    : call_(call), pass_(pass), variant_{.traversal = traversal, .line_op = line_op} {
  std::size_t largest = 0;
  for (const Instruction& instruction : pass.code) {
    if (instruction.op != Op::input) continue;
    input_types_[instruction.a] = instruction.type;
    if (pass.inputs[instruction.a].strides[2] == 0 && pass.shape[2] > 1) {
      variant_.uniform |= std::uint64_t{1} << instruction.a;
    } else {
      largest = larger(largest, size_of(instruction.type));
      input_bytes_ += static_cast<int>(size_of(instruction.type));
    }
  }
  for (const Store& store : pass.stores) largest = larger(largest, size_of(store.type));
  element_bytes_ = largest < 2 ? 4 : static_cast<int>(largest);
  const FusedTuning& tuned = call.tuning().fused;
  variant_.float_sums = !pass.reductions.empty() && tuned.float_sums.value_or(!card(call).has_fast_fp64());
  variant_.one_axis = std::popcount(pass.reduced) <= 1;
  variant_.across_memory = pass.reduced == 0b010;

  Geometry& g = arguments_.geometry;
  g = {.size = pass.size(), .length = 1, .along = 1, .across = 1, .segments = 1};
  for (int axis = 0; axis < 3; ++axis) g.length *= (pass.reduced >> axis & 1) != 0 ? pass.shape[axis] : 1;
  g.lines = g.size / g.length;
  variant_.wide = g.size > most_for_narrow_index || tuned.wide;
  if (traversal == Traversal::map || (traversal == Traversal::lines && g.lines == 1)) find_crossing_inputs();

  // Some traversals finish a run that ends within a pack one element at a time.
  using enum Traversal;
  const bool takes_remainder =
      variant_.traversal == lines ? g.length == pass.shape[2]
                                  : (variant_.traversal == map || traversal == staged_lines) && g.size == pass.shape[2];
  const std::int64_t extents = (packs ? 16 / element_bytes_ : 1) | (takes_remainder ? 0 : pass.shape[2]) |
                               (variant_.traversal == tiles ? pass.shape[crossing_axis_] : 0);
  widest_pack_ = static_cast<int>(extents & -extents);
  add_arguments();
  choose_accesses(pass.inputs.size() - std::popcount(variant_.uniform) > 2 || largest == 2);
  g.inner = fast_divisor(pass.shape[2], variant_.wide);
  g.middle = fast_divisor(pass.shape[crossing_axis_], variant_.wide);
}

void Program::find_crossing_inputs() {
  constexpr std::size_t most_bytes = 32;  // staged for each position, so that the smallest tile fits in 48 KiB
  std::size_t bytes = 0;
  for (int i = 0; i < pass_.inputs.size(); ++i) {
    const std::int64_t* strides = pass_.inputs[i].strides;
    const auto crosses = [&](int axis) { return strides[axis] != 0 && std::abs(strides[axis]) < std::abs(strides[2]); };
    if (bytes == 0) crossing_axis_ = crosses(0) && (!crosses(1) || std::abs(strides[0]) < std::abs(strides[1])) ? 0 : 1;
    if (!crosses(crossing_axis_) || bytes + size_of(input_types_[i]) > most_bytes) continue;
    variant_.crossing |= std::uint64_t{1} << i;
    bytes += size_of(input_types_[i]);
  }
  // Where rows are short or matrices small, a block's crossing reads meet in L1 with no help.
  if (bytes != 0 && pass_.shape[2] > 16 && pass_.shape[2] * pass_.shape[crossing_axis_] >= 2048) {
    variant_.traversal = Traversal::tiles;
  } else {
    variant_.crossing = 0;
  }
}

void Program::add_arguments() {
  for (int i = 0; i < pass_.inputs.size(); ++i) {
    const int packed_axis = (variant_.uniform >> i & 1) != 0    ? no_axis
                            : (variant_.crossing >> i & 1) != 0 ? crossing_axis_
                                                                : 2;
    add_array(pass_.inputs[i].data, pass_.inputs[i].strides, input_types_[i], packed_axis);
  }
  for (const Index& index : pass_.indices) add_array(nullptr, index.strides, DType::int64, no_axis);
  for (const Store& store : pass_.stores) add_array(store.to.data, store.to.strides, store.type, 2);
  for (const Reduction& result : pass_.reductions) add_array(result.to.data, result.to.strides, result.type, no_axis);
  for (const std::uint64_t bits : pass_.constants) arguments_.words[word_count_++] = bits;
  for (const Reduction& result : pass_.reductions) {
    arguments_.words[word_count_++] = std::bit_cast<std::uint64_t>(result.ddof);
    arguments_.words[word_count_++] = reinterpret_cast<std::uint64_t>(result.mirror.place);
    arguments_.words[word_count_++] = result.mirror.ticket;
  }
  arguments_.words[word_count_] = 0;
}

void Program::choose_accesses(bool is_heavy) {
  const FusedTuning& tuned = call_.tuning().fused;
  Geometry& g = arguments_.geometry;
  const int full = 16 / element_bytes_;
  g.packed = widest_pack_ == full;
  // A map has both widths in one kernel. Narrower packs are worth a kernel of their own only for large arrays.
  const int width = variant_.traversal == Traversal::map                 ? full
                    : g.packed != 0 || g.size >= tuned.narrow_packs_size ? widest_pack_
                                                                         : 1;
  variant_.pack_size = width;
  variant_.depth = (is_heavy ? tuned.heavy_reduce_depth : tuned.reduce_depth) * full / width;
  if (variant_.traversal == Traversal::map) {
    // Inputs that are broadcast come from a cache, and a thread waits for them with little else in flight.
    const auto is_streamed = [&](const Access& input) {
      return input.strides[2] != 0 && (input.strides[1] != 0 || pass_.shape[1] == 1);
    };
    const bool waits =
        pass_.inputs.size() > 1 && pass_.shape[1] > 1 && std::ranges::count_if(pass_.inputs, is_streamed) == 1;
    variant_.depth = std::max(4 / width, waits ? tuned.broadcast_depth : 1);
  } else if (variant_.traversal == Traversal::lines || variant_.traversal == Traversal::columns) {
    const bool is_light = pass_.code.size() <= 3 && pass_.inputs.size() == 1 && accumulator_bytes() <= 16;
    if (is_light) variant_.least_blocks = tuned.light_blocks;
  } else if (variant_.traversal == Traversal::cumsum) {
    variant_.depth =
        std::max(variant_.across_memory || g.length <= 16 || element_bytes_ > 8 ? 4 : tuned.scan_items, width);
  } else if (variant_.traversal == Traversal::softmax) {
    // A thread pays for each place that it could fill, and a warp's threads need no more than these for such a line.
    const bool is_short = g.packed == 0 && g.length <= 32 * most_softmax_items / 2;
    variant_.depth = most_softmax_items / (is_short ? 2 : 1) / width;
  } else if (variant_.traversal == Traversal::tiles) {
    const int bytes = input_bytes_ > 4 ? tuned.mixed_tile_bytes
                      : g.packed != 0  ? tuned.packed_tile_bytes
                                       : tuned.tile_bytes;
    const auto fitting = static_cast<int>(std::bit_floor<unsigned>(bytes / std::max(input_bytes_, 4)));
    variant_.tile_items = std::max(fitting, 4 * block_threads);
    variant_.pack_size = std::min(width, variant_.tile_items / block_threads);
  }
}

void Program::add_array(const void* data, const std::int64_t (&strides)[3], DType type, int packed_axis) {
  const auto address = reinterpret_cast<std::uint64_t>(data);
  if (packed_axis != no_axis) {
    const std::int64_t steps = widest_pack_ | strides[(packed_axis + 1) % 3] | strides[(packed_axis + 2) % 3] |
                               static_cast<std::int64_t>(address >> std::countr_zero(size_of(type)));
    widest_pack_ = strides[packed_axis] == 1 ? static_cast<int>(steps & -steps) : 1;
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
  KernelKey key;
  const int sizes[] = {pass_.code.size(), pass_.stores.size()};
  key.add(sizes, 2);
  key.add(&variant_);
  key.add(pass_.code.begin(), pass_.code.size());
  for (const Store& store : pass_.stores) {
    key.add(&store.value);
    key.add(&store.type);
  }
  for (const Reduction& reduction : pass_.reductions) {
    key.add(&reduction.reducer);
    key.add(&reduction.value);
    key.add(&reduction.position);
    key.add(&reduction.paired);
  }
  return {call_, key, entry, [this] { return generate_source(pass_, variant_); }};
}

}  // namespace gable::detail::gpu::fused
