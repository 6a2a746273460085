#include <complex>

#include "faults/operations.hpp"

namespace gable::test {
namespace {

template <class T, int N>
void cholesky_solve(Trial& t) {
  const auto a = t.dominant<T>(N), b = t.matrix<T>(N, 3);
  t.run_in_place([&] { cholesky(a).solve_in_place(b); });
}

template <class T, int N>
void lu_solve(Trial& t) {
  const auto a = t.dominant<T>(N), b = t.matrix<T>(N, 3);
  t.run_in_place([&] { lu(a).solve_in_place(b); });
}

template <int N>
void batched_cholesky(Trial& t) {
  const auto a = t.dominant(11, N);
  const auto b = t.matrix(11, N);
  t.run_in_place([&] { cholesky(a).solve_in_place(b); });
}

template <class T, int N, int Cols, int Alpha>
void triangular_solve(Trial& t) {
  const auto a = t.dominant<T>(N), b = t.matrix<T>(N, Cols);
  t.run_in_place([&] { trsm(Alpha, lower(a).adjoint(), b); });
}

template <int N>
void batched_solve(Trial& t) {
  const auto a = t.dominant(5, N);
  const auto b = t.matrix(5, N);
  t.run([&] { return try_solve(a, b).solution; });
}

template <int M, int N>
void batched_svd(Trial& t) {
  const auto a = t.batch(3, M, N);
  t.run([&] { return try_svd(a).u(); });
}

template <int N>
void batched_eigh(Trial& t) {
  const auto a = t.batch(3, N, N);
  t.run([&] { return try_eigh(a).vectors(); });
}

template <int M, int N>
void batched_fits(Trial& t) {
  const auto a = t.batch(3, M, N);
  const auto b = t.matrix(3, M);
  a[1].col(0) = a[1].col(1);
  t.run([&] { return try_least_squares(a, b).solution; });
}

}  // namespace

Operations factor_operations() {
  return {
      {"Cholesky", cholesky_solve<float, 135>},
      {"CholeskyInPanels",
       cholesky_solve<double, 261>,
       {{"factor.panel", 64},
        {"factor.own_double_cholesky", 0},
        {"large.cholesky_ahead", 0},
        {"large.cholesky_blocks", 3}}},
      {"ComplexCholesky", cholesky_solve<std::complex<float>, 67>},
      {"Lu", lu_solve<float, 135>},
      {"ComplexLu", lu_solve<std::complex<float>, 35>},
      {"SmallLu", lu_solve<float, 7>},
      {"LuOverTheCard",
       lu_solve<float, 135>,
       {{"items.lu_alone", 0}, {"items.shared_bytes", 0}, {"large.own_lu", 135}}},
      {"ComplexCholeskyOverTheCard",
       cholesky_solve<std::complex<float>, 67>,
       {{"items.cholesky_alone", 0}, {"items.shared_bytes", 0}}},
      {"QrOverTheCard",
       [](Trial& t) {
         const auto a = t.matrix(135, 35);
         t.run([&] { return qr(a).q(); });
       },
       {{"items.qr_alone", 0}}},
      {"LuByACrew",
       lu_solve<float, 135>,
       {{"items.lu_alone", 0},
        {"large.own_lu", 0},
        {"large.panel_threads", 64},
        {"large.lu_ahead", 0},
        {"large.lu_block", 64}}},
      {"SvdByCholeskyQr",
       [](Trial& t) {
         const auto a = t.matrix<double>(301, 9);
         a.col(8) = a.col(0);
         t.run([&] { return svd(a).u(); });
       },
       {{"tall.least_elements", 1}}},
      {"LeastSquaresByCholeskyQr",
       [](Trial& t) {
         const auto a = t.matrix(301, 9), b = t.matrix(301, 2);
         t.run([&] { return least_squares(a, b); });
       },
       {{"tall.least_elements", 1}}},
      {"Inverse",
       [](Trial& t) {
         const auto a = t.dominant(35);
         t.run([&] { return inverse(a); });
       },
       {{"items.held_items", 1}}},
      {"Solve",
       [](Trial& t) {
         const auto a = t.dominant(135), b = t.matrix(135, 2);
         t.run([&] { return solve(a, b); });
       }},
      {"BatchedSolve", batched_solve<7>},
      {"BatchedLargeSolve", batched_solve<35>},
      {"BatchedSolveInPasses", batched_solve<35>, {{"items.shared_bytes", 0}}},
      {"Trsv", triangular_solve<float, 135, 1, 1>},
      {"TrsmByHalves", triangular_solve<float, 135, 9, 2>},
      {"ComplexTrsv", triangular_solve<std::complex<float>, 67, 1, 2>},
      {"PackedTrsmByColumns",
       [](Trial& t) {
         const auto l = TriangularPackedView<float>::wrap(t.packed(135));
         const auto b = t.matrix(135, 3);
         t.run_in_place([&] { trsm(2, l, b); });
       }},
      {"StridedTpsv",
       [](Trial& t) {
         const auto l = TriangularPackedView<float>::wrap(t.packed(135));
         const auto b = t.matrix(135, 3);
         t.run_in_place([&] { tpsv(l, b.col(1)); });
       }},
      {"QrInPlace",
       [](Trial& t) {
         const auto a = t.dominant(35), b = t.matrix(35, 3);
         t.run_in_place([&] { qr(a).solve_in_place(b); });
       }},
      {"BatchedLargeTrsm",
       [](Trial& t) {
         const auto a = t.dominant(3, 67), b = t.batch(3, 67, 3);
         t.run_in_place([&] { trsm(2, lower(a), b); });
       }},
      {"Condition",
       [](Trial& t) {
         const auto a = t.dominant(35);
         t.run([&] { return lu(a).rcond().value(); });
       }},
      {"Determinant",
       [](Trial& t) {
         const auto a = t.dominant(37, 7);
         t.run([&] { return determinant(a); });
       }},
      {"LogDeterminant",
       [](Trial& t) {
         const auto a = t.dominant(35);
         t.run([&] { return cholesky(a).log_determinant().value(); });
       }},
      {"Qr",
       [](Trial& t) {
         const auto a = t.matrix(135, 35), b = t.matrix(135, 3);
         t.run([&] { return qr(a).solve(b); });
       }},
      {"LeastSquares",
       [](Trial& t) {
         const auto a = t.matrix(9, 21), b = t.matrix(9, 3);
         t.run([&] { return least_squares(a, b); });
       }},
      {"Svd",
       [](Trial& t) {
         const auto a = t.matrix(21, 9);
         t.run([&] { return svd(a).inverse(); });
       }},
      {"Eigh",
       [](Trial& t) {
         const auto a = t.matrix(21, 21), b = t.dominant(21);
         t.run([&] { return eigh(a, b).values(); });
       }},
      {"PackedCholesky",
       [](Trial& t) {
         const auto p = SymmetricPackedView<float>::wrap(t.packed(35));
         t.run([&] { return cholesky(p).inverse().to_dense(); });
       }},
      {"SmallSvd", batched_svd<3, 3>},
      {"TallSvd", batched_svd<75, 12>, {{"items.part_rows", 32}}},
      {"SvdByACrew", batched_svd<41, 39>, {{"items.shared_bytes", 8192}}},
      {"SmallEigh", batched_eigh<5>},
      {"EighByACrew", batched_eigh<41>, {{"items.shared_bytes", 8192}}},
      {"ThinQr",
       [](Trial& t) {
         const auto a = t.batch(37, 21, 5);
         t.run([&] { return try_qr(a).q(); });
       }},
      {"ThinFits", batched_fits<21, 5>},
      {"Fits", batched_fits<21, 14>},
      {"BatchedCholesky", batched_cholesky<7>},
      {"BatchedCholeskyInBlocks", batched_cholesky<67>},
      {"BatchedLu",
       [](Trial& t) {
         const auto a = t.dominant(37, 7);
         t.run([&] { return inverse(a); });
       }},
      {"BatchedLargeLu",
       [](Trial& t) {
         const auto a = t.dominant(3, 67);
         const auto b = t.matrix(3, 67);
         t.run_in_place([&] { lu(a).solve_in_place(b); });
       }},
      {"BatchedTrsm",
       [](Trial& t) {
         const auto a = t.dominant(37, 7), b = t.batch(37, 7, 3);
         t.run_in_place([&] { trsm(2, lower(a), b); });
       }},
  };
}

}  // namespace gable::test
