#include <cmath>

#include "harness/case.hpp"
#include "harness/data.hpp"
#include "harness/number_types.hpp"
#include "harness/vendor.hpp"

// Fused statements. Results are checked on the CPU in double, on a few rows or columns that include the last.
namespace gable::bench {
namespace {

constexpr std::int64_t tall_rows = 65536;
constexpr std::int64_t wide_cols = 4096;
constexpr std::int64_t narrow_rows = 1 << 22;

/// Seven rows from the first to the last.
template <class A>
Matrix<double> spread_rows(const A& a) {
  auto rows = Matrix<detail::value_t<A>>::uninitialized(7, a.cols(), Device::cpu());
  for (int i = 0; i < 7; ++i) rows.row(i).copy_from(a.row((a.rows() - 1) * i / 6));
  return cast<double>(rows);
}

template <class T>
constexpr double rounding = std::is_same_v<T, float> ? 2e-6 : 1e-13;

/// `trim` columns are cut from the front of every operand, which leaves views that are not aligned.
template <class T>
Register::Body chain(std::int64_t rows, std::int64_t cols, int trim = 0) {
  return [=](Case& bench) {
    Matrix<T> stores[4];
    for (Matrix<T>& store : stores) store = random_matrix<T>(rows, cols + trim, bench.device());
    const auto view = [&](int i) { return stores[i].block(0, trim, rows, cols); };
    auto a = view(0), b = view(1), c = view(2), out = view(3);
    const auto bias = random_vector<T>(cols, bench.device());
    bench.measure({.gable = [&] { out = sigmoid(a * b + bias) * c - 0.5 * a; },
                   .bytes = 4.0 * sizeof(T) * a.size(),
                   .prepare = [&] { out = NAN; },
                   .error =
                       [&] {
                         const Matrix<double> x = spread_rows(a);
                         const auto gate = 1 / (1 + exp(-(x * spread_rows(b) + cast<double>(bias.to(Device::cpu())))));
                         return relative_error(spread_rows(out), gate * spread_rows(c) - 0.5 * x);
                       },
                   .tolerance = rounding<T>});
  };
}

template <class T>
Register::Body distance(std::int64_t rows, std::int64_t cols, Layout second = Layout::row_major) {
  return [=](Case& bench) {
    const auto a = random_matrix<T>(rows, cols, bench.device());
    const auto b = random_matrix<T>(rows, cols, bench.device()).to({.layout = second});
    Scalar<T> total;
    bench.measure({.gable = [&] { total = sum(square(a - b)); },
                   .bytes = 2.0 * sizeof(T) * a.size(),
                   .error =
                       [&] {
                         const Matrix<double> difference = cast<double>(a) - cast<double>(b);
                         double norm = 0;
                         check(cublasDnrm2_64(cublas(), difference.size(), difference.data(), 1, &norm));
                         return std::abs(total.value() / (norm * norm) - 1);
                       },
                   .tolerance = rounding<T>});
  };
}

template <class T>
Register::Body sums(std::int64_t rows, std::int64_t cols, Per per) {
  return [=](Case& bench) {
    const auto a = random_matrix<T>(rows, cols, bench.device());
    auto totals = sum(a, per);
    bench.measure({.gable = [&] { totals = sum(a, per); },
                   .bytes = 1.0 * sizeof(T) * (a.size() + totals.size()),
                   .error =
                       [&] {
                         const auto lines = spread_rows(per == Per::row ? a.view() : a.t());
                         return relative_error(spread_rows(totals.view().as_column()), sum(lines, Per::row));
                       },
                   .tolerance = 100 * rounding<T>});
  };
}

template <class T>
Register::Body log_softmax_rows(std::int64_t rows, std::int64_t cols) {
  return [=](Case& bench) {
    const auto a = random_matrix<T>(rows, cols, bench.device(), -4, 4);
    auto out = zeros_like(a);
    bench.measure({.gable = [&] { out = log_softmax(a, Per::row); },
                   .bytes = 2.0 * sizeof(T) * a.size(),
                   .prepare = [&] { out = NAN; },
                   .error =
                       [&] {
                         const Matrix<double> x = spread_rows(a);
                         return relative_error(spread_rows(out), x - log(sum(exp(x), Per::row)));
                       },
                   .tolerance = rounding<T>});
  };
}

template <class T>
Register::Body softmax_lines(std::int64_t rows, std::int64_t cols, Per per) {
  return [=](Case& bench) {
    const auto a = random_matrix<T>(rows, cols, bench.device(), -4, 4);
    auto out = zeros_like(a);
    const auto lines = [&](const Matrix<T>& x) { return spread_rows(per == Per::row ? x.view() : x.t()); };
    const auto error = [&] {
      const Matrix<double> grown = exp(lines(a));
      return relative_error(lines(out), grown / sum(grown, Per::row));
    };
    bench.measure({.gable = [&] { out = softmax(a, per); },
                   .bytes = 2.0 * sizeof(T) * a.size(),
                   .prepare = [&] { out = NAN; },
                   .error = error,
                   .tolerance = rounding<T>});
  };
}

template <class T>
Register::Body standardize(std::int64_t rows, std::int64_t cols) {
  return [=](Case& bench) {
    const auto a = random_matrix<T>(rows, cols, bench.device(), 1, 5);
    auto out = zeros_like(a);
    const auto work = [&] {
      const auto [centre, spread] = mean_and_variance(a, Per::col);
      out = (a - centre) / sqrt(spread);
    };
    bench.measure({.gable = work,
                   .bytes = 3.0 * sizeof(T) * a.size(),
                   .prepare = [&] { out = NAN; },
                   .error =
                       [&] {
                         const Vector<double> x = cast<double>(a.col(cols - 1).to(Device::cpu()));
                         const auto centred = x - sum(x) / rows;
                         return relative_error(cast<double>(out.col(cols - 1).to(Device::cpu())),
                                               centred / sqrt(sum(square(centred)) / rows));
                       },
                   .tolerance = rounding<T>});
  };
}

template <class T>
Register::Body transposition(int rows, int cols) {
  return [=](Case& bench) {
    const auto a = random_matrix<T>(rows, cols, bench.device());
    auto out = Matrix<T>::uninitialized(cols, rows);
    auto vendors = Matrix<T>::uninitialized(cols, rows);
    const auto geam = [&] {
      const T one = 1, zero = 0;
      check(for_type<T>(cublasSgeam, cublasDgeam)(cublas(), CUBLAS_OP_T, CUBLAS_OP_N, rows, cols, &one, a.data(), cols,
                                                  &zero, vendors.data(), rows, vendors.data(), rows));
    };
    geam();
    bench.measure({.gable = [&] { out = a.t(); },
                   .baselines = {{"cuBLAS geam", geam}},
                   .bytes = 2.0 * sizeof(T) * a.size(),
                   .prepare = [&] { out = NAN; },
                   .error = [&] { return relative_error(out, vendors); }});
  };
}

Register::Body running_sums(std::int64_t rows, std::int64_t cols, Per per) {
  return [=](Case& bench) {
    const auto a = random_matrix<float>(rows, cols, bench.device(), 0, 1);
    auto out = zeros_like(a);
    bench.measure(
        {.gable = [&] { out = cumsum(a, per); },
         .bytes = 8.0 * a.size(),
         .prepare = [&] { out = NAN; },
         .error = [&] { return relative_error(per == Per::row ? out.col(cols - 1) : out.row(rows - 1), sum(a, per)); },
         .tolerance = rounding<float>});
  };
}

const Register fused_cases[] = {
    {"gpu/fused/chain", chain<float>(tall_rows, wide_cols)},
    {"gpu/fused/distance", distance<float>(tall_rows, wide_cols)},
    {"gpu/fused/column_sums", sums<float>(tall_rows, wide_cols, Per::col)},
    {"gpu/fused/log_softmax", log_softmax_rows<float>(tall_rows, wide_cols)},
    {"gpu/fused/log_softmax_narrow", log_softmax_rows<float>(narrow_rows, 40)},
    {"gpu/fused/standardize", standardize<float>(narrow_rows, 40)},
    {"gpu/fused/transpose", transposition<float>(16384, 16384)},
    {"gpu/lost/softmax_f64", softmax_lines<double>(tall_rows / 2, wide_cols, Per::row)},
    {"gpu/lost/softmax_long", softmax_lines<float>(200, 500'000, Per::row)},
    {"gpu/lost/softmax_short", softmax_lines<float>(6, 1 << 24, Per::col)},
    {"gpu/lost/cumsum_rows", running_sums(tall_rows, wide_cols, Per::row)},
    {"near/gpu/fused/chain_f64", chain<double>(tall_rows / 2, wide_cols)},
    {"near/gpu/fused/chain_offset", chain<float>(tall_rows, 4093, 1)},
    {"near/gpu/fused/chain_13", chain<float>(4 * narrow_rows, 13)},
    {"near/gpu/fused/distance_f64", distance<double>(tall_rows / 2, 4093)},
    {"near/gpu/fused/distance_mixed", distance<float>(16384, 16384, Layout::col_major)},
    {"near/gpu/fused/column_sums_4093", sums<float>(tall_rows, 4093, Per::col)},
    {"near/gpu/fused/column_sums_13", sums<float>(4 * narrow_rows, 13, Per::col)},
    {"near/gpu/fused/row_sums", sums<float>(tall_rows, wide_cols, Per::row)},
    {"near/gpu/fused/row_sums_4093", sums<float>(tall_rows, 4093, Per::row)},
    {"near/gpu/fused/row_sums_40", sums<float>(narrow_rows, 40, Per::row)},
    {"near/gpu/fused/row_sums_13", sums<float>(4 * narrow_rows, 13, Per::row)},
    {"near/gpu/fused/log_softmax_f64", log_softmax_rows<double>(tall_rows / 2, wide_cols)},
    {"near/gpu/fused/log_softmax_4099", log_softmax_rows<float>(tall_rows, 4099)},
    {"near/gpu/fused/log_softmax_10", log_softmax_rows<float>(4 * narrow_rows, 10)},
    {"near/gpu/fused/log_softmax_50257", log_softmax_rows<float>(4096, 50257)},
    {"near/gpu/fused/standardize_f64", standardize<double>(narrow_rows, 39)},
    {"near/gpu/fused/transpose_odd", transposition<float>(16381, 16387)},
    {"near/gpu/fused/transpose_f64", transposition<double>(16384, 8192)},
    {"near/gpu/fused/transpose_tall", transposition<float>(4 * narrow_rows, 13)},
    {"near/gpu/fused/transpose_wide", transposition<float>(13, 4 * narrow_rows)},
    {"near/gpu/fused/cumsum_cols", running_sums(tall_rows, wide_cols, Per::col)},
};

const NumberTypeCases gpu_number_type_cases("near/gpu/types/", 512 << 20);

}  // namespace
}  // namespace gable::bench
