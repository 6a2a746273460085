#include "harness/case.hpp"
#include "harness/data.hpp"

namespace gable::bench {
namespace {

/// Every row is taken once, so that no cache hit flatters the rate.
template <class T>
void gather_rows_case(Case& c, std::int64_t rows, std::int64_t cols) {
  const auto a = random_matrix<T>(rows, cols, c.device());
  const auto order = Generator(1).permutation(rows, c.device());
  auto out = zeros_like(a);
  const auto error = [&] {
    const std::vector<std::int64_t> picked = order.to_vector();
    double wrong = 0;
    for (std::int64_t k = rows - 1; k >= 0; k -= rows / 200)
      wrong += out.row(k).to_vector() != a.row(picked[k]).to_vector();
    // Every row's sum must have moved with it.
    return wrong + max(abs(sum(out, Per::row) - gather(sum(a, Per::row), order))).value();
  };
  c.measure({.gable = [&] { gather_rows(a, order, out); },
             .bytes = 2.0 * sizeof(T) * a.size() + 8.0 * rows,
             .prepare = [&] { out = 0; },
             .error = error});
}

void scatter_rows_case(Case& c, std::int64_t rows, std::int64_t cols, std::int64_t targets) {
  const auto values = random_matrix<float>(rows, cols, c.device(), 0, 1);
  const Vector<std::int64_t> to = cast<std::int64_t>(Generator(1).uniform<double>(rows, c.device()) * targets);
  auto a = Matrix<float>::zeros(targets, cols, c.device());
  // Weighting each row by its target shows a value that went to the wrong one.
  const auto error = [&] {
    const Vector<double> actual = sum(cast<double>(a) * row_index<double>(a), Per::col);
    return relative_error(actual, sum(cast<double>(values) * cast<double>(to.as_column()), Per::col));
  };
  c.measure({.gable = [&] { scatter_add_rows(values, to, a); },
             .bytes = 4.0 * values.size() + 8.0 * a.size() + 8.0 * rows,
             .prepare = [&] { a = 0; },
             .error = error,
             .tolerance = 1e-7});
}

const Register indexing_cases[] = {
    {"gpu/fused/gather_rows", [](Case& c) { gather_rows_case<float>(c, 1 << 20, 256); }},
    {"near/gpu/fused/gather_rows_255", [](Case& c) { gather_rows_case<float>(c, 1 << 20, 255); }},
    {"near/gpu/fused/gather_rows_40", [](Case& c) { gather_rows_case<float>(c, 1 << 22, 40); }},
    {"near/gpu/fused/gather_rows_f64", [](Case& c) { gather_rows_case<double>(c, 1 << 19, 256); }},
    {"gpu/lost/scatter_rows", [](Case& c) { scatter_rows_case(c, 1 << 20, 256, 1 << 16); }},
    {"near/gpu/fused/scatter_rows_few", [](Case& c) { scatter_rows_case(c, 1 << 20, 256, 10); }}};

}  // namespace
}  // namespace gable::bench
