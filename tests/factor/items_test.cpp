// Each decomposition of a batch of hard items, at sizes on both sides of each kernel's edge.
#include "hard_items.hpp"

namespace gable::test {
namespace {

using detail::RealOf;

/// From each value of an item to the next.
Batch<double> steps_of(const Batch<Exact>& values) {
  return real(values.block(0, 1, 1, values.cols() - 1) - values.block(0, 0, 1, values.cols() - 1));
}

template <class T>
void check_eigh(T, ItemShape shape, Arrangement how) {
  const HardItems items(shape.type, shape.rows, shape.rows, true);
  const detail::Storage stored = items.on_device(how);
  BatchView<T> a(stored.operand);
  a = where(row_index(a) < col_index(a), T(NAN), a);
  const BatchEigh<T> found = eigh(a);
  const Batch<Exact> values = items.unscaled(found.values()), v = exact(found.vectors()), scaled = v * values;
  EXPECT_TRUE(items.are_orthonormal(v));
  EXPECT_TRUE(items.reproduced_by(matmul(scaled, v.adjoint())));
  EXPECT_TRUE(all(steps_of(values) >= 0));
  EXPECT_TRUE(items.agree(items.unscaled(eigvalsh(a)), values, one_norms(items.a)));
}

template <class T>
void check_svd(const HardItems& items, const BatchView<T>& a, Basis basis) {
  const int64_t k = std::min(a.rows(), a.cols());
  const BatchSvd<T> found = svd(a, basis);
  const Batch<Exact> values = items.unscaled(found.s()), u = exact(found.u()), v = exact(found.v());
  EXPECT_EQ(u.cols(), basis == Basis::thin ? k : a.rows());
  EXPECT_EQ(v.cols(), basis == Basis::thin ? k : a.cols());
  EXPECT_TRUE(items.are_orthonormal(u));
  EXPECT_TRUE(items.are_orthonormal(v));
  const Batch<Exact> scaled = u.block(0, 0, u.rows(), k) * values;
  EXPECT_TRUE(items.reproduced_by(matmul(scaled, v.block(0, 0, v.rows(), k).adjoint())));
  EXPECT_TRUE(all(steps_of(values) <= 0) && all(found.s() >= 0));
  if (basis == Basis::complete) return;
  EXPECT_TRUE(items.agree(items.unscaled(svdvals(a)), values, one_norms(items.a) + one_norms(items.a.t().clone())));
  // Rounding must stay below the cutoff of `solve`, for the items of all ones and with two equal columns.
  const double cutoff = std::numeric_limits<RealOf<T>>::epsilon() * std::max(4.0, std::sqrt(k) / 2);
  EXPECT_TRUE(k < 2 || found.s()(6, 1) <= cutoff * found.s()(6, 0)) << found.s()(6, 1) / found.s()(6, 0) / cutoff;
  EXPECT_TRUE(k < 4 || a.rows() < a.cols() || found.s()(13, k - 2) <= cutoff * found.s()(13, 0));
}

template <class T>
void check_qr(const HardItems& items, const BatchView<T>& a, Basis basis) {
  const BatchQr<T> found = qr(a, basis);
  const Batch<Exact> q = exact(found.q()), r = items.unscaled(found.r());
  EXPECT_EQ(q.cols(), basis == Basis::thin ? std::min(a.rows(), a.cols()) : a.rows());
  EXPECT_TRUE(items.are_orthonormal(q));
  EXPECT_TRUE(items.reproduced_by(matmul(q, r)));
  EXPECT_TRUE(all(row_index(r) <= col_index(r) || abs(r) == 0));
  EXPECT_EQ(found.status()[0].value(), 0);
  EXPECT_EQ(found.status()[5].value(), 1);
  if (basis == Basis::complete) return;
  // R is what its product with its own adjoint makes it, but for the signs of its rows.
  const Batch<Exact> alone = items.unscaled(qr_r(a));
  const Batch<Exact> gram = matmul(items.a.adjoint(), items.a);
  EXPECT_TRUE(items.agree(matmul(alone.adjoint(), alone), gram, one_norms(gram)));
}

#define ON_HARD_ITEMS(check, basis)                                    \
  []<class T>(T, ItemShape shape, Arrangement how) {                   \
    const HardItems items(shape.type, shape.rows, shape.cols);         \
    check(items, BatchView<T>(items.on_device(how).operand), (basis)); \
  }
const auto on_hard_eigenproblems = [](auto zero, ItemShape shape, Arrangement how) { check_eigh(zero, shape, how); };

TEST(Items, EighOfSmallOnes) {
  for_each_shape({{f32, 3}, {f64, 5}, {c64, 6}},
                 {{f32, 1}, {f32, 2}, {f32, 4}, {f32, 8}, {f32, 10}, {f64, 7}, {c128, 2}, {c128, 5}},
                 on_hard_eigenproblems);
}

TEST(Items, EighOfLargerOnes) {
  for_each_shape(
      {{f32, 11}, {c128, 6}, {f64, 37}, {f32, 66}},
      {{f64, 8}, {f32, 13}, {c64, 16}, {f32, 17}, {f32, 32}, {f32, 33}, {f32, 64}, {c64, 129}, {f32, 256}, {f64, 257}},
      on_hard_eigenproblems);
}

TEST(Items, SvdOfSmallOnes) {
  const Tuning as_if_many("factor.few_items", 0);
  for_each_shape(
      {{f32, 3, 3}, {f64, 7, 5}, {c64, 2, 5}},
      {{f32, 1, 1}, {f32, 2, 2}, {f32, 8, 8}, {f32, 9, 9}, {f32, 16, 3}, {f64, 6, 6}, {c128, 4, 4}, {f64, 1, 9}},
      ON_HARD_ITEMS(check_svd, Basis::thin));
}

TEST(Items, SvdOfThoseThatSomeLanesHold) {
  for (const int few_items : {0, 1000}) {
    const Tuning tuned("factor.few_items", few_items);
    for_each_shape({{few_items == 0 ? f32 : c64, 12, 10}},
                   {{f32, 5, 5}, {c128, 8, 8}, {f64, 12, 12}, {f32, 16, 16}, {f32, 70, 9}, {f64, 3, 200}},
                   ON_HARD_ITEMS(check_svd, Basis::thin));
  }
  const Tuning lane_for_each_row("factor.few_items", 1000);
  for_each_shape({{f64, 16, 5}}, {{c64, 7, 16}}, ON_HARD_ITEMS(check_svd, Basis::complete));
}

TEST(Items, SvdOfLargerOnes) {
  for_each_shape({{f32, 19, 17}, {c128, 9, 9}, {f64, 35, 43}, {f32, 70, 17}, {f32, 300, 1}},
                 {{f32, 32, 32},
                  {f32, 33, 33},
                  {c64, 17, 32},
                  {f32, 64, 64},
                  {f32, 128, 128},
                  {f64, 190, 130},
                  {f32, 3000, 20},
                  {f32, 257, 257}},
                 ON_HARD_ITEMS(check_svd, Basis::thin));
}

TEST(Items, QrOfThinOnes) {
  for_each_shape({{f32, 3, 3}, {f64, 21, 5}, {c64, 2, 5}},
                 {{f32, 1, 1}, {f32, 8, 8}, {f32, 32, 8}, {f32, 12, 12}, {f32, 500, 3}, {c128, 6, 6}},
                 ON_HARD_ITEMS(check_qr, Basis::thin));
}

TEST(Items, QrOfLargerOnes) {
  for_each_shape({{f32, 13, 13}, {c128, 70, 37}, {f64, 18, 41}},
                 {{f32, 32, 32},
                  {f32, 33, 33},
                  {f32, 128, 128},
                  {c64, 129, 129},
                  {f32, 1025, 14},
                  {f64, 600, 300},
                  {f64, 5000, 9}},
                 ON_HARD_ITEMS(check_qr, Basis::thin));
}

TEST(Items, BasesComeCompleteOnRequest) {
  for_each_shape({{f32, 5, 2}, {c64, 11, 19}}, {{f64, 90, 7}}, ON_HARD_ITEMS(check_svd, Basis::complete));
  for_each_shape({{f32, 5, 2}, {c64, 19, 11}}, {{f64, 7, 90}}, ON_HARD_ITEMS(check_qr, Basis::complete));
}

TEST(Items, TallOnesAreCutIntoParts) {
  const Tuning short_parts{{"items.part_rows", 32}, {"items.jacobi_cols", 0}};
  for_each_shape({{f32, 150, 13}}, {}, ON_HARD_ITEMS(check_qr, Basis::thin));
  for_each_shape({{f32, 150, 13}}, {}, ON_HARD_ITEMS(check_svd, Basis::thin));
  for_each_shape({}, {{f64, 70, 3}}, ON_HARD_ITEMS(check_svd, Basis::complete));
}

TEST(Items, TheLargestOrder) {
  for_each_shape({}, {{f32, 512}}, on_hard_eigenproblems);
  for_each_shape({}, {{f32, 512, 512}}, ON_HARD_ITEMS(check_svd, Basis::thin));
  for_each_shape({}, {{f32, 512, 512}}, ON_HARD_ITEMS(check_qr, Basis::thin));
}

// A card that can run a crew of blocks does so, and any other works in global memory.
TEST(Items, SpectraThatSharedMemoryDoesNotHold) {
  const Tuning little{{"items.shared_bytes", 8192}};
  for_each_shape({{f32, 41}}, {{c64, 35}}, on_hard_eigenproblems);
  for_each_shape({{f32, 45, 38}}, {{c64, 35, 35}}, ON_HARD_ITEMS(check_svd, Basis::thin));
}

template <class T>
void check_square_factors(T, ItemShape shape, Arrangement how) {
  const int64_t n = shape.rows;
  const HardItems items(shape.type, n, n);
  const detail::Storage stored = items.on_device(how);
  const BatchView<T> a(stored.operand);
  const BatchLu<T> factors = try_lu(a);
  const Batch<Exact> product = matmul(exact(factors.l()), items.unscaled(factors.u()));
  const Matrix<int64_t> order = factors.permutation().to(Device::cpu());
  auto restored = zeros_like(product);
  for (int64_t k = 0; k < a.count(); ++k) scatter_add_rows(product[k], order.row(k), restored[k]);
  EXPECT_TRUE(items.reproduced_by(restored));
  EXPECT_EQ(factors.status()[0].value(), 0);
  EXPECT_EQ(factors.status()[6].value(), 2);

  // The items that are singular are said to be, and all others are solved.
  const auto [inverted, status] = try_inverse(a);
  for (const int k : {4, 5, 6, 13}) EXPECT_EQ(status[k].value(), 1) << k;
  for (const int k : {0, 3, 7, 8, 9, 12}) EXPECT_EQ(status[k].value(), 0) << k;
  const auto check_solution = [&](const Batch<T>& found, const Batch<Exact>& b) {
    Batch<Exact> x = exact(found);
    for (int64_t k = 0; k < a.count(); ++k) x[k] *= Exact(items.scales[k].value());
    Batch<Exact> made = matmul(items.a, x);
    for (const int k : {1, 2, 4, 5, 6, 10, 11, 13, 14}) made[k] = b[k], x[k] = Exact(1);
    EXPECT_TRUE(items.agree(made, b, one_norms(items.a) * one_norms(x)));
  };
  check_solution(inverted, Batch<Exact>::identity(a.count(), n, Device::cpu()));
  for (const int64_t cols : {int64_t{1}, n + 3}) {
    const Batch<T> b = cast<T>(Generator(cols).uniform(Batch<RealOf<T>>::zeros(a.count(), n, cols)));
    check_solution(try_solve(a, b).solution, exact(b));
    check_solution(factors.solve(b), exact(b));
  }

  HardItems definite(shape.type, n, n, true);
  definite.a = matmul(definite.a, definite.a.adjoint());
  definite.a *= Exact(1.0 / n / n);
  definite.a.diagonal() += Exact(1);
  definite.a[5](n / 2, n / 2) = Exact(-1);
  const detail::Storage lower_half = definite.on_device(how);
  BatchView<T> g(lower_half.operand);
  g = where(row_index(g) < col_index(g), T(NAN), g);
  const BatchCholesky<T> roots = try_cholesky(g);
  EXPECT_EQ(roots.status()[5].value(), n / 2 + 1);
  EXPECT_EQ(sum(roots.status()), n / 2 + 1);
  const Batch<Exact> l = exact(roots.l());
  Batch<Exact> squares = matmul(definite.unscaled(roots.l()), l.adjoint());
  Batch<Exact> identities = matmul(definite.a, exact(roots.solve(Batch<T>::identity(a.count(), n))));
  for (int64_t k = 0; k < a.count(); ++k) identities[k] *= Exact(definite.scales[k].value());
  squares[5] = definite.a[5];
  identities[5] = Matrix<Exact>::identity(n, Device::cpu());
  EXPECT_TRUE(definite.reproduced_by(squares));
  EXPECT_TRUE(definite.agree(identities, Batch<Exact>::identity(a.count(), n, Device::cpu()), one_norms(definite.a)));
}
const auto on_hard_squares = [](auto zero, ItemShape shape, Arrangement how) {
  check_square_factors(zero, shape, how);
};

// The inverse of doubles of order 116 fills an H100's shared memory.
TEST(Items, LuAndCholeskyAboveTheRegisters) {
  for_each_shape(
      {{f32, 33}, {c128, 36}},
      {{f32, 48}, {f64, 64}, {f32, 65}, {c64, 97}, {f64, 116}, {f32, 128}, {f32, 129}, {f64, 200}, {f32, 512}},
      on_hard_squares);
}

TEST(Items, AThreadSolvesForEachSideOfManyItems) {
  const Tuning as_if_many("items.held_items", 1);
  for_each_shape({{f32, 35}}, {{f32, 17}, {f64, 24}, {c128, 31}, {c64, 45}, {f64, 64}, {f32, 65}, {f32, 128}},
                 on_hard_squares);
}

TEST(Items, LuAndCholeskyThatSharedMemoryDoesNotHold) {
  const Tuning little{{"items.shared_bytes", 8192}};
  for_each_shape({{f32, 70}}, {{f64, 41}}, on_hard_squares);
}

#undef ON_HARD_ITEMS

}  // namespace
}  // namespace gable::test
