#include "support/ordering.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gable::test {
namespace {

bool comes_before(Wide a, Wide b) { return a < b || (std::isnan(b) && !std::isnan(a)); }

std::vector<int64_t> stable_order(const std::vector<Wide>& line, bool descending) {
  std::vector<int64_t> order(line.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](int64_t i, int64_t j) {
    return descending ? comes_before(line[j], line[i]) : comes_before(line[i], line[j]);
  });
  return order;
}

}  // namespace

testing::AssertionResult is_in_order(const detail::Operand& given, Per per, Order order, const detail::Operand& values,
                                     const detail::Operand& indices) {
  const auto lines_of = [&](const detail::Operand& a) {
    return a.data == nullptr ? Reference() : per == Per::col ? Reference(a).t() : Reference(a);
  };
  const Reference all = lines_of(given), found = lines_of(values), places = lines_of(indices);
  const int64_t length = all.cols(), keep = std::max(found.cols(), places.cols());
  for (int64_t line = 0; line < all.count() * all.rows(); ++line) {
    const std::vector<Wide> own(all.begin() + line * length, all.begin() + (line + 1) * length);
    const std::vector<int64_t> expected = stable_order(own, order == Order::descending);
    for (int64_t i = 0; i < keep; ++i) {
      const Wide x = own[expected[i]], y = values.data != nullptr ? found[line * keep + i] : x;
      const bool is_same =
          (x == y || (std::isnan(x) && std::isnan(y))) && (is_half(given.type) || std::signbit(x) == std::signbit(y));
      if (!is_same || (indices.data != nullptr && places[line * keep + i] != expected[i]))
        return testing::AssertionFailure() << "place " << i << " of line " << line << " should have element "
                                           << expected[i] << ", " << x << ", and has " << y;
    }
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult are_nearest(const Reference& queries, const Reference& points, const detail::Array& distances,
                                     const detail::Array& rows) {
  const Reference lengths = distances, found = rows;
  const Wide eps = epsilon(operand_of(distances).type);
  for (int64_t q = 0; q < queries.rows(); ++q) {
    std::vector<Wide> squares(points.rows());
    for (int64_t p = 0; p < points.rows(); ++p) {
      for (int64_t j = 0; j < points.cols(); ++j)
        squares[p] += (queries(q, j) - points(p, j)) * (queries(q, j) - points(p, j));
    }
    const std::vector<int64_t> expected = stable_order(squares, false);
    for (int64_t i = 0; i < found.cols(); ++i) {
      const Wide exact = std::sqrt(squares[expected[i]]), length = lengths(q, i);
      const bool is_close =
          length == exact || std::abs(length - exact) <= 8 * eps * exact || (std::isnan(exact) && std::isnan(length));
      if (found(q, i) != expected[i] || !is_close) {
        return testing::AssertionFailure() << "neighbour " << i << " of query " << q << " is " << found(q, i) << " at "
                                           << length << ", and should be " << expected[i] << " at " << exact;
      }
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace gable::test
