#include "common.hpp"

namespace user {

using Symmetric = gb::SymmetricPacked<double>;
using Triangular = gb::TriangularPacked<double>;

/// For the lower triangle of `counting()`, in an owner, a const owner or a view.
template <class L>
void expect_packed_members(L& l) {
  static_assert(same<typename L::value_type, double> && same<typename L::element_type, double>);
  EXPECT(l.rows() == 2 && l.cols() == 2 && !l.empty() && l.device() == gb::default_device() && l(1, 0) == 3);
  EXPECT(printed(l) == printed(l.to_dense()));
  EXPECT_HOLDS(l.view(), 1, 0, 3, 4);
  EXPECT_HOLDS(l.t(), 1, 3, 0, 4);
  EXPECT_HOLDS(l.unit_diagonal(), 1, 0, 3, 1);
  EXPECT_HOLDS(l.elements(), 1, 3, 4);
  EXPECT_HOLDS(l.diagonal(), 1, 4);
}

TEST(Api, PackedOwnersAndViews) {
  auto l = Triangular::from_dense(counting());
  const gb::TriangularPackedView<double> view = l, copy = view;
  expect_packed_members(l), expect_packed_members(std::as_const(l)), expect_packed_members(copy);

  Symmetric s(Vec::from({1, 2, 3})), other;
  EXPECT_HOLDS(s.to(cpu).clone(), 1, 2, 2, 3);
  EXPECT_HOLDS(Symmetric::identity(2), 1, 0, 0, 1);
  EXPECT(Symmetric::uninitialized(3, cpu).rows() == 3 && other.empty());
  swap(s, other);
  s.swap(other);
  other = std::move(s);
  Symmetric moved(std::move(other));
  moved.resize(1, gb::Resize::keep);
  EXPECT_HOLDS(moved, 1);

  gb::SymmetricPackedView<const double> wrapped;
  wrapped.rebind(gb::SymmetricPackedView<const double>::wrap(l.elements()));
  EXPECT_HOLDS(wrapped, 1, 3, 3, 4);
}

TEST(Api, PackedProducts) {
  const auto s = Symmetric::from_dense(definite());
  const auto l = Triangular::from_dense(counting());
  const auto one = Mat::identity(2);
  auto y = one_two();
  auto c = counting();
  gb::spmv(1, s, one_two(), 1, y);
  EXPECT_HOLDS(y, 9, 14);
  gb::gemv(1, l, one_two(), 0, y);
  EXPECT_HOLDS(y, 1, 11);
  gb::tpsv(l, y);
  gb::tpmv(l.t(), y);
  EXPECT_HOLDS(y, 7, 8);

  EXPECT_ALIKE(gb::matmul(s, one), s);
  EXPECT_ALIKE(gb::matmul(one, l), l);
  gb::gemm(2, l, one, 0, c);
  gb::trsm(1, l, c);
  EXPECT_HOLDS(c, 2, 0, 0, 2);
  gb::copy(l, c);
  gb::trsm(3, c, l);
  EXPECT_HOLDS(c, 3, 0, 0, 3);
}

TEST(Api, PackedUpdates) {
  auto s = Symmetric::zeros(2);
  gb::spr(1, one_two(), s);
  gb::spr2(1, one_two(), one_two(), s);
  EXPECT_HOLDS(s, 3, 6, 6, 12);
  gb::syrk(1, counting(), 1, s);
  EXPECT_HOLDS(s, 8, 17, 17, 37);
  gb::copy(definite(), s);
  gb::scal(2, s);
  gb::axpy(1, Symmetric::identity(2), s);
  gb::add_to_diagonal(one_two(), s);
  EXPECT_HOLDS(s, 10, 4, 4, 13);
  EXPECT_HOLDS(gb::trace(s), 23);
}

}  // namespace user
