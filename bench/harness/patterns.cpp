#include "harness/patterns.hpp"

#include <gable/detail/parallel.hpp>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <random>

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

}  // namespace

const Pattern& stencil(int side, Stencil points) { return remembered<make_stencil>(side, points); }
const Pattern& power_law(int n) { return remembered<make_power_law>(n); }

}  // namespace gable::bench
