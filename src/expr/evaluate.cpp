#include "expr/evaluate.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/fail.hpp"
#include "runtime/watch.hpp"

// Terms computed into storage of their own.
namespace gable::detail {
namespace {

/// A lazy Scalar is recomputed by every thread of every kernel that uses it, so it stays small.
constexpr int scalar_weight = 32;

void read_mirror(const Node& result, void* value) {
  const auto* parts = static_cast<const volatile Mirror*>(result.mirror.data());
  const int count = reductions_for(result.type);
  const auto is_sealed = [&](const volatile Mirror& part) { return (part.bits ^ part.seal) == result.ticket; };
  const Call call("download", result.device, size_of(result.type));
  call.wait_unless(result.ticket != 0 && watch_for([&] { return std::all_of(parts, parts + count, is_sealed); }));
  const std::size_t part_bytes = size_of(result.type) / count;
  for (int i = 0; i < count; ++i) {
    const std::uint64_t bits = parts[i].bits;
    std::memcpy(static_cast<std::byte*>(value) + i * part_bytes, &bits, part_bytes);
  }
}

}  // namespace

Term materialized(const Term& term) {
  if (term->is_array() || term->is_constant()) return term;
  const Operand shape = with_rank(natural_shape(*term.node()), 3);
  if (!term->placed) {
    std::uint64_t bits[2] = {};
    assign("evaluate", wrap(shape, bits, Device::cpu()), term);
    return constant(term->type, bits);
  }
  Storage storage = allocate(shape, term->device);
  assign("evaluate", storage.operand, term);
  return Term(make_leaf(*term.node(), std::move(storage)));
}

Term for_rank(const Term& value, int rank) {
  if (rank != 1 || !value->oriented || value->rank() != 2 || !value->is_array()) return value;
  return leaf(reshaped(value->array, 1, 1, 1, value->size()));
}

Storage evaluate(const Term& term, int rank) {
  const Term given = for_rank(term, rank);
  // A reduction's result keeps its orientation where the rank leaves room: one value a row makes a column.
  const bool squeezed = given->oriented && (given->rank() == rank || (given->axes & ~last_axes(rank)) != 0);
  const Term value = squeezed ? moved_to(given, last_axes(given->rank())) : given;
  Operand shape = with_rank(natural_shape(*value.node()), rank);
  if ((rank < 3 && shape.count() != 1) || (rank < 2 && shape.rows() != 1)) {
    fail<ShapeError>("assign: a value of shape {} does not fit a {}", shape_text(*value.node()),
                     rank == 1 ? "vector" : "matrix");
  }
  if (value->is_array()) shape.element_size = value->array.element_size;
  Storage storage = allocate(shape, value->placed ? value->device : default_device());
  assign(storage.operand, value);
  return storage;
}

Term bounded(Term scalar) { return scalar->weight > scalar_weight ? materialized(scalar) : std::move(scalar); }

void read_scalar(const Term& scalar, void* value) {
  const Term known = materialized(scalar);
  if (known->mirror.data() != nullptr) return read_mirror(*known.node(), value);
  if (known->is_array()) return download(known->array, value);
  std::memcpy(value, known->bits, size_of(known->type));
}

}  // namespace gable::detail
