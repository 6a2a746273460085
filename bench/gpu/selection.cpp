#include <cmath>

#include "gpu/cub.hpp"
#include "gpu/cusparse.hpp"
#include "harness/data.hpp"
#include "harness/random.hpp"

namespace gable::bench {
namespace {

enum class Wanted : std::uint8_t { values, order };

/// With a `k`, the top of each row. CUB sorts the keys alone in either case.
Register::Body order_case(std::int64_t rows, std::int64_t cols, std::int64_t k = 0, Wanted wanted = Wanted::values) {
  return [=](Case& c) {
    auto a = Matrix<float>::uninitialized(rows, cols), sorted = a.clone();
    a = Generator(1).normal(a);
    const Vector<int> offsets = arange<int>(rows + 1) * static_cast<int>(cols);
    const auto by_cub = [&](void* work, std::size_t bytes) {
      return cub_sort(a.data(), sorted.data(), static_cast<int>(a.size()), static_cast<int>(rows), offsets.data(), work,
                      bytes);
    };
    const auto work = workspace(by_cub(nullptr, 0));
    const Job peer = [&] { by_cub(work->data(), work->size()); };
    peer();
    Selected<float, 2> found;
    const bool has_order = k > 0 || wanted == Wanted::order;
    const auto error = [&] {
      if (has_order) {
        const Matrix<std::int64_t> places = found.indices + cols * row_index(found.indices);
        found.values = Matrix<float>::uninitialized(rows, places.cols());
        found.values.flat() = gather(a.flat(), places.flat());
      }
      if (k > 0) found.values = sort(found.values, Per::row);
      return relative_error(found.values, sorted.block(0, cols - found.values.cols(), rows, found.values.cols()));
    };
    c.measure({.gable =
                   [&] {
                     found = {};
                     if (k > 0) found = top_k(a, k, Per::row);
                     if (k == 0 && has_order) found.indices = argsort(a, Per::row);
                     if (!has_order) found.values = sort(a, Per::row);
                   },
               .baselines = {{"CUB", peer}},
               .bytes = static_cast<double>(4 * a.size() + (k > 0 ? 12 * k * rows : (has_order ? 8 : 4) * a.size())),
               .error = error});
  };
}

/// The baseline ranks |p|² − 2 q·p, and so is not exact.
Register::Body nearest_case(std::int64_t queries, std::int64_t points, std::int64_t dims, std::int64_t k = 1) {
  return [=](Case& c) {
    auto q = Matrix<float>::uninitialized(queries, dims), p = Matrix<float>::uninitialized(points, dims);
    Generator random(1);
    q = random.normal(q), p = random.normal(p);
    auto products = Matrix<float>::uninitialized(queries, points);
    auto expected = Matrix<std::int64_t>::uninitialized(queries, k);
    const Job peer = [&] {
      const float alpha = -2, beta = 0;
      const auto n = static_cast<int>(points), d = static_cast<int>(dims);
      check(cublasSgemm(cublas(), CUBLAS_OP_T, CUBLAS_OP_N, n, static_cast<int>(queries), d, &alpha, p.data(), d,
                        q.data(), d, &beta, products.data(), n));
      const Vector<float> squares = sum(p * p, Per::row);
      if (k == 1) expected = argmin(products + squares, Per::row);
      if (k > 1) products += squares, expected = bottom_k(products, k, Per::row).indices;
    };
    peer();
    Neighbours<float> found;
    const auto error = [&] {
      const Vector<float> theirs = norm(gather_rows(p, expected.col(k - 1)) - q, Per::row);
      const Vector<float> ours = norm(gather_rows(p, found.rows.col(k - 1)) - q, Per::row);
      return std::max(relative_error(ours * ours, theirs * theirs), relative_error(found.distances.col(k - 1), ours));
    };
    c.measure({.gable = [&] { found = {}, found = nearest(q, p, k); },
               .baselines = {{"cuBLAS and a selection", peer}},
               .error = error,
               .tolerance = 1e-4});
  };
}

/// With `consecutive`, the ranges tile a row. Otherwise they start anywhere, and are up to twice as long.
Register::Body ranges_case(std::int64_t rows, std::int64_t cols, int count, bool consecutive) {
  return [=](Case& c) {
    const auto a = random_matrix<float>(rows, cols, c.device());
    const auto length = static_cast<int>(cols / count);
    const auto at_random = [&](double most) {
      return Vector<int>(cast<int>(random_vector<float>(count, c.device(), 0, most)));
    };
    const Vector<int> first =
        consecutive ? Vector<int>(arange<int>(count) * length) : at_random(static_cast<double>(cols) - 2 * length);
    const Vector<int> end = consecutive ? Vector<int>(first + length) : Vector<int>(first + at_random(2 * length));
    Matrix<float> sums;
    const auto error = [&] {
      auto chosen = Matrix<float>::uninitialized(cols, count);
      chosen = cast<float>(row_index<int>(chosen) >= first && row_index<int>(chosen) < end);
      return relative_error(sums, matmul(a, chosen));
    };
    c.measure({.gable = [&] { sums = Matrix<float>(), sums = sum_ranges(a, first, end, Per::row); },
               .bytes = 4.0 * static_cast<double>(rows * (cols + count)),
               .error = error,
               .tolerance = 1e-5});
  };
}

void gather_add_case(Case& c) {
  const auto b = random_matrix<float>(1 << 19, 256, c.device());
  auto a = zeros_like(b);
  const auto picks = Generator(1).permutation(b.rows());
  c.measure({.gable = [&] { gather_add_rows(2, b, picks, a); },
             .bytes = 12.0 * static_cast<double>(a.size()),
             .prepare = [&] { a = 1; },
             .error = [&] { return relative_error(a, 1 + 2 * gather_rows(b, picks)); },
             .tolerance = 1e-6});
}

Register::Body p_norm_case(double p) {
  return [=](Case& c) {
    const auto a = random_batch<float>(65536, 400, 10, c.device());
    auto norms = Matrix<float>::uninitialized(65536, 400);
    const auto power = static_cast<float>(p);
    c.measure(
        {.gable = [&] { norms = p_norm(a, p, Per::row); },
         .bytes = 4.0 * static_cast<double>(a.size() + norms.size()),
         .error =
             [&] { return relative_error(norms, Matrix<float>(pow(sum(pow(abs(a), power), Per::row), 1 / power))); },
         .tolerance = 1e-6});
  };
}

const Register selection_cases[] = {
    {"gpu/select/sort", order_case(1, 1 << 26)},
    {"gpu/select/sort_rows32", order_case(1 << 21, 32)},
    {"gpu/select/sort_rows1024", order_case(1 << 16, 1024)},
    {"gpu/select/top10", order_case(1, 1 << 26, 10)},
    {"gpu/select/top10_rows", order_case(1 << 16, 1024, 10)},
    {"gpu/select/nearest16", nearest_case(1 << 22, 256, 16)},
    {"gpu/select/nearest64", nearest_case(1 << 20, 1024, 64)},
    {"gpu/select/sum_ranges", ranges_case(65536, 4096, 1024, true)},
    {"near/gpu/select/argsort", order_case(1, 1 << 26, 0, Wanted::order)},
    {"near/gpu/select/argsort_rows1000", order_case(1 << 16, 1000, 0, Wanted::order)},
    {"near/gpu/select/sort_rows37", order_case(1 << 21, 37)},
    {"near/gpu/select/top10_rows32", order_case(1 << 21, 32, 10)},
    {"near/gpu/select/top50_rows50257", order_case(1024, 50257, 50)},
    {"near/gpu/select/neighbours", nearest_case(2048, 1 << 20, 64, 10)},
    {"near/gpu/select/neighbours3", nearest_case(8192, 1 << 17, 3, 8)},
    {"near/gpu/select/neighbours_of_one", nearest_case(1, 1 << 21, 128, 10)},
    {"near/gpu/select/neighbours_among200", nearest_case(1 << 17, 200, 100, 20)},
    {"near/gpu/select/neighbours250", nearest_case(8192, 4096, 64, 250)},
    {"near/gpu/select/nearest100", nearest_case(1 << 18, 1000, 100)},
    {"near/gpu/select/sum_ranges_anywhere", ranges_case(65536, 4096, 1024, false)},
    {"near/gpu/select/gather_add_rows", gather_add_case},
    {"near/gpu/select/norm2", p_norm_case(2)},
    {"near/gpu/select/norm3", p_norm_case(3)},
    {"near/gpu/select/norm2.5", p_norm_case(2.5)},
};

Register::Body draw_order(Draw& draw, bool selects) {
  const std::int64_t elements = draw.size(1 << 18, 1 << 26),
                     cols = draw.chance(0.25) ? elements : draw.size(2, elements);
  const std::int64_t k = selects ? draw.size(1, std::clamp<std::int64_t>(cols / 2, 1, 1024)) : 0;
  draw.note("{}x{}", elements / cols, cols);
  if (selects) draw.note("k{}", k);
  return order_case(elements / cols, cols, k);
}

const RandomFamily random_selection_families[] = {
    {"sort", [](Draw& draw) { return draw_order(draw, false); }},
    {"top_k", [](Draw& draw) { return draw_order(draw, true); }},
    {"nearest", [](Draw& draw) {
       const std::int64_t pairs = draw.size(1 << 22, 1 << 29),
                          points = draw.size(64, std::min<std::int64_t>(pairs / 64, 1 << 20));
       const std::int64_t dims = draw.size(2, 256),
                          k = draw.chance(0.4) ? 1 : draw.size(1, std::min<std::int64_t>(points / 4, 256));
       const std::int64_t queries = std::min(pairs / points, (1 << 27) / dims);
       draw.note("{}_among{}_dims{}_k{}", queries, points, dims, k);
       return nearest_case(queries, points, dims, k);
     }}};

}  // namespace
}  // namespace gable::bench
