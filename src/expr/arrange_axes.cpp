#include <algorithm>

#include "expr/pass_builder.hpp"

namespace gable::detail {
namespace {

struct Loop {
  int axis;  ///< the pass's, whose strides this loop steps by; -1 for a loop of one step
  std::int64_t extent;
  bool reduced;
};

/// Outermost first.
struct Nest {
  Loop loops[3];
  int depth = 0;
};

template <class Visit>
void for_each_strides(Pass& pass, const Visit& visit) {
  for (Access& input : pass.inputs) visit(input.strides);
  for (Index& index : pass.indices) visit(index.strides);
  for (Store& store : pass.stores) visit(store.to.strides);
  for (Reduction& reduction : pass.reductions) visit(reduction.to.strides);
}

/// Whether steps along axis `a` are shorter in memory than those along `b`.
bool is_closer(const Pass& pass, int a, int b) {
  if (!pass.stores.empty()) return std::abs(pass.stores[0].to.strides[a]) < std::abs(pass.stores[0].to.strides[b]);
  int votes = 0;
  for (const Access& input : pass.inputs) {
    const std::int64_t along_a = std::abs(input.strides[a]);
    const std::int64_t along_b = std::abs(input.strides[b]);
    if (along_a != 0 && along_b != 0)
      votes += static_cast<int>(along_a < along_b) - static_cast<int>(along_a > along_b);
  }
  return votes > 0;
}

/// An insertion sort, which keeps ties in order and bears an `inside` that is not transitive.
template <class Inside>
void sort_loops(Loop* loops, int count, const Inside& inside) {
  for (int i = 1; i < count; ++i) {
    for (int j = i; j > 0 && inside(loops[j - 1], loops[j]); --j) std::swap(loops[j - 1], loops[j]);
  }
}

void merge_loops(Pass& pass, Nest& nest) {
  int depth = 0;
  for (int i = 0; i < nest.depth; ++i) {
    Loop inner = nest.loops[i];
    bool runs_on = depth > 0 && nest.loops[depth - 1].reduced == inner.reduced;
    for_each_strides(pass, [&](const std::int64_t* strides) {
      runs_on = runs_on && strides[nest.loops[depth - 1].axis] == strides[inner.axis] * inner.extent;
    });
    if (runs_on) inner.extent *= nest.loops[--depth].extent;
    nest.loops[depth++] = inner;
  }
  nest.depth = depth;
}

/// Brings the reduced loops together: innermost if one of them is, else just outside the innermost.
void gather_reduced(Pass& pass, Nest& nest) {
  if (std::none_of(nest.loops, nest.loops + nest.depth, [](const Loop& loop) { return loop.reduced; })) {
    nest.loops[nest.depth++] = {-1, 1, true};
    if (nest.depth > 1) std::swap(nest.loops[nest.depth - 1], nest.loops[nest.depth - 2]);
    return;
  }
  const int movable = nest.loops[nest.depth - 1].reduced ? nest.depth : nest.depth - 1;
  sort_loops(nest.loops, movable, [](const Loop& a, const Loop& b) { return a.reduced && !b.reduced; });
  merge_loops(pass, nest);
}

}  // namespace

void arrange_axes(Pass& pass) {
  Nest nest;
  for (int axis = 0; axis < 3; ++axis) {
    if (pass.shape[axis] != 1) nest.loops[nest.depth++] = {axis, pass.shape[axis], has_axis(pass.reduced, axis)};
  }
  sort_loops(nest.loops, nest.depth, [&](const Loop& a, const Loop& b) { return is_closer(pass, a.axis, b.axis); });
  merge_loops(pass, nest);
  if (pass.reduced != 0) gather_reduced(pass, nest);

  int sources[3];
  pass.reduced = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const int level = axis - (3 - nest.depth);
    const Loop loop = level >= 0 ? nest.loops[level] : Loop{-1, 1, false};
    sources[axis] = loop.axis;
    pass.shape[axis] = loop.extent;
    if (loop.reduced) pass.reduced |= 1 << axis;
  }
  for_each_strides(pass, [&](std::int64_t* strides) {
    const std::int64_t old[3] = {strides[0], strides[1], strides[2]};
    for (int axis = 0; axis < 3; ++axis) strides[axis] = sources[axis] >= 0 ? old[sources[axis]] : 0;
  });
}

}  // namespace gable::detail
