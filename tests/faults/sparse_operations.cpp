#include <complex>

#include "faults/operations.hpp"

namespace gable::test {
namespace {

CsrMatrix<float>& even_rows(Trial& t) { return t.sparse(301, {-21, -20, -19, -1, 0, 1, 19, 20, 21}); }
CsrMatrix<float>& skewed_rows(Trial& t) { return t.sparse(1103, {-400, 0, 7}, 700); }

template <auto Pattern, int Cols>
void sparse_times_dense(Trial& t) {
  const auto& a = Pattern(t);
  const auto b = t.matrix(a.cols(), Cols), c = t.matrix(a.rows(), Cols);
  t.run([&] { gemm(2, a, b, 3, c); });
}

/// A few iterations of `solve(a, b, x, options)`.
template <class Solve>
void iterate(Trial& t, const Preconditioner& preconditioner, Solve solve) {
  const auto& a = t.sparse(67, {-9, -1, 0, 1, 9});
  const auto b = t.vector(67), x = t.vector(67);
  t.run([&] { solve(a, b, x, SolveOptions{.max_iterations = 3, .preconditioner = preconditioner, .restart = 2}); });
}

constexpr auto by_cg = [](const auto&... arguments) { cg(arguments...); };

}  // namespace

Operations sparse_operations() {
  return {
      {"FromCoo",
       [](Trial& t) {
         const auto i = t.indices(9001, 67), j = t.indices(9001, 35);
         const auto x = t.vector(9001);
         t.run([&] { return CsrMatrix<float>::from_coo(67, 35, i, j, x); });
       }},
      {"FromDense",
       [](Trial& t) {
         const auto a = t.matrix(37, 21);
         t.run([&] { return CsrMatrix<float>::from_dense(a); });
       }},
      {"Poisson", [](Trial& t) { t.run([&] { return poisson<float>(4); }); }},
      {"ToCsc",
       [](Trial& t) {
         const auto& a = even_rows(t);
         t.run([&] { return a.to_csc().indices; });
       }},
      {"SparseSum",
       [](Trial& t) {
         const auto &a = t.sparse(67, {-9, 0}), &b = t.sparse(67, {0, 3});
         t.run([&] { return a + b.t(); });
       }},
      {"SparseTimesSparse",
       [](Trial& t) {
         const auto& a = t.sparse(67, {-9, 0, 1});
         t.run([&] { return matmul(a, a); });
       }},
      {"SparseRefill",
       [](Trial& t) {
         const auto& a = t.sparse(67, {-9, 0, 1});
         auto c = matmul(a, a);
         t.run([&] { return matmul(a, a, c), c.clone(); });
       },
       {{"spgemm.least_merged_rows", 0}}},
      {"SparseTriangle",
       [](Trial& t) {
         const auto& a = t.sparse(67, {-9, 0, 1});
         const auto b = t.matrix(67, 2);
         t.run([&] { return solve(lower(a), b); });
       }},
      {"SparseGather",
       [](Trial& t) {
         const auto& a = t.sparse(67, {-9, 0, 1});
         const auto i = t.indices(35, 67);
         t.run([&] { return gather_rows(a, i); });
       }},
      {"ScaleRows",
       [](Trial& t) {
         auto& a = t.sparse(67, {-9, 0, 1});
         const auto x = t.vector(67);
         t.run([&] { a.scale_rows(x); });
       }},
      {"SparseAxpy",
       [](Trial& t) {
         const auto& a = t.sparse(67, {-9, 0, 1});
         const auto c = t.matrix(67, 67);
         t.run([&] { axpy(2, a.t(), c); });
       }},
      {"TransposedCsrmv",
       [](Trial& t) {
         const auto& a = even_rows(t);
         const auto x = t.vector(301);
         t.run([&] { gemv(2, a.t(), x, 3, x); });
       }},
      {"ComplexCsrmv",
       [](Trial& t) {
         const auto& real = even_rows(t);
         const auto a = real.with_values(t.vector<std::complex<float>>(real.entries()));
         const auto x = t.vector<std::complex<float>>(301);
         t.run([&] { return matmul(a.adjoint(), x); });
       }},
      {"StagedRows", sparse_times_dense<even_rows, 8>},
      {"RowsInClusters",
       sparse_times_dense<even_rows, 64>,
       {{"sparse.large_rows", 0}, {"sparse.strip", 40}, {"sparse.merged.percent", 0}}},
      {"MergedRows", sparse_times_dense<even_rows, 64>, {{"sparse.large_rows", 0}, {"sparse.strip", 40}}},
      {"LongRows", sparse_times_dense<skewed_rows, 8>, {{"sparse.scattered_cols", 0}, {"sparse.scattered_percent", 0}}},
      {"RelayedColumns",
       sparse_times_dense<skewed_rows, 1>,
       {{"sparse.scattered_cols", 0},
        {"sparse.relay.least_entries", 0},
        {"sparse.scattered_percent", 0},
        {"sparse.relay.panel", 700},
        {"sparse.relay.hot_kib", 0}}},
      {"Cg", [](Trial& t) { iterate(t, {}, by_cg); }},
      {"CgInLaunches", [](Trial& t) { iterate(t, {}, by_cg); }, {{"cg.resident", 0}}},
      {"BlockJacobi", [](Trial& t) { iterate(t, Preconditioner::block_jacobi(7), by_cg); }},
      {"IncompleteLu", [](Trial& t) { iterate(t, Preconditioner::incomplete_lu(), by_cg); }},
      {"Multigrid",
       [](Trial& t) {
         const auto a = poisson<float>(3);
         const auto x = t.vector(27);
         t.run([&] { multigrid(a).apply(x, x); });
       },
       {{"multigrid.coarsest_rows", 12}}},
      {"SparseCholesky",
       [](Trial& t) {
         const auto a = poisson<double>(5);
         const auto b = t.vector<double>(125);
         t.run([&] { return cholesky(a).solve(b); });
       }},
      {"SparseLu",
       [](Trial& t) {
         const auto& a = t.sparse(67, {-9, 0, 1});
         const auto b = t.matrix(67, 2);
         t.run([&] { return lu(a).solve(b); });
       }},
      {"Assemble",
       [](Trial& t) {
         const auto i = t.indices(301, 17), j = t.indices(301, 17);
         const auto x = t.vector(301), b = t.vector(17);
         t.run([&] {
           auto k = Assembly(17, 17, i, j).assemble(x);
           constrain(k, {3, 4}, 1, b);
           return k;
         });
       }},
      {"SparseParts",
       [](Trial& t) {
         const auto& a = t.sparse(9, {-2, 0, 1});
         const auto b = t.matrix(9, 9);
         t.run([&] { return submatrix(pruned(kron(a, sampled_matmul(a, b, b)), 0.1), {5, 80}, {3, 4, 5}); });
       }},
      {"Minres", [](Trial& t) { iterate(t, {}, [](const auto&... arguments) { minres(arguments...); }); }},
      {"Bicgstab", [](Trial& t) { iterate(t, {}, [](const auto&... arguments) { bicgstab(arguments...); }); }},
      {"Gmres", [](Trial& t) { iterate(t, {}, [](const auto&... arguments) { gmres(arguments...); }); }},
  };
}

}  // namespace gable::test
