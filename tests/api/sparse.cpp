#include "common.hpp"

namespace user {

using Csr = gb::CsrMatrix<double>;

inline Csr upper_corner() { return Csr::from_triplets(2, 2, {{0, 0, 1}, {0, 1, 2}, {1, 1, 4}}); }

TEST(Api, SparseFactories) {
  constexpr gb::IndexBase one = gb::IndexBase::one;
  const Csr a = upper_corner();
  EXPECT_HOLDS(a, 1, 2, 0, 4);
  EXPECT_ALIKE(Csr::from_coo(2, 2, {0, 0, 1}, {0, 1, 1}, {1, 2, 4}), a);
  EXPECT_ALIKE(Csr::from_coo(2, 2, {1, 1, 2}, {1, 2, 2}, {1, 2, 4}, one), a);
  EXPECT_ALIKE(Csr::from_csr(2, 2, {0, 2, 3}, {0, 1, 1}, {1, 2, 4}, cpu), a);
  EXPECT_ALIKE(Csr::from_csr(2, 2, {1, 3, 4}, {1, 2, 2}, {1, 2, 4}, one, cpu), a);
  EXPECT_ALIKE(Csr::from_csc(2, 2, {0, 1, 3}, {0, 0, 1}, {1, 2, 4}, {.device = cpu}), a);
  EXPECT_ALIKE(Csr::from_csc(2, 2, {1, 2, 4}, {1, 1, 2}, {1, 2, 4}, one, {.device = cpu}), a);
  EXPECT(Csr::from_dense(a.to_dense(gb::Layout::col_major)).entries() == 3);
  EXPECT_HOLDS(Csr::zeros(1, 2), 0, 0);
  EXPECT_HOLDS(Csr::identity(2), 1, 0, 0, 1);
  EXPECT(Csr().rows() == 0 && gb::poisson<double>(2, cpu).entries() == 32);

  gb::CompressedArrays<double, int> rows = a.to_csr<int>(gb::IndexBase::zero), cols = a.to_csc<int>(one);
  EXPECT_ALIKE(Csr::wrap(2, 2, 3, rows.offsets.data(), rows.indices.data(), rows.values.data()), a);
  EXPECT_ALIKE(Csr::wrap(2, 2, 3, cols.offsets.data(), cols.indices.data(), cols.values.data(), one), a.t());
  const gb::CoordinateArrays<double, int64_t> entries = a.to_coo();
  EXPECT_ALIKE(Csr::from_coo(2, 2, entries.rows, entries.cols, entries.values), a);
  const gb::Triplet<double> last = a.to_triplets().back();
  EXPECT(last == gb::Triplet<double>{.row = 1, .col = 1, .value = 4} && last.row == last.col && last.value == 4);
}

TEST(Api, SparseMembers) {
  Csr a = upper_corner();
  const gb::SparseView<double> view = a;
  static_assert(same<Csr::value_type, gb::SparseView<double>::value_type>);
  EXPECT(a.rows() == 2 && a.cols() == 2 && a.index_bits() == 32 && a.to(cpu).device() == cpu);
  EXPECT(view.rows() == 2 && view.cols() == 2 && view.entries() == 3 && view.device() == a.device());
  EXPECT_HOLDS(a.offsets(), 0, 2, 3);
  EXPECT_HOLDS(a.col_indices<std::int32_t>(), 0, 1, 1);
  EXPECT_HOLDS(a.diagonal(), 1, 4);
  EXPECT_HOLDS(a.view().diagonal(), 1, 4);
  EXPECT_ALIKE(a.adjoint(), view.t());
  EXPECT_HOLDS(view.adjoint().to_dense(), 1, 0, 2, 4);
  EXPECT_HOLDS(a.with_values(Vec::from({5, 6, 7})), 5, 6, 0, 7);
  EXPECT_HOLDS(gb::gather_rows(a, {1, -1}), 0, 4, 0, 0);

  const Csr twin = a.clone();
  a.values() += 1;
  a.scale_rows(one_two());
  a.scale_cols(one_two());
  gb::scal(-1, a);
  EXPECT_HOLDS(a, -2, -6, 0, -20);
  EXPECT_HOLDS(twin.values(), 1, 2, 4);
}

TEST(Api, SparseAlgebra) {
  const Csr a = upper_corner();
  auto y = one_two();
  auto c = counting();
  gb::gemv(1, a, one_two(), 1, y);
  EXPECT_HOLDS(y, 6, 10);
  gb::gemm(1, a, counting(), 0, c);
  EXPECT_HOLDS(c, 7, 10, 12, 16);
  EXPECT_ALIKE(gb::matmul(a, counting()), c);
  EXPECT_HOLDS(gb::matmul(counting(), a), 1, 10, 3, 22);
  EXPECT_HOLDS(gb::matmul(a, a), 1, 10, 0, 16);
  gb::axpy(-1, a, c);
  EXPECT_HOLDS(c, 6, 8, 12, 12);
  EXPECT_HOLDS(gb::add(2, a, 1, gb::transpose_pattern(a)), 3, 4, 1, 9);
  EXPECT_HOLDS(a - gb::transpose(a), 0, 2, -2, 0);
  EXPECT(gb::is_symmetric(a + a.t()) && !gb::is_hermitian(a));
}

TEST(Api, SparseRefillsAndTriangles) {
  const Csr a = upper_corner();
  Csr c = a.clone();
  gb::matmul(a, a, c);
  EXPECT_HOLDS(c, 1, 10, 0, 16);
  const gb::SparseTriangularView<double> top = gb::upper(a);
  EXPECT(top.operand.matrix.rows() == 2);
  EXPECT_HOLDS(gb::solve(top, Vec::from({5, 8})), 1, 2);
  EXPECT_HOLDS(gb::solve(gb::lower(a.t(), gb::Diagonal::unit), one_two()), 1, 0);
}

TEST(Api, OperatorsAndPreconditioners) {
  const auto a = Csr::from_dense(definite());
  const auto b = Vec::from({8, 12});
  auto x = Vec::zeros(2);
  const gb::LinearOperator<double> product = gb::linear_operator(a);
  static_assert(same<gb::LinearOperator<double>::value_type, double>);
  EXPECT(product.rows() == 2 && product.cols() == 2 && product.device() == a.device());
  gb::linear_operator<double>(2, [](auto in, auto out) { out = 2 * in; }).apply(b, x);
  EXPECT_HOLDS(x, 16, 24);

  gb::Multigrid<double> m = gb::multigrid(a, gb::MultigridOptions{.block_size = 1, .near_null_space = b});
  m.update(a);
  const gb::MultigridLevel finest = m.levels()[0];
  EXPECT(finest.rows == 2 && finest.entries == 4 && m.bytes() > 0);
  std::ostringstream levels;
  levels << m;
  EXPECT(levels.str().find("multigrid") != std::string::npos);
  gb::IncompleteFactors<double> p = gb::incomplete_lu(a);
  p.update(a);
  EXPECT(p.shift() == 0);
  EXPECT_ALIKE(p.factors(), gb::incomplete_cholesky(a).factors());

  using M = gb::Preconditioner;
  for (const M& each : {M(m), M::multigrid(), M::incomplete_lu(), M::incomplete_cholesky()}) {
    x = 0;
    EXPECT(gb::minres(a, b, x, {.tolerance = 1e-14, .preconditioner = each}).converged);
    EXPECT_HOLDS(x, 1, 2);
  }
}

TEST(Api, SparseEditing) {
  const gb::Assembly plan(2, 2, {0, 0, 1, 1}, {0, 1, 1, 1}, gb::IndexBase::zero);
  Csr a = plan.assemble(Vec::zeros(4));
  plan.assemble(counting(), a);
  EXPECT_HOLDS(a, 1, 2, 0, 7);
  EXPECT_HOLDS(gb::sum(a, gb::Per::col), 1, 9);
  EXPECT_HOLDS(gb::submatrix(a, {1, 0}, {1}), 7, 2);
  EXPECT_HOLDS(gb::pruned(a, 1), 0, 2, 0, 7);
  EXPECT_HOLDS(gb::kron(Csr::identity(1), a), 1, 2, 0, 7);
  EXPECT_HOLDS(gb::sampled_matmul(a, counting(), counting()), 7, 10, 0, 22);
  auto b = one_two();
  gb::constrain(a, {1}, 3, b);
  EXPECT_HOLDS(b, -5, 3);
}

TEST(Api, SparseSolvers) {
  const auto a = Csr::from_dense(definite());
  auto b = Vec::from({8, 12});
  gb::SparseCholesky<double> c = gb::cholesky(a);
  const gb::SparseLu<double> f = gb::lu(a);
  c.refactor(a);
  EXPECT(c.entries() > 0 && c.determinant_sign().value() == 1);
  EXPECT_ALIKE(c.log_determinant(), f.log_determinant());
  EXPECT_HOLDS(f.solve(b), 1, 2);
  EXPECT_HOLDS(gb::solve(a, b), 1, 2);
  EXPECT_HOLDS(gb::least_squares(a, b, gb::LeastSquaresOptions{.tolerance = 1e-14, .max_iterations = 9}), 1, 2);
  c.solve_in_place(b);
  EXPECT_HOLDS(b, 1, 2);

  const auto steps = Csr::from_triplets(3, 3, {{0, 0, 1}, {1, 1, 2}, {2, 2, 4}}), mass = Csr::identity(3);
  EXPECT_HOLDS(gb::eigsh(steps, 2, gb::EigshOptions{.which = gb::Which::smallest, .mass = &mass}).values(), 1, 2);
  EXPECT_HOLDS(
      gb::eigsh(steps, 1, {.which = gb::Which::nearest, .shift = 1.9, .mass = nullptr, .tolerance = 0}).values(), 2);
  EXPECT_HOLDS(gb::eigsh(steps, 1, {.which = gb::Which::largest, .max_iterations = 9}).values(), 4);
  const auto product = [&](auto x, auto y) { gb::gemv(1, steps, x, 0, y); };
  const gb::SvdsOptions options{.tolerance = 1e-9, .max_iterations = 9};
  EXPECT_HOLDS(gb::svds(gb::linear_operator<double>(3, 3, product, product), 2, options).s(), 4, 2);
}

TEST(Api, DefaultsOfSolveOptions) {
  const gb::SolveOptions options;
  static_assert(same<decltype(options.preconditioner), gb::Preconditioner>);
  EXPECT(!options.tolerance && !options.max_iterations && !options.check_every);
  EXPECT(options.restart == 30 && options.check_symmetry);
}

TEST(Api, DefaultsOfOtherSolversOptions) {
  const gb::MultigridOptions multigrid;
  static_assert(same<decltype(multigrid.near_null_space), gb::MultigridOptions::Columns>);
  const gb::LeastSquaresOptions fit;
  EXPECT(multigrid.block_size == 1 && !fit.tolerance && !fit.max_iterations);
  const gb::EigshOptions eigsh;
  static_assert(same<decltype(eigsh.mass), gb::EigshOptions::Mass>);
  EXPECT(!eigsh.which && !eigsh.shift && !eigsh.tolerance && eigsh.max_iterations == 2000);
  const gb::SvdsOptions svds;
  EXPECT(!svds.tolerance && svds.max_iterations == 2000);
}

TEST(Api, IterativeSolvers) {
  const auto a = definite();
  const auto sparse = Csr::from_dense(a);
  const auto b = Vec::from({8, 12});
  auto x = Vec::zeros(2);
  const auto expect_solved = [&](const gb::SolveReport& report) {
    EXPECT(report.converged && report.reason == gb::StopReason::converged && report.iterations > 0);
    EXPECT(report.residual <= 1e-8);
    EXPECT_HOLDS(x, 1, 2);
    x = 0;
  };
  const auto product = [&](gb::VectorView<const double> in, gb::VectorView<double> out) { gb::gemv(1, a, in, 0, out); };
  const auto copy = [](gb::VectorView<const double> r, gb::VectorView<double> z) { z.copy_from(r); };
  expect_solved(gb::cg(sparse, b, x, {.tolerance = 1e-10, .preconditioner = gb::Preconditioner::jacobi()}));
  expect_solved(gb::cg(product, b, x, {.preconditioner = gb::Preconditioner::custom<double>(copy)}));
  expect_solved(gb::bicgstab(a, b, x, {.preconditioner = gb::Preconditioner::block_jacobi(2)}));
  expect_solved(gb::gmres(a, b, x, {.max_iterations = 9, .preconditioner = gb::Preconditioner(), .restart = 5}));

  gb::SolveProgress seen{};
  gb::SolveOptions options{.preconditioner = gb::Preconditioner::none(), .check_every = 1, .check_symmetry = false};
  options.callback = gb::SolveCallback();
  options.callback = [&](const gb::SolveProgress& progress) { return (seen = progress).iterations < 1; };
  EXPECT(gb::cg(sparse, b, x, options).reason == gb::StopReason::cancelled && seen.residual > 0);

  using enum gb::StopReason;
  std::string names;
  for (const auto reason : {converged, max_iterations, stagnated, breakdown, not_finite, cancelled}) {
    (names += gb::to_string(reason)) += ' ';
  }
  EXPECT(names == "converged max_iterations stagnated breakdown not_finite cancelled ");
}

}  // namespace user
