#include "expr/evaluate.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/fail.hpp"
#include "runtime/streams/streams.hpp"
#include "runtime/streams/watch.hpp"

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

/// A new leaf that holds the value of a term on a device.
Term stored_copy(const Term& term) {
  Storage storage = allocate(with_rank(natural_shape(*term.node()), 3), term->device);
  assign("evaluate", storage.operand, term);
  Node* node = make_leaf(*term.node(), std::move(storage));
  node->replayed = recording_on(term->device) != nullptr;
  return Term(node);
}

}  // namespace

Term materialized(const Term& term) {
  if (term->is_array() || term->is_constant()) return term;
  if (term->placed) return stored_copy(term);
  std::uint64_t bits[2] = {};
  assign("evaluate", wrap(with_rank(natural_shape(*term.node()), 3), bits, Device::cpu()), term);
  return constant(term->type, bits);
}

Term for_rank(const Term& value, int rank) {
  if (rank != 1 || !value->oriented || value->rank() != 2 || !value->is_array()) return value;
  return leaf(reshaped(value->array, 1, 1, 1, value->size()));
}

Storage allocate_for(Term& value, int rank) {
  require_unambiguous("assign", *value.node(), rank);
  const Term given = for_rank(value, rank);
  // A reduction's result keeps its orientation where the rank leaves room: one value a row makes a column.
  const bool squeezed = given->oriented && (given->rank() == rank || (given->axes & ~last_axes(rank)) != 0);
  value = squeezed ? moved_to(given, last_axes(given->rank())) : given;
  Operand shape = with_rank(natural_shape(*value.node()), rank);
  if ((rank < 3 && shape.count() != 1) || (rank < 2 && shape.rows() != 1)) {
    fail<ShapeError>("assign: a value of shape {} does not fit a {}", shape_text(*value.node()),
                     rank == 1 ? "vector" : "matrix");
  }
  if (value->is_array()) shape.element_size = value->array.element_size;
  return allocate(shape, value->placed ? value->device : default_device());
}

Storage evaluate(const Term& term, int rank) {
  Term value = term;
  Storage storage = allocate_for(value, rank);
  assign(storage.operand, value);
  return storage;
}

Term as_value(Term term) {
  if (term->replayed && recording_on(term->device) == nullptr) return stored_copy(term);
  return term->weight > scalar_weight ? materialized(term) : std::move(term);
}

void read_scalar(const Term& scalar, void* value) {
  const Term known = materialized(scalar);
  if (known->mirror.data() != nullptr) return read_mirror(*known.node(), value);
  if (known->is_array()) return download(known->array, value);
  std::memcpy(value, known->bits, size_of(known->type));
}

}  // namespace gable::detail
