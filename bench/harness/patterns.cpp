#include "harness/patterns.hpp"

#include <gable/detail/parallel.hpp>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <random>
#include <span>

namespace gable::bench {
namespace {

template <class Row>
void each_row(int rows, const Row& row) {
  detail::parallel_ranges(rows, 4096, [&](std::int64_t first, std::int64_t last) {
    for (auto i = static_cast<int>(first); i < last; ++i) row(i);
  });
}

/// `list(i, columns)` gives the length of row i, and writes it unless `columns` is null.
template <class List>
Pattern listed(int rows, const List& list) {
  Pattern pattern{std::vector<int>(rows + 1)};
  each_row(rows, [&](int i) { pattern.offsets[i + 1] = list(i, nullptr); });
  std::partial_sum(pattern.offsets.begin(), pattern.offsets.end(), pattern.offsets.begin());
  pattern.columns = Vector<int>::uninitialized(pattern.offsets.back(), Device::cpu());
  int* const columns = pattern.columns.data();
  each_row(rows, [&](int i) { list(i, columns + pattern.offsets[i]); });
  return pattern;
}

Pattern make_stencil(int side, Stencil points) {
  return listed(side * side * side, [=](int i, int* columns) {
    const int point[] = {i / side / side, i / side % side, i % side};
    int count = 0;
    for (int dz = point[0] > 0 ? -1 : 0; dz <= 1 && point[0] + dz < side; ++dz) {
      for (int dy = point[1] > 0 ? -1 : 0; dy <= 1 && point[1] + dy < side; ++dy) {
        for (int dx = point[2] > 0 ? -1 : 0; dx <= 1 && point[2] + dx < side; ++dx) {
          if (points == Stencil::faces && dx * dx + dy * dy + dz * dz > 1) continue;
          if (points == Stencil::upwind && dz + dy == 2) continue;
          if (columns != nullptr) columns[count] = i + (dz * side + dy) * side + dx;
          ++count;
        }
      }
    }
    return count;
  });
}

Pattern make_power_law(int n) {
  // One generator gives each row's length and then its columns, so only what is made of its numbers is parallel.
  std::mt19937 generator(1);
  std::uniform_real_distribution<double> uniform(1e-9, 1);
  std::vector<double> draws;
  draws.reserve(std::size_t{24} * n);
  std::vector<std::size_t> starts{0};
  for (int i = 0; i < n; ++i) {
    for (auto left = static_cast<int>(std::min(n / 8.0, 4 / std::pow(uniform(generator), 0.8))); left > 0; --left) {
      draws.push_back(uniform(generator));
    }
    starts.push_back(draws.size());
  }
  std::vector<int> lengths(n);
  return listed(n, [&](int i, int* columns) {
    double* const first = draws.data() + starts[i];
    double* const last = draws.data() + starts[i + 1];
    if (columns != nullptr) return std::copy_n(first, lengths[i], columns), lengths[i];
    std::transform(first, last, first, [n](double u) { return std::min(n - 1, static_cast<int>(n * std::pow(u, 3))); });
    std::sort(first, last);
    return lengths[i] = static_cast<int>(std::unique(first, last) - first);
  });
}

template <auto Make, class... Args>
const Pattern& remembered(Args... args) {
  static std::map<std::tuple<Args...>, Pattern> known;
  const auto [place, added] = known.try_emplace({args...});
  if (added) place->second = Make(args...);
  return place->second;
}

Pattern from_rows(std::vector<std::vector<int>> rows) {
  each_row(static_cast<int>(rows.size()), [&](int i) {
    std::ranges::sort(rows[i]);
    rows[i].erase(std::ranges::unique(rows[i]).begin(), rows[i].end());
  });
  return listed(static_cast<int>(rows.size()), [&](int i, int* columns) {
    if (columns != nullptr) std::ranges::copy(rows[i], columns);
    return static_cast<int>(rows[i].size());
  });
}

using Point = std::array<float, 3>;

/// Puts the median along `axis` in the middle, and does so again on each side of it for the next axis.
void sort_as_tree(std::span<Point> points, int axis = 0) {
  if (points.size() < 2) return;
  const std::size_t middle = points.size() / 2;
  std::ranges::nth_element(points, points.begin() + middle, {}, [axis](const Point& p) { return p[axis]; });
  sort_as_tree(points.first(middle), (axis + 1) % 3);
  sort_as_tree(points.subspan(middle + 1), (axis + 1) % 3);
}

/// `best` is a heap of squared distances and indices, with the farthest on top.
void search_tree(const std::vector<Point>& points, int first, int last, int axis, const Point& from,
                 std::vector<std::pair<float, int>>& best) {
  if (first == last) return;
  const int middle = first + (last - first) / 2;
  const Point& p = points[middle];
  const auto square = [&](int i) { return (p[i] - from[i]) * (p[i] - from[i]); };
  if (const float distance = square(0) + square(1) + square(2); distance < best.front().first) {
    std::ranges::pop_heap(best);
    best.back() = {distance, middle};
    std::ranges::push_heap(best);
  }
  for (const bool near : {true, false}) {
    if (!near && square(axis) >= best.front().first) return;
    const bool below = near == (from[axis] < p[axis]);
    search_tree(points, below ? first : middle + 1, below ? middle : last, (axis + 1) % 3, from, best);
  }
}

}  // namespace

Pattern mesh(int points, int neighbours, int unknowns) {
  std::mt19937 generator(1);
  std::vector<Point> places(points);
  for (Point& place : places) std::ranges::generate(place, [&] { return static_cast<float>(generator()) * 0x1p-32F; });
  sort_as_tree(places);
  std::vector<std::vector<std::pair<float, int>>> nearest(points,
                                                          {static_cast<std::size_t>(neighbours) + 1, {4.0F, 0}});
  each_row(points, [&](int i) { search_tree(places, 0, points, 0, places[i], nearest[i]); });
  std::vector<std::vector<int>> joined(points);
  for (int i = 0; i < points; ++i) {
    for (const auto& [distance, j] : nearest[i]) joined[i].push_back(j), joined[j].push_back(i);
  }
  const Pattern nodes = from_rows(std::move(joined));
  return listed(points * unknowns, [&, others = nodes.columns.data()](int i, int* columns) {
    const int first = nodes.offsets[i / unknowns], length = (nodes.offsets[i / unknowns + 1] - first) * unknowns;
    for (int k = 0; k < length && columns != nullptr; ++k)
      columns[k] = others[first + k / unknowns] * unknowns + k % unknowns;
    return length;
  });
}

Pattern kronecker(int scale, int edges) {
  const int n = 1 << scale;
  Generator generator(1);
  const std::int64_t count = std::int64_t{n} * edges;
  auto from = Vector<int>::zeros(count), to = Vector<int>::zeros(count);
  for (int bit = 0; bit < scale; ++bit) {
    // The quadrants have the probabilities 0.57, 0.19, 0.19 and 0.05.
    const Vector<float> u = generator.uniform<float>(count);
    from = 2 * from + cast<int>(u >= 0.76F);
    to = 2 * to + cast<int>((u >= 0.57F && u < 0.76F) || u >= 0.95F);
  }
  const Vector<int> names = cast<int>(generator.permutation(n));
  const auto directed =
      CsrMatrix<float>::from_coo(n, n, gather(names, from), gather(names, to), Vector<float>::full(count, 1));
  const CsrMatrix<float> graph = directed + directed.t();
  return {graph.offsets().to_vector(), graph.col_indices().to(Device::cpu())};
}

Pattern scattered(int rows, int cols, int length, int reach, int long_rows) {
  std::vector<std::vector<int>> lists(rows);
  each_row(rows, [&](int i) {
    std::minstd_rand generator(i * 2654435761U % 2147483646 + 1);
    const bool is_long = long_rows > 0 && i % (rows / long_rows) == rows / long_rows / 2;
    const int span = is_long ? cols : std::min(cols, 2 * reach + 1);
    const auto first = static_cast<int>(std::int64_t{i} * (cols - span) / rows);
    lists[i].resize(is_long ? 200 * length : length / 2 + 1 + generator() % length);
    for (int& column : lists[i]) column = first + static_cast<int>(generator() % span);
  });
  Pattern pattern = from_rows(std::move(lists));
  pattern.cols = cols;
  return pattern;
}

const Pattern& stencil(int side, Stencil points) { return remembered<make_stencil>(side, points); }
const Pattern& power_law(int n) { return remembered<make_power_law>(n); }

PatternSource made_by(std::function<Pattern()> make) {
  return [make = std::move(make)]() -> const Pattern& {
    static Pattern latest;
    return latest = make();
  };
}

PatternSource draw_pattern(Draw& draw, std::int64_t entries) {
  const auto number = [&](std::int64_t least, std::int64_t most) { return static_cast<int>(draw.size(least, most)); };
  const int kind = draw.one_of({0, 1, 2, 3, 4});
  if (kind == 0) {
    const Stencil points = draw.one_of({Stencil::faces, Stencil::corners, Stencil::upwind});
    const auto side = static_cast<int>(std::cbrt(entries / (points == Stencil::faces ? 7 : 27)));
    draw.note("stencil{}_{}", points == Stencil::faces ? 7 : points == Stencil::corners ? 27 : 24, side);
    return [=]() -> const Pattern& { return stencil(side, points); };
  }
  if (kind == 1) {
    const int unknowns = draw.one_of({1, 2, 3, 4, 6}), neighbours = number(6, 24);
    const auto points =
        static_cast<int>(std::min<std::int64_t>(entries / (unknowns * unknowns * (neighbours + 3)), 1 << 19));
    draw.note("mesh{}_near{}_block{}", points, neighbours, unknowns);
    return made_by([=] { return mesh(points, neighbours, unknowns); });
  }
  if (kind == 2) {
    const int edges = number(4, 32), scale = std::ilogb(entries / edges / 2);
    draw.note("kronecker{}_edges{}", scale, edges);
    return made_by([=] { return kronecker(scale, edges); });
  }
  const int length = number(3, 200), rows = static_cast<int>(entries / length),
            cols = draw.chance(0.5) ? rows : number(rows / 8, 8L * rows);
  const int reach = kind == 3 ? cols : number(4L * length, 30'000), long_rows = draw.chance(0.4) ? number(1, 20) : 0;
  draw.note("{}x{}_length{}_reach{}_long{}", rows, cols, length, reach, long_rows);
  return made_by([=] { return scattered(rows, cols, length, reach, long_rows); });
}

}  // namespace gable::bench
