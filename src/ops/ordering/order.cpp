// The front of sort, argsort, top_k and bottom_k, and the choice among their methods.
#include <gable/ordering.hpp>

#include <bit>
#include <cmath>

#include "families/ordering.hpp"
#include "families/sorting.hpp"
#include "families/steps.hpp"
#include "ops/operands.hpp"
#include "portable/steps/selection.hpp"
#include "runtime/fail.hpp"

namespace gable::detail {
namespace {

LineArray lines_of(const Operand& a) {
  return {a.data, a.rows() == 1 ? 0 : a.row_stride(), a.cols() == 1 ? 1 : a.col_stride()};
}

Storage new_lines(DType type, std::int64_t lines, std::int64_t length, Device device) {
  return allocate_scratch(describe(type, 2, 1, lines, length), device);
}

/// Matrices with a line in each row, of a type that the routines take. The outputs are not empty, or have no data.
struct Lines {
  Operand given, sources, values, indices;
  std::int64_t keep;
  bool descending;

  LineOrder job() const {
    return {lines_of(given), lines_of(sources), lines_of(values), lines_of(indices), given.rows(), given.cols(), keep,
            descending};
  }
};

void order(const Call& call, Lines lines);

/// Signed integers that are in the order of the numbers.
Term ordered_integers(Operand a) {
  if (is_integer(a.type)) return leaf(a);
  const bool single = a.type == DType::float32;
  const auto number = [&](std::int32_t narrow, std::int64_t wide) {
    return single ? constant(narrow) : constant(wide);
  };
  a.type = single ? DType::int32 : DType::int64;
  const Term last = number(INT32_MAX, INT64_MAX), size = apply(Op::bit_and, leaf(a), last);
  return where(apply(Op::less, number(0x7f800000, 0x7ff0000000000000), size), last,
               where(apply(Op::less, leaf(a), number(0, 0)), apply(Op::negate, size), size));
}

/// The first k elements lie in the k groups of neighbours whose own first come first.
void select_by_groups(const Call& call, const Lines& lines) {
  const Operand& given = lines.given;
  const std::int64_t count = given.rows(), length = given.cols(), k = lines.keep;
  const int bits = std::max(5, static_cast<int>(std::bit_width(static_cast<std::uint64_t>(length / k))) / 2 - 1);
  const std::int64_t group = std::int64_t{1} << bits, whole = length / group;
  const Storage bests =
      new_lines(given.element_size == 4 ? DType::int32 : DType::int64, count, ceil_div(length, group), given.device);
  const auto find_bests = [&](std::int64_t first, std::int64_t groups, std::int64_t size) {
    const auto as_batch = [&](const Operand& a, std::int64_t from, std::int64_t each) {
      return reshaped(slice("top_k", a, col_axis, from, groups * each), 3, count, groups, each);
    };
    assign(as_batch(bests.operand, first, 1),
           reduce(lines.descending ? Reducer::max : Reducer::min,
                  ordered_integers(as_batch(given, first * group, size)), reduced_axes(Per::row)));
  };
  find_bests(0, whole, group);
  if (length > whole * group) find_bests(whole, 1, length - whole * group);

  const Storage found = new_lines(DType::int64, count, k, given.device),
                chosen = new_lines(DType::int64, count, k, given.device);
  order(call, {bests.operand, {}, {}, found.operand, k, lines.descending});
  order(call, {found.operand, {}, chosen.operand, {}, k, false});
  const Storage taken = new_lines(given.type, count, k * group, given.device),
                sources = new_lines(DType::int64, count, k * group, given.device);
  // The bits of the largest integer are a NaN's.
  const std::uint64_t sign = std::uint64_t{1} << (8 * given.element_size - 1);
  const std::uint64_t lowest = is_integer(given.type)    ? sign
                               : given.element_size == 4 ? 0xff800000
                                                         : 0xfff0000000000000;
  run_step(call, taken.operand.size(),
           steps::TakeGroups{{},
                             lines.job(),
                             static_cast<const std::int64_t*>(chosen.operand.data),
                             values_of(taken),
                             static_cast<std::int64_t*>(sources.operand.data),
                             bits,
                             lines.descending ? lowest : sign - 1});
  order(call, {taken.operand, sources.operand, lines.values, lines.indices, k, lines.descending});
}

void sort_by_radix(const Call& call, const Lines& lines) {
  const bool is_direct =
      lines.keep == lines.given.cols() && lines.values.data != nullptr && is_contiguous(lines.values);
  const Ordering sorted = sort_rows(call, lines.given, lines.descending, lines.indices.data != nullptr,
                                    is_direct ? lines.values : Operand{});
  const auto kept = [&](const Storage& all) { return leaf(slice("sort", all.operand, col_axis, 0, lines.keep)); };
  if (lines.values.data != nullptr && !is_direct) assign(lines.values, kept(sorted.keys));
  if (lines.indices.data == nullptr) return;
  if (lines.sources.data == nullptr) return assign(lines.indices, cast(kept(sorted.order), DType::int64));
  run_step(call, lines.indices.size(), steps::WriteIndices{{}, lines.job(), indices_of(sorted.order)});
}

void order(const Call& call, Lines lines) {
  const auto& routines = call.routines<SelectionRoutines>();
  const DType type = lines.given.type;
  const std::int64_t count = lines.given.rows(), length = lines.given.cols();
  const std::int64_t part_length = lines.keep < length ? routines.part_length(call, type, lines.job()) : 0;
  const bool is_short = part_length == 0 && routines.sorts_whole(call, type, lines.job());
  const bool by_groups = part_length == 0 && !is_short && lines.keep * 128 <= length;

  // The network takes lines that run along either axis, and writes values the same way. All else needs them in rows.
  const LineArray from = lines_of(lines.given), to = lines_of(lines.values);
  const bool is_across =
      is_short && from.stride != 1 && from.line_stride == 1 && (to.data == nullptr || to.line_stride == 1);
  Storage copy;
  if (!is_across && (from.stride != 1 || (!is_short && part_length == 0 && !by_groups && !is_contiguous(lines.given))))
    lines.given = (copy = scratch_copy(lines.given)).operand;
  if (is_short && !is_across && to.data != nullptr && to.stride != 1) {
    const Storage rows = new_lines(type, count, lines.keep, call.device());
    const Operand values = std::exchange(lines.values, rows.operand);
    order(call, lines);
    return assign(values, leaf(rows.operand));
  }

  if (is_short) return routines.sort(call, type, lines.job());
  if (part_length == 0) return by_groups ? select_by_groups(call, lines) : sort_by_radix(call, lines);
  const std::int64_t parts = length / part_length;
  if (parts == 1 && routines.orders_selection(lines.job()))
    return routines.select(call, type, lines.job(), part_length);
  // Parts keep their order, so ties still go to the lower index.
  const Storage values = new_lines(type, count, parts * lines.keep, call.device());
  const Storage sources = new_lines(DType::int64, count, parts * lines.keep, call.device());
  routines.select(
      call, type,
      Lines{lines.given, lines.sources, values.operand, sources.operand, lines.keep, lines.descending}.job(),
      part_length);
  order(call, {values.operand, sources.operand, lines.values, lines.indices, lines.keep, lines.descending});
}

/// The rows of all items as one matrix, if their strides allow it.
std::optional<Operand> all_rows(Operand a) {
  if (a.rows() == 1) a.strides[row_axis] = a.item_stride();
  if (a.count() > 1 && a.item_stride() != a.rows() * a.row_stride()) return {};
  a.shape[row_axis] *= std::exchange(a.shape[item_axis], 1);
  return with_rank(a, 2);
}

}  // namespace

ValuesAndIndices order_lines(const Operand& a, const OrderRequest& request) {
  const char* const operation = request.operation;
  if (!is_computable(a.type) || is_complex(a.type))
    fail<ArgumentError>("{}: {} has no order", operation, name_of(a.type));
  if (request.per == Per::item || (a.rank == 1 && request.per != Per::row))
    fail<ArgumentError>("{}: orders a vector, or each row or column of a matrix or a batch", operation);
  const auto turned = [&](const Operand& x) { return request.per == Per::col ? transposed(x) : x; };
  const std::int64_t length = turned(a).cols(), keep = request.keep.value_or(length);
  if (keep < 0 || keep > length)
    fail<ArgumentError>("{}: k is {}, but a line has {} elements", operation, keep, length);

  const auto result = [&](bool wanted, DType type) {
    return wanted ? allocate(turned(describe(type, a.rank, a.count(), turned(a).rows(), keep)), a.device) : Storage{};
  };
  ValuesAndIndices found{result(request.wants_values, a.type), result(request.wants_indices, DType::int64)};
  if (a.empty() || keep == 0) return found;
  const Call call(operation, a.device, a.bytes() + found.values.operand.bytes() + found.indices.operand.bytes());

  // An array that the routines cannot take as it is passes through a copy.
  const DType type = a.type == DType::boolean ? DType::int32 : computing_type(a.type);
  Storage copies[3];
  const auto lines = [&](const Operand& x, DType wanted, Storage& copy) {
    if (x.data == nullptr) return Operand{};
    if (const auto rows = all_rows(turned(x)); rows && x.type == wanted) return *rows;
    copy = allocate_scratch(describe(wanted, x.rank, x.count(), turned(x).rows(), turned(x).cols()), x.device);
    return reshaped(copy.operand, 2, 1, x.count() * turned(x).rows(), turned(x).cols());
  };
  const Lines job{lines(a, type, copies[0]),
                  {},
                  lines(found.values.operand, type, copies[1]),
                  lines(found.indices.operand, DType::int64, copies[2]),
                  keep,
                  request.order == Order::descending};
  if (copies[0].operand.data != nullptr) assign(copies[0].operand, cast(leaf(turned(a)), type));
  order(call, job);
  if (copies[1].operand.data != nullptr) assign(turned(found.values.operand), cast(leaf(copies[1].operand), a.type));
  if (copies[2].operand.data != nullptr) assign(turned(found.indices.operand), leaf(copies[2].operand));
  return found;
}

}  // namespace gable::detail
