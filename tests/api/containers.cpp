#include "common.hpp"

namespace user {

template <class X>
concept Lends = requires(X&& x) { std::forward<X>(x).view(); };
template <class X>
concept Updates = requires(X&& x) { std::forward<X>(x) += 1; };

static_assert(Lends<Mat&> && !Lends<Mat> && Lends<gb::MatrixView<double>>);
static_assert(Updates<Mat&> && !Updates<Mat> && Updates<gb::MatrixView<double>>);
static_assert(std::is_assignable_v<Vec&, double> && !std::is_assignable_v<Vec, double>);
static_assert(std::is_assignable_v<Mat&, gb::Expr<double>> && !std::is_assignable_v<Mat, gb::Expr<double>>);
static_assert(std::is_nothrow_move_constructible_v<Mat> && !std::is_copy_constructible_v<Mat>);
static_assert(!std::is_assignable_v<gb::MatrixView<double>&, gb::MatrixView<double>>);
static_assert(Vec::rank == 1 && Mat::rank == 2 && Many::rank == 3);
static_assert(same<gb::VectorView<const float>::element_type, const float> && same<Mat::value_type, double>);

TEST(Api, Factories) {
  EXPECT(Vec::uninitialized(3).size() == 3 && Vec::try_uninitialized(3, cpu)->device() == cpu && Vec().empty());
  EXPECT_HOLDS(Vec::zeros(2), 0, 0);
  EXPECT_HOLDS(Vec::full(2, 7), 7, 7);
  EXPECT_HOLDS(Vec::from(std::vector{1.0, 2.0}, cpu), 1, 2);

  EXPECT(Mat::uninitialized(2, 3).cols() == 3 && Mat::try_uninitialized(2, 3)->rows() == 2);
  EXPECT_HOLDS(Mat::zeros(1, 2), 0, 0);
  EXPECT_HOLDS(Mat::full(1, 2, 7), 7, 7);
  EXPECT_HOLDS(Mat::identity(2), 1, 0, 0, 1);
  EXPECT_HOLDS(Mat::from(1, 2, {3, 4}), 3, 4);
  EXPECT_THROW(Mat::from_rows({{1, 2}, {3}}), gb::ShapeError);

  EXPECT(Many::uninitialized(4, 2, 3).count() == 4 && Many::try_uninitialized(4, 2, 3)->size() == 24);
  EXPECT_HOLDS(Many::zeros(2, 1, 1), 0, 0);
  EXPECT_HOLDS(Many::full(2, 1, 1, 7), 7, 7);
  EXPECT_HOLDS(Many::identity(2, 1), 1, 1);

  EXPECT_HOLDS(gb::zeros_like(one_two()), 0, 0);
  EXPECT_HOLDS(gb::Vector<float>::zeros_like(one_two()), 0, 0);
  EXPECT(Vec::zeros_like(one_two(), cpu).device() == cpu);
}

TEST(Api, Owners) {
  auto a = counting(), twin = a.clone();
  Mat b = a.t(), c;
  EXPECT_HOLDS(b, 1, 3, 2, 4);
  EXPECT_ALIKE(gb::transpose(a), b);
  a = 0;
  c = twin.view();
  a.copy_from(c.to(cpu));
  EXPECT(a.to_vector() == std::vector<double>{1, 2, 3, 4} && printed(a).find('4') != std::string::npos);
  swap(a, b);
  b.swap(c);
  c = std::move(a);
  const Mat moved(std::move(c));
  EXPECT_HOLDS(moved, 1, 3, 2, 4);

  b.resize(1, 3);
  EXPECT_HOLDS(b, 1, 2, 0);
  auto v = one_two();
  v.resize(3, gb::Resize::zeros);
  EXPECT_HOLDS(v, 0, 0, 0);
  auto many = two_items();
  many.resize(2, 1, 1, gb::Resize::keep);
  EXPECT_HOLDS(many, 1, 5);
  many.resize(3, 4, 5, gb::Resize::uninitialized);
  EXPECT(many.rows() == 4 && many.cols() == 5 && many.item_stride() == 20 && many.row_stride() == 5 &&
         many.col_stride() == 1 && v.stride() == 1 && v.is_contiguous());
}

// Each takes an owner, a const owner or a view.

template <class V>
void expect_parts_of_a_vector(V& v) {
  EXPECT(v.size() == 2 && v.stride() == 1 && v(0) == 1 && v[1] == 2 && v.data() == v.view().data());
  EXPECT(v.as_row().cols() == 2 && v.as_column().rows() == 2 && v.flat().size() == 2);
  EXPECT(v.reshaped(2, 1).rows() == 2 && v.reshaped(2, 1, 1).count() == 2);
  EXPECT_HOLDS(v.segment(1, 1), 2);
  EXPECT_HOLDS(v.reversed(), 2, 1);
}

template <class M>
void expect_parts_of_a_matrix(M& a) {
  EXPECT(a.rows() == 2 && a.cols() == 2 && a.row_stride() == 2 && a.col_stride() == 1 && a.view()(1, 0) == a(1, 0));
  EXPECT(a.reshaped(4, 1).rows() == 4 && a.reshaped(2, 1, 2).count() == 2 && a.flat().size() == 4);
  EXPECT_HOLDS(a.row(1), 3, 4);
  EXPECT_HOLDS(a.col(1), 2, 4);
  EXPECT_HOLDS(a.diagonal(), 1, 4);
  EXPECT_HOLDS(a.block(0, 1, 2, 1), 2, 4);
  EXPECT_HOLDS(a.t(), 1, 3, 2, 4);
  EXPECT_HOLDS(a.adjoint(), 1, 3, 2, 4);
}

template <class B>
void expect_parts_of_a_batch(B& b) {
  EXPECT(b.count() == 2 && b.rows() == 2 && b.cols() == 2 && b(1, 0, 1) == 6 && b.view().flat().size() == 8);
  EXPECT(b.item_stride() == 4 && b.row_stride() == 2 && b.col_stride() == 1);
  EXPECT(b.reshaped(2, 4).cols() == 4 && b.reshaped(4, 1, 2).count() == 4);
  EXPECT_HOLDS(b[1], 5, 6, 7, 8);
  EXPECT_HOLDS(b.row(1), 3, 4, 7, 8);
  EXPECT_HOLDS(b.col(1), 2, 4, 6, 8);
  EXPECT_HOLDS(b.diagonal(), 1, 4, 5, 8);
  EXPECT_HOLDS(b.block(1, 0, 1, 1), 3, 7);
  EXPECT_HOLDS(b.slice(1, 1).t(), 5, 7, 6, 8);
  EXPECT_ALIKE(b.adjoint(), b.t());
}

TEST(Api, Parts) {
  auto v = one_two();
  auto a = counting();
  auto b = two_items();
  const auto v_view = gb::VectorView<double>::wrap(v.data(), 2, 1, v.device());
  const auto a_view = gb::MatrixView<double>::wrap(a.data(), 2, 2, 2, 1, a.device());
  const auto b_view = gb::BatchView<double>::wrap(b.data(), 2, 2, 2, 4, 2, 1, b.device());
  expect_parts_of_a_vector(v), expect_parts_of_a_vector(std::as_const(v)), expect_parts_of_a_vector(v_view);
  expect_parts_of_a_matrix(a), expect_parts_of_a_matrix(std::as_const(a)), expect_parts_of_a_matrix(a_view);
  expect_parts_of_a_batch(b), expect_parts_of_a_batch(std::as_const(b)), expect_parts_of_a_batch(b_view);
  EXPECT(std::as_const(v).flat().size() == 2 && std::as_const(a).reshaped(1, 4).cols() == 4);
  EXPECT_THROW(a.row(2), gb::IndexError);
  EXPECT_THROW(a.t().flat(), gb::ShapeError);
}

template <class View, class Owner>
void expect_writes_through(Owner a) {
  const Owner source = a.clone();
  View view;
  EXPECT(view.empty());
  view.rebind(a);
  view = 0;
  EXPECT(a.flat()(1) == 0);
  view.copy_from(source);
  EXPECT_ALIKE(a, source);
  Owner other = gb::zeros_like(a);
  const View of_other = other;
  static_cast<View>(of_other) = view;
  EXPECT_ALIKE(other, source);
}

TEST(Api, ViewsWriteElements) {
  expect_writes_through<gb::VectorView<double>>(one_two());
  expect_writes_through<gb::MatrixView<double>>(counting());
  expect_writes_through<gb::BatchView<double>>(two_items());
}

TEST(Api, Adjoints) {
  const auto a = ComplexMat::from_rows({{i, 2}});
  const gb::ConjugatedView<Complex, 2> h = a.adjoint();
  using H = decltype(h);
  static_assert(H::rank == 2 && same<H::value_type, Complex> && same<H::element_type, const Complex>);
  EXPECT(h.count() == 1 && h.rows() == 2 && h.cols() == 1 && h.size() == 2 && h.device() == a.device());
  EXPECT(h.to_vector() == Numbers{-i, 2} && h.t().rows() == 1 && !printed(h).empty());
  EXPECT_HOLDS(h.adjoint(), i, 2);
}

struct Tag {
  int id;
  friend auto operator<=>(const Tag&, const Tag&) = default;
};

TEST(Api, Elements) {
  auto v = gb::Vector<int>::from({0, 0});
  static_assert(same<decltype(v(0)), gb::Element<int>> && same<gb::Element<const int>::value_type, int>);
  v(0) = v(1) = 6;
  EXPECT((v(0) += 4) == 10 && (v(0) -= 1) == 9 && (v(0) *= 4) == 36 && (v(0) /= 2) == 18 && (v(0) %= 11) == 7);
  EXPECT((v(0) &= 5) == 5 && (v(0) |= 2) == 7 && (v(0) ^= 1) == 6 && (v(0) <<= 2) == 24 && (v(0) >>= 1) == 12);
  EXPECT(++v(0) == 13 && --v(1) == 5);
  v(0)++;
  v(1)--;
  swap(v(0), v(1));
  EXPECT(gb::Element{v.data()}.value() == 4 && printed(gb::Element(v.data() + 1, v.device())) == "14");
  v(0) = std::as_const(v)(1);
  v(1) = gb::Scalar<int>(3);
  EXPECT_HOLDS(v, 14, 3);
  EXPECT_THROW(v(2), gb::IndexError);

  auto halves = gb::Vector<gb::half>::zeros(1);
  halves(0) = v(1);
  const float widened = halves(0);
  EXPECT(widened == 3);
  auto tags = gb::Vector<Tag>::from({{1}, {2}});
  EXPECT(tags(0) == Tag{1} && tags(0) < Tag{2} && tags(0) != tags(1) && tags(0) < tags(1));
}

TEST(Api, Scalars) {
  const gb::Scalar<double> zero = {}, two(2);
  static_assert(same<decltype(two * 3), gb::Scalar<double>> && same<gb::Scalar<float>::value_type, float>);
  gb::Scalar<double> total = gb::sum(one_two());
  EXPECT(total.device() == gb::default_device() && total > two && zero.value() == 0);
  total += two;
  const double converted = total;
  const float widened = gb::Scalar<gb::half>(1.5F);
  EXPECT(converted == 5 && widened == 1.5F);
  const gb::Scalar<Complex> z(i);
  EXPECT(z == i && z == gb::Scalar<Complex>(i) && printed(z) == "(0,1)");
}

TEST(Api, NumbersOf16Bits) {
  static_assert(sizeof(gb::half) == 2 && sizeof(gb::bfloat16) == 2 && std::numeric_limits<gb::half>::max() == 65504);
  gb::half h;
  h = 1.5;
  (((h += 2.5F) -= 1) *= 2) /= 3;
  EXPECT(h == 2 && h.bits() == 0x4000 && gb::bfloat16(h) == 2 && gb::bfloat16::from_bits(0x3f80) == 1);
}

}  // namespace user
