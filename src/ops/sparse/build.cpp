#include "ops/operands.hpp"
#include "ops/sparse/common.hpp"
#include "runtime/fail.hpp"

// Matrices from users' arrays.
namespace gable::detail {
namespace {

/// The number of lines that `outer` delimits or, for COO, indexes, and the same for `inner`.
std::int64_t outer_lines(const SparseArrays& a) { return a.format == SparseFormat::csc ? a.cols : a.rows; }
std::int64_t inner_lines(const SparseArrays& a) { return a.format == SparseFormat::csc ? a.rows : a.cols; }

void check_sizes(const char* operation, const SparseArrays& a) {
  constexpr std::int64_t longest_side = std::int64_t{1} << 60;
  if (a.rows < 0 || a.cols < 0 || a.rows > longest_side || a.cols > longest_side) {
    fail<ArgumentError>("{}: {}x{} is not a possible shape", operation, a.rows, a.cols);
  }
  require_storable(operation, a.values.type);
  if (!is_integer(a.outer.type) || !is_integer(a.inner.type)) {
    fail<ArgumentError>("{}: needs integer indices, not {} and {}", operation, name_of(a.outer.type),
                        name_of(a.inner.type));
  }
  if (a.outer.rank != 1 || a.inner.rank != 1 || a.values.rank != 1) fail<ShapeError>("{}: needs vectors", operation);
  const std::int64_t entries = a.values.size();
  if (a.format == SparseFormat::coo && (a.outer.size() != entries || a.inner.size() != entries)) {
    fail<ShapeError>("{}: there are {} row indices, {} column indices and {} values", operation, a.outer.size(),
                     a.inner.size(), entries);
  }
  if (a.inner.size() != entries) {
    fail<ShapeError>("{}: there are {} indices but {} values", operation, a.inner.size(), entries);
  }
  if (a.format != SparseFormat::coo && a.outer.size() != outer_lines(a) + 1) {
    fail<ShapeError>("{}: a {}x{} matrix needs {} offsets, not {}", operation, a.rows, a.cols, outer_lines(a) + 1,
                     a.outer.size());
  }
}

void check_indices(const Call& call, const SparseArrays& a) {
  const std::int64_t entries = a.values.size();
  const steps::Indices outer = indices_of(a.outer, a.base);
  Findings<2> bad(call);
  if (a.format == SparseFormat::coo) {
    run_step(call, entries, steps::CheckRange{outer, a.rows, bad[0]});
  } else {
    run_step(call, a.outer.size(), steps::CheckOffsets{outer, outer_lines(a), entries, bad[0]});
  }
  run_step(call, entries, steps::CheckRange{indices_of(a.inner, a.base), inner_lines(a), bad[1]});

  const auto fail_outside = [&](const char* line, const Operand& list, std::int64_t k) {
    fail<IndexError>("{}: entry {} has {} {}, outside a {}x{} matrix whose indices count from {}", call.operation(), k,
                     line, read_index(call, list, k), a.rows, a.cols, outer.base);
  };
  if (const auto i = bad.first(0)) {
    if (a.format == SparseFormat::coo) fail_outside("row", a.outer, *i);
    fail<ArgumentError>("{}: offset {} is {}, but the offsets must go from {} to {} and never fall", call.operation(),
                        *i, read_index(call, a.outer, *i), outer.base, entries + outer.base);
  }
  if (const auto k = bad.first(1)) fail_outside(a.format == SparseFormat::csc ? "row" : "column", a.inner, *k);
}

/// The first entry of valid CSR arrays whose column is not beyond that of the one before it in its row.
std::optional<std::int64_t> first_out_of_order(const Call& call, const SparseArrays& a) {
  Findings bad(call);
  const steps::Rows rows{indices_of(a.outer, a.base), indices_of(a.inner, a.base)};
  for_each_entry(call, rows.offsets, a.rows, a.values.size(), steps::CheckAscending{rows, bad[0]});
  return bad.first();
}

/// A contiguous copy that counts from 0.
Storage own_indices(const Call& call, const Operand& list, IndexBase base, DType type) {
  Storage copy = new_list(type, list.size(), call.device());
  run_step(call, list.size(), steps::CopyIndices{indices_of(copy), indices_of(list, base)});
  return copy;
}

Csr build_in_place(const char* operation, const SparseArrays& a) {
  const Call call(operation, a.values.device, 2 * (a.outer.bytes() + a.inner.bytes() + a.values.bytes()));
  check_indices(call, a);
  const std::int64_t entries = a.values.size();
  const DType type = index_type_for(a.rows, a.cols, entries);
  Storage inner = own_indices(call, a.inner, a.base, type);
  Storage values = allocate_copy(a.values, call.device());
  if (a.format == SparseFormat::csr && !first_out_of_order(call, a)) {
    return make_csr(a.rows, a.cols, own_indices(call, a.outer, a.base, type), std::move(inner), std::move(values));
  }

  Storage outer;
  if (a.format == SparseFormat::coo) {
    outer = own_indices(call, a.outer, a.base, type);
  } else {
    outer = new_list(type, entries, call.device());
    for_each_entry(call, indices_of(a.outer, a.base), outer_lines(a), entries, steps::WriteRow{indices_of(outer)});
  }
  if (a.format == SparseFormat::csc) std::swap(outer, inner);
  return compress(call, a.rows, a.cols, {std::move(outer), std::move(inner), std::move(values)});
}

void sort_entries(const Call& call, std::int64_t rows, std::int64_t cols, Entries& list) {
  const std::int64_t count = list.values.operand.size();
  Findings<3> falls(call);
  run_step(call, count - 1,
           steps::CheckOrder{indices_of(list.rows), indices_of(list.cols), falls[0], falls[1], falls[2]});
  if (!falls.first(0) && !falls.first(2)) return;

  // Values that a sort cannot move wait for the permutation.
  Storage waiting;
  const bool movable = is_real(list.values.operand.type) || is_integer(list.values.operand.type);
  if (!movable) waiting = std::exchange(list.values, positions(list.rows.operand.type, count, call.device()));
  const auto sort_by = [&](Storage& keys, std::int64_t limit, Storage& others) {
    SortedByKey sorted = sort_by_key(keys.operand, limit, others.operand, list.values.operand);
    keys = std::move(sorted.keys);
    others = std::move(sorted.first);
    list.values = std::move(sorted.second);
  };
  if (falls.first(1)) sort_by(list.cols, cols, list.rows);
  sort_by(list.rows, rows, list.cols);
  if (!movable) list.values = permuted(waiting.operand, list.values.operand);
}

void merge_duplicates(const Call& call, Entries& list) {
  const std::int64_t count = list.values.operand.size();
  const DType type = list.rows.operand.type;
  const Device device = call.device();
  const Storage places = new_list(type, count + 1, device);
  run_step(call, count + 1, steps::MarkFirsts{indices_of(places), indices_of(list.rows), indices_of(list.cols), count});
  const std::int64_t distinct = scan_counts(call, places);
  if (distinct == count) return;
  Entries merged{new_list(type, distinct, device), new_list(type, distinct, device),
                 new_list(list.values.operand.type, distinct, device)};
  run_step(call, count,
           steps::MergeDuplicates{indices_of(merged.rows), indices_of(merged.cols), values_of(merged.values),
                                  indices_of(places), indices_of(list.rows), indices_of(list.cols),
                                  values_of(list.values), count});
  list = std::move(merged);
}

}  // namespace

Csr compress(const Call& call, std::int64_t rows, std::int64_t cols, Entries entries) {
  sort_entries(call, rows, cols, entries);
  merge_duplicates(call, entries);
  return make_csr(rows, cols, offsets_of_sorted(entries.rows.operand, rows), std::move(entries.cols),
                  std::move(entries.values));
}

Entries numbered_triplets(const Call& call, const SparseArrays& triplets) {
  check_sizes(call.operation(), triplets);
  check_indices(call, triplets);
  const std::int64_t count = triplets.outer.size();
  const DType type = index_type_for(triplets.rows, triplets.cols, count);
  Entries list{own_indices(call, triplets.outer, triplets.base, type),
               own_indices(call, triplets.inner, triplets.base, type), positions(type, count, call.device())};
  sort_entries(call, triplets.rows, triplets.cols, list);
  return list;
}

Csr build_csr(const char* operation, const SparseArrays& arrays, const Placement* where) {
  const Device device = common_device(operation, {arrays.outer.device, arrays.inner.device, arrays.values.device});
  check_sizes(operation, arrays);
  Csr built = build_in_place(operation, arrays);
  if (where == nullptr || (where->device == device && where->memory == Memory::device)) return built;
  return copy_csr(built, *where);
}

Csr wrap_csr(const SparseArrays& arrays) {
  const Device device = common_device("wrap", {arrays.outer.device, arrays.inner.device, arrays.values.device});
  check_sizes("wrap", arrays);
  if (arrays.outer.type != arrays.inner.type || !is_contiguous(arrays.outer) || !is_contiguous(arrays.inner) ||
      !is_contiguous(arrays.values)) {
    fail<ArgumentError>("wrap: needs contiguous arrays, and one type for all indices");
  }
  const Call call("wrap", device, arrays.outer.bytes() + arrays.inner.bytes());
  check_indices(call, arrays);
  if (const auto k = first_out_of_order(call, arrays)) {
    fail<ArgumentError>("wrap: entry {} has column {} after {}, but a row's columns must ascend; from_csr sorts them",
                        *k, read_index(call, arrays.inner, *k), read_index(call, arrays.inner, *k - 1));
  }

  // Kernels count from 0, and need room above their indices.
  const DType needed = index_type_for(arrays.rows, arrays.cols, arrays.values.size());
  const bool borrowed = arrays.base == IndexBase::zero && size_of(arrays.outer.type) >= size_of(needed);
  const auto take = [&](const Operand& list) {
    return borrowed ? Storage{list} : own_indices(call, list, arrays.base, needed);
  };
  auto pattern = std::make_shared<SparsePattern>(arrays.rows, arrays.cols, take(arrays.outer), take(arrays.inner));
  pattern->borrowed = borrowed;
  Csr wrapped(new CsrState(std::move(pattern), Storage{arrays.values}));
  wrapped.lend_values();
  return wrapped;
}

}  // namespace gable::detail
