#pragma once

#include <gable/detail/blas.hpp>
#include <gable/expression.hpp>

// Reading and adding by lists of indices: vectors, or vector expressions, of int32 or int64 on the operands' device.
// An index of -1 gathers zeros and scatters nothing. Any other outside the array throws IndexError: on the CPU before
// anything is written; a GPU treats it as -1, and throws at the stream's next wait.
namespace gable {

namespace detail {

/// What the indices pick. `elements` of a matrix takes two lists, and everything else one.
enum class Picks : std::uint8_t { rows, cols, elements };

struct Selection {
  Picks picks;
  const Operand& indices;
  const Operand* cols = nullptr;
};

GABLE_API Storage gather(const Operand& a, const Selection& selection);
GABLE_API void gather(const Operand& a, const Selection& selection, const Operand& out);
GABLE_API void scatter_add(const Operand& values, const Selection& selection, const Operand& a);
/// `first` and `end` are vectors of indices along the axis that `per` sums over.
GABLE_API Storage sum_ranges(const Operand& a, const Operand& first, const Operand& end, Per per);

GABLE_API void gather_add_rows(const Multiplier& alpha, const Operand& b, const Operand& indices, const Operand& a);
GABLE_API Storage gather_items(const Operand& a, const Operand& indices);
GABLE_API Storage nonzero(const Term& mask);
/// The same for a vector that must have `size` elements.
GABLE_API Storage positions_in(const char* operation, const Term& mask, std::int64_t size);

/// A term that has a shape and a device, and may not be read.
GABLE_API Term shape_only(const char* operation, Operand shape, Device device);

template <class X>
concept Indices = Shaped<X> && Integer<value_t<X>>;

template <class X>
concept Mask = Shaped<X> && std::is_same_v<value_t<X>, bool>;

/// An array as it is, or an expression computed.
template <int Rank, class X>
decltype(auto) in_memory(const X& x) {
  static_assert(Computable<value_t<X>>,
                "gather and scatter take bool, int32_t, int64_t, and real and complex floating-point numbers");
  if constexpr (Stored<X>) {
    static_assert(X::rank == Rank, "this operand has the wrong rank");
    return (x);
  } else {
    return OwnerOf<value_t<X>, Rank>(x);
  }
}

template <class From, class To>
consteval void require_same_elements() {
  static_assert(std::is_same_v<value_t<From>, value_t<To>>,
                "arrays of different element types do not mix: use gable::cast<T>");
}

template <int Rank, class Values, class A>
void scatter_add(const Values& values, const Selection& selection, const A& a) {
  static_assert(stands_for(dtype_of<value_t<Values>>, dtype_of<value_t<A>>),
                "arrays of different element types do not mix: use gable::cast<T>");
  static_assert(!std::is_same_v<value_t<A>, bool>, "masks cannot be added to");
  scatter_add(operand_of(in_memory<Rank>(values)), selection, operand_of(a));
}

}  // namespace detail

/// The vector 0, 1, ..., count - 1, as an expression that takes no memory.
template <detail::Computable T = std::int64_t>
Expr<T> arange(std::int64_t count, Device device = default_device()) {
  const detail::Term shape = detail::shape_only("arange", detail::describe<T>(1, 1, 1, count), device);
  return Expr<T>(detail::cast(detail::flat_index(shape), detail::dtype_of<T>));
}

/// Row k of the result is row `indices[k]` of `a`.
template <detail::Shaped A, detail::Indices I>
Matrix<detail::value_t<A>> gather_rows(const A& a, const I& indices) {
  return Matrix<detail::value_t<A>>(detail::gather(operand_of(detail::in_memory<2>(a)),
                                                   {detail::Picks::rows, operand_of(detail::in_memory<1>(indices))}));
}
template <detail::Shaped A, detail::Indices I, detail::WritableMatrix Out>
void gather_rows(const A& a, const I& indices, Out&& out) {
  detail::require_same_elements<A, Out>();
  detail::gather(operand_of(detail::in_memory<2>(a)), {detail::Picks::rows, operand_of(detail::in_memory<1>(indices))},
                 operand_of(out));
}

/// Column k of the result is column `indices[k]` of `a`.
template <detail::Shaped A, detail::Indices I>
Matrix<detail::value_t<A>> gather_cols(const A& a, const I& indices) {
  return Matrix<detail::value_t<A>>(detail::gather(operand_of(detail::in_memory<2>(a)),
                                                   {detail::Picks::cols, operand_of(detail::in_memory<1>(indices))}));
}
template <detail::Shaped A, detail::Indices I, detail::WritableMatrix Out>
void gather_cols(const A& a, const I& indices, Out&& out) {
  detail::require_same_elements<A, Out>();
  detail::gather(operand_of(detail::in_memory<2>(a)), {detail::Picks::cols, operand_of(detail::in_memory<1>(indices))},
                 operand_of(out));
}

/// Element k of the result is `x[indices[k]]`.
template <detail::Shaped X, detail::Indices I>
Vector<detail::value_t<X>> gather(const X& x, const I& indices) {
  return Vector<detail::value_t<X>>(detail::gather(
      operand_of(detail::in_memory<1>(x)), {detail::Picks::elements, operand_of(detail::in_memory<1>(indices))}));
}
/// Element k of the result is `a(rows[k], cols[k])`.
template <detail::Shaped A, detail::Indices I, detail::Indices J>
Vector<detail::value_t<A>> gather(const A& a, const I& rows, const J& cols) {
  return Vector<detail::value_t<A>>(detail::gather(
      operand_of(detail::in_memory<2>(a)),
      {detail::Picks::elements, operand_of(detail::in_memory<1>(rows)), &operand_of(detail::in_memory<1>(cols))}));
}

/// Item k of the result is item `indices[k]` of `a`.
template <detail::BatchLike A, detail::Indices I>
Batch<detail::value_t<A>> gather_items(const A& a, const I& indices) {
  return Batch<detail::value_t<A>>(detail::gather_items(operand_of(a), operand_of(detail::in_memory<1>(indices))));
}

/// Adds alpha times row `indices[k]` of `b` to row k of `a`, in one pass.
template <detail::MatrixLike B, detail::Indices I, detail::WritableMatrix A>
void gather_add_rows(const detail::MultiplierFor<A>& alpha, const B& b, const I& indices, A&& a) {
  detail::require_field<B, A>();
  detail::gather_add_rows(alpha, operand_of(b), operand_of(detail::in_memory<1>(indices)), operand_of(a));
}

/// The positions, counted row by row, of the elements that are not zero. It waits, to learn how many there are.
template <detail::Shaped A>
Vector<std::int64_t> nonzero(const A& a) {
  return Vector<std::int64_t>(detail::nonzero(detail::term_of(a)));
}

// Selection by a mask, which has an element for each element, row, column or item. These wait too.

template <detail::Shaped X, detail::Mask M>
auto gather(const X& x, const M& mask) {
  const auto& all = detail::in_memory<1>(x);
  return gather(all, Vector<std::int64_t>(detail::positions_in("gather", detail::term_of(mask), all.size())));
}
template <detail::Shaped A, detail::Mask M>
auto gather_rows(const A& a, const M& mask) {
  const auto& all = detail::in_memory<2>(a);
  return gather_rows(all, Vector<std::int64_t>(detail::positions_in("gather_rows", detail::term_of(mask), all.rows())));
}
template <detail::Shaped A, detail::Mask M>
auto gather_cols(const A& a, const M& mask) {
  const auto& all = detail::in_memory<2>(a);
  return gather_cols(all, Vector<std::int64_t>(detail::positions_in("gather_cols", detail::term_of(mask), all.cols())));
}
template <detail::BatchLike A, detail::Mask M>
auto gather_items(const A& a, const M& mask) {
  return gather_items(a, Vector<std::int64_t>(detail::positions_in("gather_items", detail::term_of(mask), a.count())));
}

/// With `Per::row`, element (i, k) of the result is the sum of row i from column `first[k]` up to `end[k]`, which is
/// left out. With `Per::col`, element (k, j) is the like sum of column j. Each range is summed by itself, in the type
/// that `sum` gives; ranges may be empty, and overlap. One that is not within `a` counts as an index outside it.
template <detail::Shaped A, detail::Indices I, detail::Indices J>
auto sum_ranges(const A& a, const I& first, const J& end, Per per) {
  return Matrix<detail::SumType<A>>(detail::sum_ranges(operand_of(detail::in_memory<2>(a)),
                                                       operand_of(detail::in_memory<1>(first)),
                                                       operand_of(detail::in_memory<1>(end)), per));
}

// Indices may repeat. What goes to one place is summed in a fixed order, in double for float, so results repeat.

/// Adds row k of `values` to row `indices[k]` of `a`.
template <detail::Shaped Values, detail::Indices I, detail::WritableMatrix A>
void scatter_add_rows(const Values& values, const I& indices, A&& a) {
  detail::scatter_add<2>(values, {detail::Picks::rows, operand_of(detail::in_memory<1>(indices))}, a);
}
/// Adds column k of `values` to column `indices[k]` of `a`.
template <detail::Shaped Values, detail::Indices I, detail::WritableMatrix A>
void scatter_add_cols(const Values& values, const I& indices, A&& a) {
  detail::scatter_add<2>(values, {detail::Picks::cols, operand_of(detail::in_memory<1>(indices))}, a);
}
/// Adds `values[k]` to `x[indices[k]]`.
template <detail::Shaped Values, detail::Indices I, detail::WritableVector X>
void scatter_add(const Values& values, const I& indices, X&& x) {
  detail::scatter_add<1>(values, {detail::Picks::elements, operand_of(detail::in_memory<1>(indices))}, x);
}
/// Adds `values[k]` to `a(rows[k], cols[k])`.
template <detail::Shaped Values, detail::Indices I, detail::Indices J, detail::WritableMatrix A>
void scatter_add(const Values& values, const I& rows, const J& cols, A&& a) {
  detail::scatter_add<1>(
      values,
      {detail::Picks::elements, operand_of(detail::in_memory<1>(rows)), &operand_of(detail::in_memory<1>(cols))}, a);
}

}  // namespace gable
