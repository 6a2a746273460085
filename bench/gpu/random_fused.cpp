// Expressions and indexing in the random sweep, beside plain kernels and cuBLAS.
#include <cmath>

#include "gpu/plain.hpp"
#include "harness/data.hpp"
#include "harness/random.hpp"
#include "harness/vendor.hpp"

namespace gable::bench {
namespace {

struct DrawnShape {
  std::int64_t rows, cols;

  DrawnShape(Draw& draw, std::int64_t least, std::int64_t most) {
    const std::int64_t elements = draw.elements();
    cols = draw.size(least, std::min(most, elements / 2));
    rows = elements / cols;
    draw.note("{}x{}", rows, cols);
  }
};

template <class T>
void measure_lines(Case& c, plain::LineJob job, DrawnShape shape, Per per) {
  using enum plain::LineJob;
  const auto [rows, cols] = shape;
  const auto a = random_matrix<T>(rows, cols, c.device(), 0, 4);
  const std::int64_t lines = per == Per::row ? rows : cols, length = a.size() / lines;
  auto out = job == sum ? Matrix<T>::zeros(1, lines) : zeros_like(a);
  std::vector<Baseline> baselines;
  for (const int group : {1, 32, 256, 1024}) {
    if (group > 8 * length || length > (std::int64_t{1} << 16) * group * (group == 1024 ? 1024 : 1)) continue;
    baselines.push_back({fmt::format("{} threads a line", group),
                         [&, group] { plain::over_lines(job, group, a.data(), out.data(), a.rows(), a.cols(), per); }});
  }
  const auto ones = Vector<T>::full(job == sum ? length : 0, 1);
  if (job == sum) {
    baselines.push_back({"cuBLAS gemv", [&, one = T{1}, zero = T{0}] {
                           check(for_type<T>(cublasSgemv, cublasDgemv)(
                               cublas(), per == Per::row ? CUBLAS_OP_T : CUBLAS_OP_N, a.cols(), a.rows(), &one,
                               a.data(), a.cols(), ones.data(), 1, &zero, out.data(), 1));
                         }});
  }
  auto sums = gable::sum(out, per);
  const auto error = [&] {
    const Matrix<double> wide = cast<double>(a);
    auto expected = Matrix<double>::zeros(out.rows(), out.cols());
    plain::over_lines(job, length > 1024 ? 1024 : 1, wide.data(), expected.data(), a.rows(), a.cols(), per);
    if (job == sum) out.row(0) = sums;
    return relative_error(cast<double>(out), expected);
  };
  const auto work = [&] {
    if (job == sum) sums = gable::sum(a, per);
    if (job == softmax) out = gable::softmax(a, per);
    if (job == cumsum) out = gable::cumsum(a, per);
  };
  c.measure({.gable = work,
             .baselines = baselines,
             .bytes = 1.0 * sizeof(T) * (a.size() + out.size()),
             .prepare = [&] { out = NAN; },
             .error = error,
             .tolerance = std::is_same_v<T, float> ? 2e-6 : 1e-12});
}

RandomFamily::Make line_family(plain::LineJob job) {
  return [job](Draw& draw) -> Register::Body {
    const DrawnShape shape(draw, 2, 1 << 22);
    const Per per = draw.noted(draw.chance(0.4), "by_col") ? Per::col : Per::row;
    return [=, measure = draw.in_double() ? measure_lines<double> : measure_lines<float>](Case& c) {
      measure(c, job, shape, per);
    };
  };
}

/// a * b + bias, or with `turned` a + bᵀ.
template <class T>
void measure_map(Case& c, DrawnShape shape, bool turned) {
  const int rows = static_cast<int>(shape.rows), cols = static_cast<int>(shape.cols);
  const auto a = random_matrix<T>(rows, cols, c.device()),
             b = random_matrix<T>(turned ? cols : rows, turned ? rows : cols, c.device());
  const auto bias = random_vector<T>(cols, c.device());
  auto out = zeros_like(a), expected = zeros_like(a);
  const Job two_kernels = [&] {
    plain::combine('*', a.data(), b.data(), expected.data(), a.size(), a.size());
    plain::combine('+', expected.data(), bias.data(), expected.data(), a.size(), cols);
  };
  const Job geam = [&, one = T{1}] {
    check(for_type<T>(cublasSgeam, cublasDgeam)(cublas(), CUBLAS_OP_N, CUBLAS_OP_T, cols, rows, &one, a.data(), cols,
                                                &one, b.data(), rows, expected.data(), cols));
  };
  const Baseline baseline = turned ? Baseline{"cuBLAS geam", geam} : Baseline{"two kernels", two_kernels};
  baseline.run();
  c.measure({.gable = [&] { turned ? out = a + b.t() : out = a * b + bias; },
             .baselines = {baseline},
             .bytes = 3.0 * sizeof(T) * a.size(),
             .prepare = [&] { out = NAN; },
             .error = [&] { return relative_error(out, expected); }});
}

/// `shape` is that of the rows which are listed, and `others` counts those of the array that they index.
template <class T>
void measure_indexing(Case& c, DrawnShape shape, std::int64_t others, bool scatters) {
  const auto [count, cols] = shape;
  const auto in = random_matrix<T>(scatters ? count : others, cols, c.device(), 0, 1);
  const Vector<std::int64_t> rows = cast<std::int64_t>(Generator(1).uniform<double>(count, c.device()) * others);
  auto out = Matrix<T>::zeros(scatters ? others : count, cols), expected = zeros_like(out);
  auto workspace = Vector<std::byte>::uninitialized(scatters ? plain::scatter_workspace(count) : 0);
  const Job kernel = [&] {
    scatters ? plain::scatter_add_rows(in.data(), rows.data(), expected.data(), rows.size(), in.cols(), others,
                                       workspace.data())
             : plain::gather_rows(in.data(), rows.data(), expected.data(), rows.size(), in.cols());
  };
  kernel();
  const auto once = expected.clone();
  c.measure({.gable = [&] { scatters ? scatter_add_rows(in, rows, out) : gather_rows(in, rows, out); },
             .baselines = {{scatters ? "CUB's sort, then sums" : "a plain kernel", kernel}},
             .prepare = [&] { out = 0; },
             .error = [&] { return relative_error(out, once); },
             .tolerance = scatters ? 1000 * std::numeric_limits<T>::epsilon() : 0});
}

RandomFamily::Make indexing_family(bool scatters) {
  return [scatters](Draw& draw) -> Register::Body {
    const DrawnShape shape(draw, 1, 4096);
    const std::int64_t others = draw.size(shape.rows / 64 + 1, 2 * shape.rows);
    draw.note("of{}", others);
    return [=, measure = draw.in_double() ? measure_indexing<double> : measure_indexing<float>](Case& c) {
      measure(c, shape, others, scatters);
    };
  };
}

const RandomFamily random_fused_families[] = {
    {"sum", line_family(plain::LineJob::sum)},
    {"softmax", line_family(plain::LineJob::softmax)},
    {"cumsum", line_family(plain::LineJob::cumsum)},
    {"gather", indexing_family(false)},
    {"scatter", indexing_family(true)},
    {"map", [](Draw& draw) -> Register::Body {
       const DrawnShape shape(draw, 2, 1 << 22);
       const bool turned = draw.noted(draw.chance(0.4), "turned");
       return [=, measure = draw.in_double() ? measure_map<double> : measure_map<float>](Case& c) {
         measure(c, shape, turned);
       };
     }}};

}  // namespace
}  // namespace gable::bench
