#include "portable/random.hpp"

#include <gable/random.hpp>

#include <numeric>

namespace gable::detail {

Term random_like(Op op, DType type, const Term& like, std::uint64_t seed, std::uint64_t first) {
  Term counter = apply(Op::add, flat_index(like), constant(static_cast<int64_t>(first)));
  return random(op, type, std::move(counter), constant(static_cast<int64_t>(seed)));
}

Storage random_permutation(int64_t size, std::uint64_t seed, std::uint64_t first, const Placement& where) {
  const Storage staged = allocate(describe<int64_t>(1, 1, 1, size), Device::cpu());
  auto* order = static_cast<int64_t*>(staged.operand.data);
  std::iota(order, order + size, int64_t{0});
  // Fisher and Yates's shuffle, written out because std::shuffle differs between standard libraries.
  for (int64_t i = 1; i < size; ++i) {
    const op::RandomBits bits = op::philox(static_cast<int64_t>(first + i), static_cast<int64_t>(seed));
    std::swap(order[i], order[(uint64_t{bits.a} << 32 | bits.b) % (i + 1)]);
  }
  return allocate_copy(staged.operand, where);
}

}  // namespace gable::detail
