#include <gable/indexing.hpp>

#include <algorithm>

#include "families/indexing.hpp"
#include "ops/operands.hpp"
#include "runtime/fail.hpp"

namespace gable::detail {
namespace {

/// No range is cut into parts that would, on average, be shorter.
constexpr int64_t shortest_part = 64;

/// The real or the imaginary parts of complex numbers, as they are stored.
Operand complex_part(Operand a, int which) {
  a.type = real_type(a.type);
  a.element_size /= 2;
  a.conjugated = false;
  if (a.data != nullptr) a.data = static_cast<std::byte*>(a.data) + std::size_t{a.element_size} * which;
  for (int64_t& stride : a.strides) stride *= 2;
  return a;
}

/// Element (i, k) of `sums` becomes the sum of range k of row i of `a`.
void sum_within_rows(const Call& call, const Operand& a, const Operand& first, const Operand& end,
                     const Operand& sums) {
  const auto& routines = call.routines<IndexingRoutines>();
  const auto list = [&](const Operand& indices) {
    return StridedIndices{indices.data, indices.col_stride(), indices.type == DType::int64, a.cols(), a.col_stride()};
  };
  const auto run = [&](const Operand& to) {
    routines.sum_ranges(call, a.type,
                        {list(first), list(end), first.size(), a.rows(), to.count(), a.data, a.row_stride(), to.data,
                         to.item_stride(), to.col_stride(), to.row_stride()});
  };
  const int64_t parts =
      sums.empty() ? 1 : std::min(routines.busy_tasks(call) / sums.size(), a.cols() / first.size() / shortest_part);
  if (parts <= 1) return run(sums);
  const DType wide = is_real(sums.type) ? DType::float64 : DType::int64;
  const Storage apart =
      allocate_scratch(describe(wide, 3, parts, sums.rows(), sums.cols()), a.device, placement_of(sums).layout);
  run(apart.operand);
  assign(sums, cast(reduce(Reducer::sum, leaf(apart.operand), 1 << item_axis), sums.type));
}

}  // namespace

Storage sum_ranges(const Operand& a, const Operand& first, const Operand& end, Per per) {
  constexpr const char* operation = "sum_ranges";
  const Device device = common_device(operation, {a.device, first.device, end.device});
  if (per == Per::item)
    fail<ArgumentError>("{}: ranges lie within each row or column, so Per::item has no meaning", operation);
  if (a.rank != 2 || first.rank != 1 || end.rank != 1 || first.size() != end.size()) {
    fail<ShapeError>("{}: needs a matrix and two vectors of one size, not the shapes {}, {} and {}", operation,
                     shape_text(a), shape_text(first), shape_text(end));
  }
  if (!is_computable(a.type) || !is_integer(first.type) || !is_integer(end.type)) {
    fail<ArgumentError>("{}: needs numbers and two lists of integers, not {}, {} and {}", operation, name_of(a.type),
                        name_of(first.type), name_of(end.type));
  }
  const bool by_rows = per == Per::row;
  const DType type = is_inexact(a.type) ? computing_type(a.type) : DType::int64;
  Storage sums =
      allocate(describe(type, 2, 1, by_rows ? a.rows() : first.size(), by_rows ? first.size() : a.cols()), device);
  if (first.empty()) return sums;

  const Call call(operation, device, a.bytes() + sums.operand.bytes());
  const Operand from = by_rows ? a : transposed(a), to = by_rows ? sums.operand : transposed(sums.operand);
  if (is_complex(type)) {
    for (const int which : {0, 1})
      sum_within_rows(call, complex_part(from, which), first, end, complex_part(to, which));
    if (a.conjugated) assign(to, leaf(conjugated(to)));
  } else {
    sum_within_rows(call, from, first, end, to);
  }
  return sums;
}

}  // namespace gable::detail
