#include "hard_items.hpp"

#include <gable/detail/tuning.hpp>

#include <cmath>
#include <numbers>

namespace gable::test {
namespace {

const Device host = Device::cpu();

constexpr const char* kind_names[] = {"random",
                                      "graded",
                                      "one large value",
                                      "one cluster",
                                      "half the rank",
                                      "zero",
                                      "all ones",
                                      "the identity",
                                      "huge",
                                      "tiny",
                                      "graded rows and columns",
                                      "glued Wilkinson",
                                      "two values",
                                      "equal and zero columns",
                                      "one small value"};

/// The product of a few random reflections.
Matrix<Exact> unitary(detail::DType type, int64_t n) {
  auto q = Matrix<Exact>::identity(n, host);
  for (int step = 0; step < 3; ++step) {
    const Batch<Exact> v = normal_items(type, 1, n, 1);
    gemm(-2 / square(norm(v)).value(), matmul(q, v[0]), v[0].adjoint(), 1, q);
  }
  return q;
}

Matrix<Exact> hard_item(detail::DType type, int kind, int64_t m, int64_t n, bool hermitian) {
  const int64_t k = std::min(m, n);
  const double tiny = unit_roundoff(type);
  const auto with_values = [&](const auto& value) {
    const Matrix<Exact> left = unitary(type, m), right = hermitian ? left.clone() : unitary(type, n);
    auto middle = Matrix<Exact>::zeros(m, n, host);
    for (int64_t i = 0; i < k; ++i) middle(i, i) = Exact(value(i));
    return matmul(matmul(left, middle), right.adjoint());
  };
  const auto fading = [&](int64_t i, int64_t count) {
    return std::pow(tiny, static_cast<double>(i) / std::max<int64_t>(count - 1, 1));
  };
  const Batch<Exact> drawn = normal_items(type, 1, m, n);
  Matrix<Exact> a = drawn[0].clone();
  if (kind == 1) a = with_values([&](int64_t i) { return fading(i, k) * (i % 3 == 1 ? -1 : 1); });
  if (kind == 2) a = with_values([&](int64_t i) { return i == 0 ? 1 : tiny; });
  if (kind == 3) a = with_values([&](int64_t i) { return 1 + 3 * tiny * static_cast<double>(i); });
  if (kind == 4) a = with_values([&](int64_t i) { return 2 * i < k ? 1.0 + static_cast<double>(i) : 0; });
  if (kind == 5 || kind == 6 || kind == 7 || kind == 11) a = Exact(kind == 6 ? 1 : 0);
  if (kind == 7) a.diagonal() = Exact(1);
  for (int64_t i = 0; i < m && kind == 10; ++i) a.row(i) *= Exact(fading(i, m));
  for (int64_t j = 0; j < n && kind == 10; ++j) a.col(j) *= Exact(fading(j, n));
  for (int64_t i = 0; i < k && kind == 11; ++i) {
    a(i, i) = Exact(std::abs(static_cast<double>(i % 21) - 10));
    if (i + 1 < k) a(i, i + 1) = a(i + 1, i) = Exact(i % 21 == 20 ? std::sqrt(tiny) : 1);
  }
  if (kind == 12) a = with_values([&](int64_t i) { return i % 2 == 0 ? 1.0 : 2.0; });
  if (kind == 13) a.col(n - 1) = a.col(0), a.col(n / 2) *= Exact(0);
  if (kind == 14) a = with_values([&](int64_t i) { return i + 1 == k ? tiny : 1; });
  if (hermitian) a = Exact(0.5) * (a + a.adjoint());
  return a;
}

/// Orthonormal columns of cosines, whose rows are turned in the complex plane if `type` is complex.
Matrix<Exact> cosines(detail::DType type, int64_t rows, int64_t cols) {
  std::vector<Exact> elements;
  for (int64_t i = 0; i < rows; ++i) {
    const Exact phase = std::polar(std::sqrt(2.0 / rows), detail::is_complex(type) ? 0.7 * i : 0);
    for (int64_t j = 0; j < cols; ++j)
      elements.push_back(phase * std::cos(std::numbers::pi * ((2 * i + 1) * (2 * j + 1) % (8 * rows)) / (4.0 * rows)));
  }
  const auto all = Vector<Exact>::from(elements, host);
  return all.reshaped(rows, cols).clone();
}

detail::Storage items_on_device(detail::DType type, const BatchView<const Exact>& a, Arrangement how) {
  const detail::Term elements = detail::leaf(operand_of(a));
  const detail::Storage typed = detail::evaluate(
      detail::cast(detail::is_complex(type) ? elements : detail::apply(detail::Op::real, elements), type), 3);

  const bool by_cols = how == Arrangement::col_major;
  const int64_t step = how == Arrangement::strided ? 2 : 1,
                margin = how == Arrangement::padded || how == Arrangement::offset ? 1 : 0;
  detail::Storage stored =
      detail::allocate(detail::describe(type, 3, a.count(), a.rows(), step * a.cols() + margin),
                       {.device = default_device(), .layout = by_cols ? Layout::col_major : Layout::row_major});
  detail::Operand& view = stored.operand;
  detail::assign(view, detail::number(type, NAN));
  view = detail::slice("test", view, detail::col_axis, how == Arrangement::offset ? 1 : 0, a.cols());
  view.strides[detail::col_axis] *= step;
  if (how == Arrangement::reversed) view = reversed(reversed(view, detail::row_axis), detail::col_axis);
  detail::transfer("test", view, typed.operand);
  return stored;
}

}  // namespace

double unit_roundoff(detail::DType type) { return detail::real_type(type) == f32 ? 0x1p-24 : 0x1p-53; }

Matrix<Exact> graded_matrix(detail::DType type, int64_t rows, int64_t cols, double condition) {
  const int64_t k = std::min(rows, cols);
  Matrix<Exact> left = cosines(type, rows, k);
  for (int64_t j = 1; j < k; ++j) left.col(j) *= Exact(std::pow(condition, -static_cast<double>(j) / (k - 1)));
  const Matrix<Exact> right = cosines(type, cols, k);
  Matrix<Exact> a = matmul(left, right.adjoint());
  if (detail::real_type(type) == f32) a = cast<Exact>(cast<std::complex<float>>(a));
  return a;
}

detail::Storage typed_on_device(detail::DType type, const Matrix<Exact>& a, Arrangement how) {
  detail::Storage stored = items_on_device(type, a.reshaped(1, a.rows(), a.cols()), how);
  stored.operand.rank = 2;
  return stored;
}

Batch<Exact> normal_items(detail::DType type, int64_t count, int64_t rows, int64_t cols) {
  static Generator random(5);
  auto parts = Batch<double>::zeros(count, rows, cols, host);
  Batch<Exact> a = cast<Exact>(random.normal(parts));
  if (detail::is_complex(type)) a += Exact(0, 1) * cast<Exact>(random.normal(parts));
  return a;
}

Batch<Exact> exact(const detail::Array& x) {
  detail::Storage copy = detail::allocate_copy(operand_of(x), host);
  detail::Operand& items = copy.operand;
  if (items.rank < 3) items = detail::reshaped(items, 3, items.rows(), 1, items.cols());
  return Batch<Exact>(detail::evaluate(detail::cast(detail::leaf(items), c128), 3));
}

Vector<double> one_norms(const Batch<Exact>& a) {
  auto norms = Vector<double>::zeros(a.count(), host);
  for (int64_t k = 0; k < a.count() && !a.empty(); ++k) norms[k] = max(sum(abs(a[k]), Per::col)).value();
  return norms;
}

HardItems::HardItems(detail::DType type, int64_t rows, int64_t cols, bool hermitian)
    : type(type),
      a(Batch<Exact>::zeros(std::size(kind_names), rows, cols, host)),
      scales(Vector<double>::full(a.count(), 1, host)) {
  for (int kind = 0; kind < a.count(); ++kind) a[kind] = hard_item(type, kind, rows, cols, hermitian);
  if (detail::real_type(type) == f32) a = cast<Exact>(cast<std::complex<float>>(a));
  scales[8] = detail::real_type(type) == f32 ? 0x1p110 : 0x1p1000;
  scales[9] = detail::real_type(type) == f32 ? 0x1p-100 : 0x1p-960;
}

detail::Storage HardItems::on_device(Arrangement how) const {
  Batch<Exact> scaled = a.clone();
  for (int64_t k = 0; k < a.count(); ++k) scaled[k] *= Exact(scales[k].value());
  return items_on_device(type, scaled, how);
}

Batch<Exact> HardItems::unscaled(const detail::Array& results) const {
  Batch<Exact> x = exact(results);
  for (int64_t k = 0; k < x.count(); ++k) x[k] *= Exact(1 / scales[k]);
  return x;
}

testing::AssertionResult HardItems::agree(const Batch<Exact>& actual, const Batch<Exact>& expected,
                                          const Vector<double>& sizes) const {
  const Vector<double> errors = one_norms(actual - expected);
  const double unit = static_cast<double>(std::max(a.rows(), a.cols())) * unit_roundoff(type);
  for (int64_t k = 0; k < actual.count(); ++k) {
    const double ratio = errors[k] == 0 ? 0 : errors[k] / (unit * sizes[k]);
    if (!(ratio <= 30))
      return testing::AssertionFailure() << "the ratio is " << ratio << " for item " << k << ", " << kind_names[k];
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult HardItems::reproduced_by(const Batch<Exact>& actual) const {
  return agree(actual, a, one_norms(a));
}

testing::AssertionResult HardItems::are_orthonormal(const Batch<Exact>& q) const {
  return agree(matmul(q.adjoint(), q), Batch<Exact>::identity(q.count(), q.cols(), host),
               Vector<double>::full(q.count(), 1, host));
}

std::ostream& operator<<(std::ostream& out, const ItemShape& shape) {
  return out << shape.rows << "x" << shape.cols << " " << detail::name_of(shape.type);
}

}  // namespace gable::test
