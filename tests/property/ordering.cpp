// Sorts, selections and neighbours.
#include <gable/ordering.hpp>

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <span>

#include "property/scene.hpp"

namespace gable::test::property {
namespace {

/// The places of the keys by a stable sort, in which NaN is the largest.
std::vector<int64_t> ranked(const std::vector<Real>& keys, bool descending) {
  std::vector<int64_t> places(keys.size());
  std::iota(places.begin(), places.end(), 0);
  const auto is_below = [&](int64_t i, int64_t j) { return !std::isnan(keys[i]) && !(keys[i] >= keys[j]); };
  std::ranges::stable_sort(places, [&](int64_t i, int64_t j) { return descending ? is_below(j, i) : is_below(i, j); });
  return places;
}

TEST(Property, SortsAndSelections) {
  check([](Scene& s) {
    s.specials = every_special;
    const Operand whole = s.any_shape(s.type("type", ordered));
    const bool by_rows = whole.rank == 1 || s.draw.kind("by_cols", 2) == 0,
               descending = s.draw.kind("descending", 2) != 0;
    s.tune("sort.longest_network", {16});
    const Array a = s.input("a", whole);
    const Values x = by_rows ? a.values() : transposed(a.values());
    const int64_t length = x.shape[2], keep = s.draw.kind("selects", 2) != 0 ? s.draw.size("k", length) : length;
    detail::ValuesAndIndices found;
    s.run([&] {
      found = detail::order_lines(a, {"top_k", by_rows ? Per::row : Per::col,
                                      descending ? Order::descending : Order::ascending, keep, true, true});
    });

    Values values({x.shape[0], x.shape[1], keep}), indices = values;
    for (int64_t line = 0; line < x.shape[0] * x.shape[1]; ++line) {
      std::vector<Real> keys(length);
      for (int64_t j = 0; j < length; ++j) keys[j] = x.entries[line * length + j].value.real();
      const std::vector<int64_t> places = ranked(keys, descending);
      for (int64_t j = 0; j < keep; ++j) {
        values.entries[line * keep + j] = x.entries[line * length + places[j]];
        indices.entries[line * keep + j] = Entry::of(static_cast<Real>(places[j]));
      }
    }
    s.expect(found.values.operand, whole.type, by_rows ? values : transposed(values), 0);
    s.expect(found.indices.operand, DType::int64, by_rows ? indices : transposed(indices), 0);
  });
}

TEST(Property, NearestNeighbours) {
  check([](Scene& s) {
    const DType type = s.type("type", fields);
    const std::vector<int64_t> sizes = s.draw.sizes({"queries", "points", "dims"}, 4);
    const int64_t k = s.draw.size("k", std::min<int64_t>(sizes[1], 1024));
    s.tune("nearest.least_streamed", {1});
    s.tune("nearest.method", {0, 1, 2, 3});
    s.tune("nearest.few_queries", {0});
    const Array queries = s.input("queries", matrix_of(type, sizes[0], sizes[2])),
                points = s.input("points", matrix_of(type, sizes[1], sizes[2]));
    detail::ValuesAndIndices found;
    s.run([&] { found = detail::nearest(queries, points, k); });

    const Values q = queries.values(), p = points.values();
    Values distances({1, sizes[0], k}), rows = distances;
    std::vector<int64_t> chosen(rows.size());
    detail::download(found.indices.operand, chosen.data());
    for (int64_t i = 0; i < sizes[0]; ++i) {
      std::vector<Real> squares(sizes[1]);
      for (int64_t row = 0; row < sizes[1]; ++row) {
        for (int64_t j = 0; j < sizes[2]; ++j) squares[row] += std::norm(q[{0, i, j}].value - p[{0, row, j}].value);
      }
      const std::vector<int64_t> places = ranked(squares, false);
      for (int64_t j = 0; j < k; ++j) {
        distances[{0, i, j}] = Entry::of(std::sqrt(squares[places[j]]));
        // Distances that double precision cannot tell apart may come in either order, but those to one place may not.
        const int64_t other = chosen[i * k + j];
        const bool is_too_close =
            std::abs(squares.at(other) - squares[places[j]]) <= (sizes[2] + 2) * 0x1p-51 * squares[other];
        const auto coincide = [&](int64_t a, int64_t b) {
          return std::ranges::equal(std::span(p.entries).subspan(a * sizes[2], sizes[2]),
                                    std::span(p.entries).subspan(b * sizes[2], sizes[2]), {}, &Entry::value,
                                    &Entry::value);
        };
        require(j == 0 || !coincide(chosen[i * k + j - 1], other) || chosen[i * k + j - 1] < other,
                "a tie is out of order");
        rows[{0, i, j}] = Entry::of(static_cast<Real>(is_too_close ? other : places[j]));
      }
    }
    s.expect(found.values.operand, detail::real_type(type), distances, s.for_sum_of(sizes[2]));
    s.expect(found.indices.operand, DType::int64, rows, 0);
  });
}

}  // namespace
}  // namespace gable::test::property
