#pragma once

#include <gable/indexing.hpp>

#include <complex>

// Matrices from blocks, and sums of them.
namespace gable {

namespace detail {

/// Along the rows a vector is one row. Along the columns, vectors give a vector.
GABLE_API Storage stack(Axis axis, const std::vector<Operand>& parts);
GABLE_API Storage sum_blocks(const Operand& a, std::int64_t rows, std::int64_t cols);

/// An array of T in a braced list, whose rank is from `Least` to `Most`.
template <class T, int Least, int Most>
struct StackPart {
  template <Stored X>
    requires(std::is_same_v<value_t<X>, T> && X::rank >= Least && X::rank <= Most)
  StackPart(const X& x) : operand(operand_of(x)) {}

  friend const Operand& operand_of(const StackPart& part) { return part.operand; }
  Operand operand;
};

template <class Range>
Storage stack_range(Axis axis, const Range& parts) {
  std::vector<Operand> operands;
  operands.reserve(std::size(parts));
  for (const auto& part : parts) operands.push_back(operand_of(part));
  return stack(axis, operands);
}

template <Axis Along, class T>
struct StackOf {
  Matrix<T> operator()(std::initializer_list<StackPart<T, Along == row_axis ? 1 : 2, 2>> parts) const {
    return Matrix<T>(stack_range(Along, parts));
  }
  Vector<T> operator()(std::initializer_list<StackPart<T, 1, 1>> parts) const
    requires(Along == col_axis)
  {
    return Vector<T>(stack_range(Along, parts));
  }
};

/// No type can be deduced from a braced list of owners, so there is an overload for each.
template <Axis Along, class... Types>
struct Stacks : StackOf<Along, Types>... {
  using StackOf<Along, Types>::operator()...;

  template <class Range, Stored Part = typename Range::value_type>
    requires(Part::rank <= 2)
  auto operator()(const Range& parts) const {
    return OwnerOf < value_t<Part>, Along == row_axis ? 2 : Part::rank > (stack_range(Along, parts));
  }
};

template <Axis Along>
using Stack = Stacks<Along, bool, std::int32_t, std::int64_t, half, bfloat16, float, double, std::complex<float>,
                     std::complex<double>>;

}  // namespace detail

/// `vstack({a, b})`: matrices, and vectors as rows, one below the other. It also takes a container of them.
inline constexpr detail::Stack<detail::row_axis> vstack{};
/// `hstack({a, b})`: matrices side by side, or vectors end to end.
inline constexpr detail::Stack<detail::col_axis> hstack{};

/// The sum of the blocks of `rows`×`cols` that tile `a`.
template <detail::MatrixLike A>
Matrix<detail::SumType<A>> sum_blocks(const A& a, std::int64_t rows, std::int64_t cols) {
  return Matrix<detail::SumType<A>>(detail::sum_blocks(operand_of(a), rows, cols));
}

}  // namespace gable
