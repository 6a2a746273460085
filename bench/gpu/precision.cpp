// Float32 products on tensor cores, beside cuBLAS's sgemm, and the routines that use them.
#include <fmt/core.h>

#include "harness/case.hpp"
#include "harness/vendor.hpp"

namespace gable::bench {
namespace {

enum class Input : std::uint8_t {
  normal,
  positive,
  wide,   ///< each row of A and column of B has its own scale, from 2⁻⁵⁰ to 2⁵⁰
  spread  ///< each element has, which the split cannot hold
};

/// Rows of the kind asked for.
Matrix<float> draw_lines(Generator& random, std::int64_t rows, std::int64_t cols, Input input) {
  Matrix<float> x = random.normal<float>(rows, cols);
  if (input == Input::positive) x = random.uniform(x);
  const Vector<float> scales = random.uniform<float>(rows);
  if (input == Input::wide) x *= pow(2, 100 * scales.as_column() - 50);
  if (input == Input::spread) x *= pow(2, 100 * random.uniform(x) - 50);
  return x;
}

/// `error` is the root mean square of each element's error against float64, in units of that element's Σ |a| |b|.
/// For `split` it must be no more than sgemm's.
void measure_precision(Case& c, Precision precision, int m, int n, int k, Input input = Input::normal) {
  Generator random(1);
  const Matrix<float> a = draw_lines(random, m, k, input), columns = draw_lines(random, n, k, input);
  auto b = Matrix<float>::uninitialized(k, n);
  b = columns.t();
  auto out = Matrix<float>::uninitialized(m, n);
  const auto in_double = [](const auto& x) { return Matrix<double>(cast<double>(x)); };
  const Matrix<double> exact = matmul(in_double(a), in_double(b)), size = matmul(in_double(abs(a)), in_double(abs(b)));
  const auto error = [&] { return sqrt(mean(square((cast<double>(out) - exact) / size))).value(); };

  const Job sgemm = [&, one = 1.0F, zero = 0.0F] {
    check(
        cublasSgemm(cublas(), CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &one, b.data(), n, a.data(), k, &zero, out.data(), n));
  };
  sgemm();
  const double baseline_error = error();
  if (!(baseline_error < 0x1p-16)) throw std::runtime_error("sgemm and the float64 product disagree");
  c.count("sgemm_error", baseline_error);
  c.measure({.gable = [&] { gemm(1, a, b, 0, out, precision); },
             .baselines = {{"cuBLAS sgemm", sgemm}},
             .flops = 2.0 * m * n * k,
             .prepare = [&] { out = std::numeric_limits<float>::quiet_NaN(); },
             .error = error,
             .tolerance = precision == Precision::split ? baseline_error : 0x1p-10});
}

/// Adds the case `name` again, with Gable's side under `Precision::split`.
void add_split_form(const std::string& name, const std::string& near_name) {
  Register(near_name, [name](Case& c) {
    const PrecisionScope scope(Precision::split);
    Register::all().find(name)->second(c);
  });
}

const bool precision_cases_added = [] {
  const auto add = [](const std::string& name, int m, int n, int k, Input input = Input::normal) {
    Register(name, [=](Case& c) { measure_precision(c, Precision::split, m, n, k, input); });
  };
  constexpr int large = 8192;
  add("gpu/gemm/split", large, large, large);
  add("near/gpu/gemm/split_positive", large, large, large, Input::positive);
  add("near/gpu/gemm/split_wide", large, large, large, Input::wide);
  add("near/gpu/gemm/split_spread", large, large, large, Input::spread);
  for (const int n : {512, 768, 896, 1024, 1536, 2048, 4096, 4099})
    add(fmt::format("near/gpu/gemm/split/{}", n), n, n, n);
  for (const int k : {128, 256, 1024}) add(fmt::format("near/gpu/gemm/split/rank{}", k), large, large, k);
  for (const int k : {128, 256, 511, 512, 2047, 2048}) {
    add(fmt::format("near/gpu/gemm/split/positive{}", k), 2048, 2048, k, Input::positive);
  }
  add("near/gpu/gemm/split/positive_long", 1024, 1024, 8 * large, Input::positive);
  for (const int n : {128, 256}) add(fmt::format("near/gpu/gemm/split/columns{}", n), 4 * large, n, large);
  add("near/gpu/gemm/split/long", 1024, 1024, 8 * large);
  Register("near/gpu/gemm/tf32", [](Case& c) { measure_precision(c, Precision::tf32, large, large, large); });
  add_split_form("near/gpu/syrk/square", "near/gpu/syrk/split");
  add_split_form("gpu/trsm", "near/gpu/trsm_split");
  add_split_form("gpu/cholesky", "near/gpu/cholesky/split");
  return true;
}();

}  // namespace
}  // namespace gable::bench
