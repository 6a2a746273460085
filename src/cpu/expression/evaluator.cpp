#include "cpu/expression/evaluator.hpp"

#include <algorithm>

namespace gable::detail::cpu {

Workspace::Workspace(int64_t bytes) {
  if (bytes <= static_cast<int64_t>(sizeof local_)) return;
  std::size_t room = bytes + 64;
  heap_ = std::make_unique_for_overwrite<std::byte[]>(room);
  void* start = heap_.get();
  data_ = static_cast<std::byte*>(std::align(64, bytes, start, room));
}

Program::Program(const Pass& pass, const Tiling& tiling) : pass_(pass), tiling_(tiling) {
  for (int index = 0; index < pass.code.size(); ++index) prepare(index);
  // One store could overwrite the input that the next is to copy.
  if (pass.stores.size() > 1) {
    for (const Store& store : pass.stores) steps_[store.value].borrows = false;
  }
  assign_buffers();
}

void Program::prepare(int index) {
  const Instruction& instruction = pass_.code[index];
  Step& step = steps_[index];
  step.borrows = instruction.op == Op::input;
  step.stale_when = started;
  if (const int count = arity(instruction.op); count > 0) {
    step.operands[0] = instruction.a;
    step.operands[1] = count > 1 ? instruction.b : instruction.a;
    step.operands[2] = count > 2 ? instruction.c : instruction.a;
    step.kernel =
        find_map(instruction.op, instruction.type, pass_.code[instruction.a].type, pass_.code[step.operands[1]].type);
    for (int operand : step.operands) step.stale_when |= steps_[operand].stale_when;
  } else {
    Access access{};
    if (instruction.op == Op::input) access = pass_.inputs[instruction.a];
    if (instruction.op == Op::constant) access.data = const_cast<uint64_t*>(&pass_.constants[instruction.a]);
    if (instruction.op == Op::index) std::copy_n(pass_.indices[instruction.a].strides, 3, access.strides);
    step.kernel = nullptr;
    step.array = tiling_.array(access, instruction.type);
    for (int axis = 0; axis < 3; ++axis) {
      if (step.array.strides[axis] != 0) step.stale_when |= 1U << axis | reshaped;
    }
  }
  if ((tiling_.cut_axes() & ~step.stale_when) == 0) step.stale_when |= any_tile;
  if (step.borrows && (step.stale_when & any_tile) != 0 && streams_.size() < streams_.capacity) streams_.add(index);
}

/// Values that every tile computes afresh pass their buffers on, so that the working set stays in the cache.
void Program::assign_buffers() {
  constexpr int capacity = decltype(Pass::code)::capacity;
  const int count = pass_.code.size();
  int last_use[capacity];
  for (int index = 0; index < count; ++index) {
    last_use[index] = index;
    if (steps_[index].kernel == nullptr) continue;
    for (int operand : steps_[index].operands) last_use[operand] = index;
  }
  for (const Store& store : pass_.stores) last_use[store.value] = count;
  for (const Reduction& reduction : pass_.reductions) {
    last_use[reduction.value] = count;
    if (reduction.reducer == Reducer::argmin || reduction.reducer == Reducer::argmax || reduction.paired) {
      last_use[reduction.position] = count;
    }
  }

  std::size_t widest = 1;
  for (const Instruction& instruction : pass_.code) widest = larger(widest, size_of(instruction.type));
  const int64_t buffer_bytes = round_up(tiling_.largest().size() * widest, 64);
  int64_t unused[capacity];
  int unused_count = 0;
  for (int index = 0; index < count; ++index) {
    Step& step = steps_[index];
    if ((step.stale_when & any_tile) != 0 && unused_count > 0) {
      step.buffer = unused[--unused_count];
    } else {
      step.buffer = std::exchange(workspace_bytes_, workspace_bytes_ + buffer_bytes);
    }
    if (step.kernel == nullptr) continue;
    for (int operand : step.operands) {
      if (last_use[operand] != index || (steps_[operand].stale_when & any_tile) == 0) continue;
      unused[unused_count++] = steps_[operand].buffer;
      last_use[operand] = -1;
    }
  }
}

void Evaluator::evaluate(const Tile& tile, void* last_value) {
  unsigned changes = Program::any_tile;
  if (tile_.shape[0] == 0) changes |= Program::started;
  for (int axis = 0; axis < 3; ++axis) {
    if (tile.first[axis] != tile_.first[axis]) changes |= 1U << axis;
    if (tile.shape[axis] != tile_.shape[axis]) changes |= Program::reshaped;
  }
  tile_ = tile;

  ahead_.fill(workspace_.data());
  for (int s = 0; s < program_.streams_.size(); ++s) {
    const TiledArray& input = program_.steps_[program_.streams_[s]].array;
    ahead_[s] = input.at(tile) + tile.size() * input.element_size;
  }

  const Pass& pass = program_.pass_;
  const Tile largest = program_.tiling_.largest();
  for (int index = 0; index < pass.code.size(); ++index) {
    const Program::Step& step = program_.steps_[index];
    if ((step.stale_when & changes) == 0) continue;
    // A value that is the same everywhere is computed once, for tiles of any size.
    const Tile& extent = step.stale_when == Program::started ? largest : tile;
    void* out = workspace_.data() + step.buffer;
    if (step.kernel != nullptr) {
      if (last_value != nullptr && index + 1 == pass.code.size() && (step.stale_when & Program::any_tile) != 0) {
        out = last_value;
      }
      const void* third = pass.code[index].op == Op::where ? values_[step.operands[2]] : &ahead_;
      step.kernel(out, values_[step.operands[0]], values_[step.operands[1]], third, extent.size());
    } else if (step.borrows && step.array.is_dense(extent)) {
      out = step.array.at(extent);
    } else if (pass.code[index].op == Op::index) {
      fill_indices(static_cast<int64_t*>(out), extent.offset(step.array.strides), step.array.strides, extent.shape);
    } else {
      step.array.read(extent, out);
    }
    values_[index] = out;
  }
}

void Evaluator::store() const {
  const Pass& pass = program_.pass_;
  for (const Store& store : pass.stores) {
    const TiledArray to = program_.tiling_.array(store.to, store.type);
    if (to.at(tile_) != values_[store.value] || !to.is_dense(tile_)) to.write(tile_, values_[store.value]);
  }
}

}  // namespace gable::detail::cpu
