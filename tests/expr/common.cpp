#include "expr/common.hpp"

#include <hwy/targets.h>

#include <algorithm>

namespace gable::test {

void for_each_instruction_set(const std::function<void()>& body) {
  if (on_gpu()) return body();
  const int64_t supported = hwy::SupportedTargets();
  // Lower bits are better targets, so leaving out those below one makes it the choice.
  for (const int64_t target : {int64_t{HWY_AVX3}, int64_t{HWY_AVX2}, int64_t{HWY_SSSE3}, int64_t{HWY_NEON}}) {
    if ((supported & target) == 0) continue;
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(supported & -target);
    body();
  }
  hwy::SetSupportedTargetsForTest(0);
}

Reference tabulated(int64_t rows, int64_t cols, const std::function<Wide(int64_t, int64_t)>& value) {
  Reference result(rows, cols);
  for (int64_t i = 0; i < rows; ++i) {
    for (int64_t j = 0; j < cols; ++j) result(i, j) = value(i, j);
  }
  return result;
}

Reference with_lines(Reference a, std::optional<Per> per, const std::function<void(Line)>& change) {
  if (per == Per::col) return with_lines(a.t(), Per::row, change).t();
  const int64_t length = !per ? a.size() : per == Per::row ? a.cols() : a.rows() * a.cols();
  for (int64_t first = 0; first < a.size(); first += length) change(Line(&a[first], length));
  return a;
}

Reference reduced(const Reference& a, std::optional<Per> per, const std::function<Wide(Line)>& function) {
  std::vector<Wide> values;
  with_lines(a, per, [&](Line line) { values.push_back(function(line)); });
  Reference result(std::ssize(values));
  std::ranges::copy(values, result.begin());
  return result;
}

Wide plain_sum(Line x) {
  Wide total = 0;
  for (const Wide value : x) total += value;
  return total;
}

Wide plain_logsumexp(Line x) {
  Wide total = 0;
  for (const Wide value : x) total += std::exp(value);
  return std::log(total);
}

}  // namespace gable::test
