// Dense products of 16-bit and complex numbers.
#include <fmt/core.h>

#include <complex>

#include "harness/case.hpp"
#include "harness/data.hpp"
#include "harness/vendor.hpp"

namespace gable::bench {
namespace {

using Complex64 = std::complex<float>;
using Complex128 = std::complex<double>;

template <class T>
constexpr cudaDataType cublas_type = std::is_same_v<T, half>       ? CUDA_R_16F
                                     : std::is_same_v<T, bfloat16> ? CUDA_R_16BF
                                                                   : cuda_type<T>;

template <class T>
Batch<T> random_numbers(std::int64_t count, std::int64_t rows, std::int64_t cols) {
  return cast<T>(random_batch<detail::Computing<T>>(count, rows, cols, default_device()));
}

/// `count` products of m × k by k × n, all by rows, beside cuBLAS with its default settings.
template <class T, class Out = T>
struct TypedProduct {
  int m, n, k;
  int count = 1;
  bool by_adjoint = false;  ///< A is stored as k × m

  void vendor(const T* a, const T* b, Out* c) const {
    const detail::Computing<T> one = 1, zero = 0;
    constexpr cudaDataType in = cublas_type<T>, out = cublas_type<Out>;
    constexpr auto compute = sizeof(T) == 16 ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F;
    const auto op = by_adjoint ? CUBLAS_OP_C : CUBLAS_OP_N;
    const int lead = by_adjoint ? m : k;
    check(count == 1
              ? cublasGemmEx(cublas(), CUBLAS_OP_N, op, n, m, k, &one, b, in, n, a, in, lead, &zero, c, out, n, compute,
                             CUBLAS_GEMM_DEFAULT)
              : cublasGemmStridedBatchedEx(cublas(), CUBLAS_OP_N, op, n, m, k, &one, b, in, n, k * n, a, in, lead,
                                           m * k, &zero, c, out, n, m * n, count, compute, CUBLAS_GEMM_DEFAULT));
  }

  void operator()(Case& c) const {
    const auto a = random_numbers<T>(count, by_adjoint ? k : m, by_adjoint ? m : k), b = random_numbers<T>(count, k, n);
    auto result = Batch<Out>::zeros(count, m, n), expected = Batch<Out>::zeros(count, m, n);
    vendor(a.data(), b.data(), expected.data());
    const double rounding =
        std::numeric_limits<std::conditional_t<detail::Half<Out>, Out, detail::RealOf<T>>>::epsilon();
    const double summing = std::numeric_limits<detail::RealOf<T>>::epsilon() * std::max(16.0, std::sqrt(k));
    c.measure({.gable = [&] { by_adjoint ? gemm(1, a.adjoint(), b, 0, result) : gemm(1, a, b, 0, result); },
               .baselines = {{"cuBLAS", [&] { vendor(a.data(), b.data(), result.data()); }}},
               .bytes = 1.0 * sizeof(T) * (a.size() + b.size()) + 1.0 * sizeof(Out) * result.size(),
               .flops = (detail::Complex<T> ? 8.0 : 2.0) * result.size() * k,
               .prepare = [&] { result = std::numeric_limits<float>::quiet_NaN(); },
               .error = [&] { return relative_error(result, expected); },
               .tolerance = 2 * rounding + summing});
  }
};

template <class T>
void add_typed_batches(const char* suffix, std::initializer_list<int> orders) {
  for (const int n : orders) {
    const int count = static_cast<int>((1 << 28) / sizeof(T) / (n * n));
    Register(fmt::format("near/gpu/batched/gemm{}_{}", n, suffix), TypedProduct<T>{n, n, n, count});
  }
}

template <class T>
void add_typed_neighbours(const char* suffix) {
  Register(fmt::format("near/gpu/gemm/{}_adjoint", suffix), TypedProduct<T>{4096, 4096, 4096, 1, true});
  Register(fmt::format("near/gpu/gemm/{}_tall8", suffix), TypedProduct<T>{1 << 22, 8, 8});
  Register(fmt::format("near/gpu/gemm/{}_tall16", suffix), TypedProduct<T>{1 << 21, 16, 16});
  Register(fmt::format("near/gpu/gemv/{}", suffix), TypedProduct<T>{8192, 1, 16384});
  Register(fmt::format("near/gpu/gemv/{}_adjoint", suffix), TypedProduct<T>{8192, 1, 8192, 1, true});
  Register(fmt::format("near/gpu/batched/gemv32_{}", suffix), TypedProduct<T>{32, 1, 32, 1 << 16});
  Register(fmt::format("near/gpu/batched/gemv64_{}", suffix), TypedProduct<T>{64, 1, 64, 1 << 14});
  add_typed_batches<T>(suffix, {3, 4, 8, 16, 23, 24, 31, 32, 40, 48});
}

const bool typed_products_added = [] {
  Register("gpu/gemm/bf16", TypedProduct<bfloat16>{8192, 8192, 8192});
  for (const int n : {1027, 1283, 2051, 4099})
    Register(fmt::format("near/gpu/gemm/bf16_odd{}", n), TypedProduct<bfloat16>{n, n, n});
  Register("near/gpu/gemm/bf16_odd_wide", TypedProduct<bfloat16>{4096, 50257, 768});
  Register("near/gpu/gemm/bf16_to_float", TypedProduct<bfloat16, float>{8192, 8192, 8192});
  Register("near/gpu/gemm/f16", TypedProduct<half>{8192, 8192, 8192});
  add_typed_neighbours<bfloat16>("bf16");
  add_typed_neighbours<Complex64>("c64");
  add_typed_neighbours<Complex128>("c128");
  return true;
}();

}  // namespace
}  // namespace gable::bench
