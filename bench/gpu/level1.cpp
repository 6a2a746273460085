#include <cmath>

#include "harness/case.hpp"
#include "harness/data.hpp"
#include "harness/random.hpp"
#include "harness/vendor.hpp"

// The vector routines. `offset` elements are skipped at the front, which leaves vectors that are not aligned.
namespace gable::bench {
namespace {

template <class T>
constexpr int long_vector = (1 << 30) / sizeof(T);

template <class T>
struct VectorPair {
  VectorPair(Device device, int size, int offset)
      : n(size - offset),
        x_store(random_vector<T>(size, device, -0.25, 0.75)),
        y_store(random_vector<T>(size, device, -0.25, 0.75)),
        x(x_store.segment(offset, n)),
        y(y_store.segment(offset, n)) {}

  int n;
  Vector<T> x_store, y_store;
  VectorView<T> x, y;
};

template <class T>
Register::Body axpy_case(int offset, int size = long_vector<T>) {
  return [=](Case& bench) {
    VectorPair<T> v(bench.device(), size, offset);
    const T alpha = 0.5;
    const auto vendor = [&] {
      check(for_type<T>(cublasSaxpy, cublasDaxpy)(cublas(), v.n, &alpha, v.x.data(), 1, v.y.data(), 1));
    };
    bench.measure({.gable = [&] { axpy(alpha, v.x, v.y); },
                   .baselines = {{"cuBLAS", vendor}},
                   .bytes = 3.0 * sizeof(T) * v.n,
                   .prepare = [&] { v.y = 0.5 * v.x; },
                   .error = [&] { return relative_error(v.y, v.x); }});
  };
}

template <class T>
Register::Body scal_case(int offset, int size = long_vector<T>) {
  return [=](Case& bench) {
    VectorPair<T> v(bench.device(), size, offset);
    const T alpha = -1;
    const auto vendor = [&] { check(for_type<T>(cublasSscal, cublasDscal)(cublas(), v.n, &alpha, v.y.data(), 1)); };
    bench.measure({.gable = [&] { scal(alpha, v.y); },
                   .baselines = {{"cuBLAS", vendor}},
                   .bytes = 2.0 * sizeof(T) * v.n,
                   .prepare = [&] { v.y.copy_from(v.x); },
                   .error = [&] { return relative_error(v.y, -v.x); }});
  };
}

void widen_case(Case& bench) {
  const auto x = random_vector<float>(long_vector<float>, bench.device());
  auto y = Vector<double>::uninitialized(x.size());
  bench.measure({.gable = [&] { copy(x, y); },
                 .bytes = 12.0 * x.size(),
                 .prepare = [&] { y = NAN; },
                 .error = [&] { return relative_error(cast<float>(y), x); }});
}

enum class VectorSum { dot, asum, nrm2 };

template <class T>
void vendor_sum(VectorSum kind, int n, const T* x, const T* y, T* result) {
  check(kind == VectorSum::dot    ? for_type<T>(cublasSdot, cublasDdot)(cublas(), n, x, 1, y, 1, result)
        : kind == VectorSum::asum ? for_type<T>(cublasSasum, cublasDasum)(cublas(), n, x, 1, result)
                                  : for_type<T>(cublasSnrm2, cublasDnrm2)(cublas(), n, x, 1, result));
}

/// By the device's clock both sides leave the result there; by the host's, both fetch it.
template <class T>
Register::Body sum_case(VectorSum kind, int size, int offset, Clock clock = Clock::device) {
  return [=](Case& bench) {
    const VectorPair<T> v(bench.device(), size, offset);
    const int calls = clock == Clock::host ? 200 : 1;
    Scalar<T> result;
    T fetched = 0;
    auto left = Vector<T>::zeros(1);
    const auto gable = [&] {
      for (int i = 0; i < calls; ++i) {
        result = kind == VectorSum::dot ? dot(v.x, v.y) : kind == VectorSum::asum ? asum(v.x) : nrm2(v.x);
        if (clock == Clock::host) fetched = result.value();
      }
    };
    const auto vendor = [&] {
      check(
          cublasSetPointerMode(cublas(), clock == Clock::host ? CUBLAS_POINTER_MODE_HOST : CUBLAS_POINTER_MODE_DEVICE));
      for (int i = 0; i < calls; ++i)
        vendor_sum<T>(kind, v.n, v.x.data(), v.y.data(), clock == Clock::host ? &fetched : left.data());
      check(cublasSetPointerMode(cublas(), CUBLAS_POINTER_MODE_HOST));
    };
    const auto error = [&] {
      const Vector<double> x = cast<double>(v.x), y = cast<double>(v.y);
      double expected = 0;
      vendor_sum(kind, v.n, x.data(), y.data(), &expected);
      return std::abs(result.value() / expected - 1);
    };
    bench.measure({.gable = gable,
                   .baselines = {{"cuBLAS", vendor}},
                   .bytes = clock == Clock::host ? 0 : (kind == VectorSum::dot ? 2.0 : 1.0) * sizeof(T) * v.n,
                   .clock = clock,
                   .operations = calls,
                   .error = error,
                   .tolerance = std::is_same_v<T, float> ? 2e-7 : 1e-12});
  };
}

const Register level1_cases[] = {
    {"gpu/axpy", axpy_case<float>(0)},
    {"gpu/scal", scal_case<float>(0)},
    {"gpu/copy/widen", widen_case},
    {"gpu/dot", sum_case<float>(VectorSum::dot, long_vector<float>, 0)},
    {"gpu/asum", sum_case<float>(VectorSum::asum, long_vector<float>, 0)},
    {"gpu/nrm2", sum_case<float>(VectorSum::nrm2, long_vector<float>, 0)},
    {"gpu/dot/small", sum_case<float>(VectorSum::dot, 4096, 0, Clock::host)},
    {"near/gpu/axpy_f64", axpy_case<double>(0)},
    {"near/gpu/axpy_offset", axpy_case<float>(1)},
    {"near/gpu/scal_offset", scal_case<float>(1)},
    {"near/gpu/dot_f64", sum_case<double>(VectorSum::dot, long_vector<double>, 0)},
    {"near/gpu/dot_offset", sum_case<float>(VectorSum::dot, long_vector<float>, 1)},
    {"near/gpu/dot_million", sum_case<float>(VectorSum::dot, 1000000, 0)},
    {"near/gpu/asum_offset", sum_case<float>(VectorSum::asum, long_vector<float>, 1)},
    {"near/gpu/nrm2_f64", sum_case<double>(VectorSum::nrm2, long_vector<double>, 0)},
};

template <class T>
Register::Body draw_vector_routine(Draw& draw) {
  const auto size = static_cast<int>(draw.size(1 << 10, 1 << 27));
  const std::string routine = draw.one_of({"axpy", "scal", "dot", "asum", "nrm2"});
  draw.note("{}_{}", routine, size);
  const int offset = draw.noted(draw.chance(0.25), "unaligned") ? 1 : 0;
  if (routine == "axpy") return axpy_case<T>(offset, size);
  if (routine == "scal") return scal_case<T>(offset, size);
  return sum_case<T>(routine == "dot"    ? VectorSum::dot
                     : routine == "asum" ? VectorSum::asum
                                         : VectorSum::nrm2,
                     size, offset);
}

const RandomFamily random_vector_family("vector", [](Draw& draw) {
  return draw.in_double() ? draw_vector_routine<double>(draw) : draw_vector_routine<float>(draw);
});

}  // namespace
}  // namespace gable::bench
