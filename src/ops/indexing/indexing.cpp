#include <gable/indexing.hpp>

#include "families/indexing.hpp"
#include "families/sorting.hpp"
#include "ops/operands.hpp"
#include "runtime/fail.hpp"
#include "runtime/operands/shape.hpp"
#include "tuning/table.hpp"

namespace gable::detail {
namespace {

const char* gather_name(Picks picks) {
  return picks == Picks::rows ? "gather_rows" : picks == Picks::cols ? "gather_cols" : "gather";
}
const char* scatter_name(Picks picks) {
  return picks == Picks::rows ? "scatter_add_rows" : picks == Picks::cols ? "scatter_add_cols" : "scatter_add";
}

/// The shape of what the selection picks from `a`.
Operand picked_shape(const Operand& a, const Selection& selection) {
  const int64_t count = selection.indices.size();
  if (selection.picks == Picks::elements) return describe(a.type, 1, 1, 1, count);
  return selection.picks == Picks::rows ? describe(a.type, 2, 1, count, a.cols())
                                        : describe(a.type, 2, 1, a.rows(), count);
}

/// A checked job, whose inputs are apart from its output.
class IndexedCall {
 public:
  enum class Writes : std::uint8_t { listed, array };

  IndexedCall(const char* operation, const Operand& a, const Selection& selection, const Operand& listed, Writes writes)
      : picks_(selection.picks), array_{a}, listed_{listed} {
    const Operand& second = selection.cols != nullptr ? *selection.cols : selection.indices;
    common_device(operation, {a.device, listed.device, selection.indices.device, second.device});
    if (second.size() != selection.indices.size()) {
      fail<ShapeError>("{}: there are {} row indices and {} column indices", operation, selection.indices.size(),
                       second.size());
    }
    if (const Operand wanted = picked_shape(a, selection); !same_shape(wanted, listed)) {
      fail<ShapeError>("{}: {} indices into {} go with the shape {}, not {}", operation, second.size(), shape_text(a),
                       shape_text(wanted), shape_text(listed));
    }
    const Operand& output = writes == Writes::listed ? listed : a;
    require_distinct_elements(operation, output);
    Storage& input = writes == Writes::listed ? array_ : listed_;
    input = input.operand.conjugated ? scratch_copy(input.operand) : apart_from(input.operand, output);
    first_ = apart_from(selection.indices, output);
    if (selection.cols != nullptr) second_ = apart_from(second, output);
  }

  Indexed job() const {
    // Whatever is picked is seen as rows.
    const bool by_rows = picks_ == Picks::rows;
    const Operand a = by_rows || second_.operand.data != nullptr ? array_.operand : transposed(array_.operand);
    const Operand listed = by_rows ? listed_.operand : transposed(listed_.operand);
    return {list(first_.operand, a, row_axis),
            second_.operand.data != nullptr ? list(second_.operand, a, col_axis) : StridedIndices{},
            listed.rows(),
            listed.cols(),
            a.data,
            a.col_stride(),
            listed.data,
            listed.row_stride(),
            listed.col_stride()};
  }

 private:
  static StridedIndices list(const Operand& indices, const Operand& a, Axis axis) {
    return {indices.data, indices.col_stride(), indices.type == DType::int64, a.shape[axis], a.strides[axis]};
  }

  Picks picks_;
  Storage array_, listed_, first_, second_;
};

/// The place that each entry picks. Finding them reports bad indices.
Storage keys_of(const Call& call, const Indexed& job) {
  const bool narrow = std::max(job.count, job.no_key()) <= call.tuning().sparse.narrow_limit;
  Storage keys = allocate_scratch(describe(narrow ? DType::int32 : DType::int64, 1, 1, 1, job.count), call.device());
  call.routines<IndexingRoutines>().find_keys(call, job, keys.operand);
  return keys;
}

}  // namespace

Term shape_only(const char* operation, Operand shape, Device device) {
  require_valid_shape(operation, shape);
  shape.device = device;
  return leaf(shape);
}

void gather(const Operand& a, const Selection& selection, const Operand& out) {
  const char* operation = gather_name(selection.picks);
  const IndexedCall checked(operation, a, selection, out, IndexedCall::Writes::listed);
  if (selection.indices.empty()) return;
  const Call call(operation, a.device, 2 * out.bytes() + selection.indices.bytes());
  if (out.empty()) {
    keys_of(call, checked.job());  // lines of no elements can still be out of range
  } else {
    call.routines<IndexingRoutines>().gather(call, a.type, checked.job(), nullptr);
  }
}

Storage gather(const Operand& a, const Selection& selection) {
  Storage out = allocate(picked_shape(a, selection), a.device);
  gather(a, selection, out.operand);
  return out;
}

Storage gather_items(const Operand& a, const Operand& indices) {
  const Storage items = is_contiguous(a) ? Storage{a} : scratch_copy(a);
  Storage found = gather(reshaped(items.operand, 2, 1, a.count(), a.rows() * a.cols()), {Picks::rows, indices});
  found.operand = reshaped(found.operand, 3, indices.size(), a.rows(), a.cols());
  return found;
}

void gather_add_rows(const Multiplier& alpha, const Operand& b, const Operand& indices, const Operand& a) {
  constexpr const char* operation = "gather_add_rows";
  if (a.type != b.type || !(is_real(a.type) || is_complex(a.type)))
    fail<ArgumentError>("{}: needs one type of real or complex numbers, not {} and {}", operation, name_of(b.type),
                        name_of(a.type));
  const IndexedCall checked(operation, b, {Picks::rows, indices}, a, IndexedCall::Writes::listed);
  const ReadyMultiplier factor = ready(operation, alpha, a.device);
  if (indices.empty()) return;
  const Call call(operation, a.device, 3 * a.bytes() + indices.bytes());
  if (a.empty() || factor.is(0)) return void(keys_of(call, checked.job()));
  call.routines<IndexingRoutines>().gather(call, a.type, checked.job(), &factor);
}

// Sorting brings together the entries that go to one place, so that one thread can add them, in a fixed order.
void scatter_add(const Operand& values, const Selection& selection, const Operand& a) {
  if (const DType wanted = computing_type(a.type); values.type != a.type && values.type != wanted) {
    return scatter_add(evaluate(cast(leaf(values), wanted), values.rank).operand, selection, a);
  }
  const char* operation = scatter_name(selection.picks);
  const IndexedCall checked(operation, a, selection, values, IndexedCall::Writes::array);
  if (selection.indices.empty()) return;
  const Call call(operation, a.device, 3 * values.bytes() + selection.indices.bytes());
  Indexed job = checked.job();
  const Storage keys = keys_of(call, job);
  if (values.empty()) return;
  // Single numbers travel with their keys, and so need not be fetched from all over.
  const bool travel = job.width == 1 && job.listed_pitch == 1 && (values.element_size == 4 || values.element_size == 8);
  Operand beside = describe(travel ? values.type : keys.operand.type, 1, 1, 1, job.count);
  beside.data = travel ? job.listed : nullptr;
  const SortedByKey sorted = sort_by_key(keys.operand, job.no_key() + 1, beside);
  if (travel) job.listed = sorted.first.operand.data;
  call.routines<IndexingRoutines>().add_runs(call, a.type, values.type, job, sorted.keys.operand,
                                             travel ? Operand{} : sorted.first.operand);
}

}  // namespace gable::detail
