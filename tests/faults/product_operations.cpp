#include <complex>

#include "faults/operations.hpp"

namespace gable::test {
namespace {

/// C = 2 AᵀB + 3 C
template <class T, int M, int N, int K>
void general(Trial& t) {
  const auto a = t.matrix<T>(K, M), b = t.matrix<T>(K, N), c = t.matrix<T>(M, N);
  t.run([&] { gemm(2, a.t(), b, 3, c); });
}

template <int N, int K>
void gram(Trial& t) {
  const auto a = t.matrix(K, N), c = t.matrix(N, N);
  t.run([&] { syrk(2, a.t(), 3, c); });
}

/// An element far smaller than its line sends part of a split product down the exact path.
template <Precision Chosen>
void on_tensor_cores(Trial& t) {
  const auto a = t.matrix(130, 70), b = t.matrix(70, 135), c = t.matrix(130, 135);
  a(3, 5) = 1e-30F;
  if (on_emulator() && Chosen == Precision::split)
    detail::override_tuning("split_precision.cluster", 1);  // it has no clusters
  t.run([&] { gemm(2, a, b, 3, c, Chosen); });
}

template <int N>
void packed_product(Trial& t) {
  const auto p = SymmetricPackedView<float>::wrap(t.packed(N));
  const auto x = t.vector(N);
  t.run([&] { spmv(2, p, x, 3, x); });
}

template <int N>
void packed_solve(Trial& t) {
  const auto l = TriangularPackedView<float>::wrap(t.packed(N));
  const auto x = t.vector(N);
  t.run([&] { tpsv(l, x); });
}

}  // namespace

Operations product_operations() {
  return {
      {"Gemm", general<float, 67, 35, 21>},
      {"VendorGemm", general<float, 67, 35, 21>, {{"dense.method", 0}}},
      {"LargeTiles", general<float, 131, 135, 70>, {{"portable.large_tiles", 1}}},
      {"LongGemm", general<double, 9, 7, 301>, {{"dense.method", 0}, {"dense.longest_sum", 128}}},
      {"ComplexGemm", general<std::complex<float>, 35, 21, 9>},
      {"HalfGemm", general<half, 35, 21, 41>},
      {"Inner", general<float, 13, 3, 4099>},
      {"Gram", gram<13, 4099>},
      {"Squares", gram<67, 1031>},
      {"SquaresAlongRows",
       [](Trial& t) {
         const auto a = t.matrix(67, 1032);
         t.run([&] { return matmul(a, a.t()); });
       }},
      {"WideGram", gram<135, 21>, {{"dense.method", 6}}},
      {"Syrk", gram<35, 21>, {{"dense.method", 0}}},
      {"Split", on_tensor_cores<Precision::split>, {{"split_precision.taken", 1}}},
      {"Tf32", on_tensor_cores<Precision::tf32>},
      {"Tall",
       [](Trial& t) {
         const auto a = t.matrix(16411, 3), b = t.matrix(3, 3);
         t.run([&] { return matmul(a, b); });
       }},
      {"GemmInPlace",
       [](Trial& t) {
         const auto a = t.matrix(35, 35), b = t.matrix(35, 35);
         t.run([&] { gemm(sum(a), a, b, sum(b), b); });
       }},
      {"Gemv",
       [](Trial& t) {
         const auto a = t.matrix(67, 35);
         const auto x = t.vector(35);
         t.run([&] { return matmul(a, x); });
       }},
      {"LongGemv",
       [](Trial& t) {
         const auto a = t.matrix(35, 3001);
         const auto x = t.vector(3001), y = t.vector(35);
         t.run([&] { gemv(2, a, x, 3, y); });
       },
       {{"dense.method", 4}}},
      {"Ger",
       [](Trial& t) {
         const auto a = t.matrix(35, 35);
         t.run([&] { ger(2, a.row(1), a.col(2), a); });
       }},
      {"Syr2k",
       [](Trial& t) {
         const auto a = t.matrix(35, 9), b = t.matrix(35, 9), c = t.matrix(35, 35);
         t.run([&] { syr2k(2, a, b, 3, c); });
       }},
      {"Herk",
       [](Trial& t) {
         const auto a = t.matrix<std::complex<float>>(35, 9), c = t.matrix<std::complex<float>>(35, 35);
         t.run([&] { herk(2, a, 3, lower(c)); });
       }},
      {"WideningSyrk",
       [](Trial& t) {
         const auto a = t.matrix(135, 9);
         const auto c = t.matrix<double>(135, 135);
         t.run([&] { syrk(2, a, 3, lower(c)); });
       }},
      {"StridedTriangle",
       [](Trial& t) {
         const auto a = t.matrix(35, 9), wide = t.matrix(35, 70);
         const auto c = MatrixView<float>::wrap(wide.data(), 35, 35, wide.row_stride(), 2);
         t.run([&] { syrk(sum(a), a, 3, lower(c)); });
       },
       {{"dense.method", 0}}},
      {"Symm",
       [](Trial& t) {
         const auto a = t.matrix(67, 67), b = t.matrix(67, 9);
         t.run([&] { gemm(2, symmetric(a), b, 3, b); });
       }},
      {"Trmm",
       [](Trial& t) {
         const auto a = t.matrix(67, 67), b = t.matrix(67, 9), c = t.matrix(67, 9);
         t.run([&] { gemm(2, lower(a), b, 3, c); });
       }},
      {"Trsm",
       [](Trial& t) {
         const auto a = t.dominant(135), b = t.matrix(135, 9);
         t.run([&] { trsm(sum(b), lower(a), b); });
       }},
      {"SmallTrsm",
       [](Trial& t) {
         const auto a = t.dominant(9), b = t.matrix(16411, 9);
         t.run([&] { trsm(2, b, lower(a)); });
       }},
      {"Level1",
       [](Trial& t) {
         const auto x = t.vector(1024), y = t.vector(1024);
         t.run([&] { axpy(dot(x, y) / nrm2(x), x, y); });
       }},
      {"BatchedGemm",
       [](Trial& t) {
         const auto a = t.batch(301, 3, 3), b = t.batch(301, 3, 3);
         t.run([&] { gemm(2, a, b, 3, b); });
       }},
      {"LargeItems",
       [](Trial& t) {
         const auto a = t.batch(3, 67, 21), b = t.batch(3, 21, 35);
         t.run([&] { return matmul(a, b); });
       }},
      {"ListGemm",
       [](Trial& t) {
         const std::vector a{t.matrix(3, 5), t.matrix(35, 9)}, b{t.matrix(5, 7), t.matrix(9, 21)},
             c{t.matrix(3, 7), t.matrix(35, 21)};
         t.run([&] { gemm(2, a, b, 3, c); });
       }},
      {"ListOfLargeGemms",
       [](Trial& t) {
         const std::vector a{t.matrix(3, 5), t.matrix(135, 301)}, b{t.matrix(5, 7), t.matrix(301, 135)},
             c{t.matrix(3, 7), t.matrix(135, 135)};
         t.run([&] { gemm(2, a, b, 3, c); });
       }},
      {"Spmv", packed_product<35>},
      {"SpmvInTiles", packed_product<301>, {{"packed.small", 0}}},
      {"TinyTpsv", packed_solve<7>},
      {"Tpsv", packed_solve<301>},
      {"Tpmv",
       [](Trial& t) {
         const auto l = TriangularPackedView<float>::wrap(t.packed(135));
         const auto x = t.vector(135);
         t.run([&] { tpmv(l.t(), x); });
       }},
      {"Spr2",
       [](Trial& t) {
         const auto p = SymmetricPackedView<float>::wrap(t.packed(67));
         const auto x = t.vector(67), y = t.vector(67);
         t.run([&] { spr2(2, x, y, p); });
       }},
      {"PackedSyrk",
       [](Trial& t) {
         const auto p = SymmetricPackedView<float>::wrap(t.packed(35));
         const auto a = t.matrix(35, 21);
         t.run([&] { syrk(2, a, 3, p); });
       }},
      {"PackedGemm",
       [](Trial& t) {
         const auto p = SymmetricPackedView<float>::wrap(t.packed(35));
         const auto b = t.matrix(35, 21);
         t.run([&] { gemm(2, p, b, 3, b); });
       }},
      {"PackedTrsm",
       [](Trial& t) {
         const auto l = TriangularPackedView<float>::wrap(t.packed(35));
         const auto b = t.matrix(35, 21);
         t.run([&] { trsm(2, l, b); });
       }},
      {"PackedDiagonal",
       [](Trial& t) {
         const auto p = SymmetricPackedView<float>::wrap(t.packed(35));
         t.run([&] { add_to_diagonal(trace(p), p); });
       }},
  };
}

}  // namespace gable::test
