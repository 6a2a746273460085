#include "runtime/operands/overlap.hpp"

#include <algorithm>
#include <numeric>

#include "portable/base.hpp"
#include "runtime/fail.hpp"

namespace gable::detail {
namespace {

/// Σ step x, with each x from 0 to its `most`. Two arrays overlap where such a sum reaches a certain total.
class BoundedSum {
 public:
  void add(std::int64_t step, std::int64_t most) {
    if (step == 0 || most == 0) return;
    step = std::abs(step);
    Summand* place = std::find_if(terms_, terms_ + count_, [&](const Summand& term) { return term.step <= step; });
    if (place == terms_ + count_ || place->step != step) {
      std::copy_backward(place, terms_ + count_, terms_ + count_ + 1);
      *place = {step, 0};
      ++count_;
    }
    place->most += most;
  }

  /// Also true where the search runs out of patience.
  bool may_reach(std::int64_t total) { return search(0, total); }

 private:
  struct Summand {
    std::int64_t step, most;
  };

  bool search(int first, std::int64_t total) {
    if (first == count_) return total == 0;
    const auto [step, most] = terms_[first];
    std::int64_t rest = 0;
    std::int64_t divisor = step;
    for (int i = first + 1; i < count_; ++i) {
      rest += terms_[i].step * terms_[i].most;
      divisor = std::gcd(divisor, terms_[i].step);
    }
    if (total < 0 || total % divisor != 0) return false;
    for (std::int64_t x = ceil_div(std::max<std::int64_t>(total - rest, 0), step); x <= std::min(most, total / step);
         ++x) {
      if (--patience_ < 0 || search(first + 1, total - x * step)) return true;
    }
    return false;
  }

  Summand terms_[8] = {};  // largest step first
  int count_ = 0;
  int patience_ = 1 << 12;
};

/// The addresses of an array's first and last bytes.
std::pair<std::int64_t, std::int64_t> extent_of(const Operand& a) {
  std::int64_t low = reinterpret_cast<std::intptr_t>(a.data);
  std::int64_t high = low + a.element_size - 1;
  for (int axis = 0; axis < 3; ++axis) {
    (a.strides[axis] < 0 ? low : high) += (a.shape[axis] - 1) * a.strides[axis] * a.element_size;
  }
  return {low, high};
}

/// Whether two positions that first differ on `axis` may be one element.
bool repeats_from(const Operand& a, int axis) {
  if (a.shape[axis] == 1) return false;
  if (a.strides[axis] == 0) return true;
  BoundedSum sum;
  sum.add(a.strides[axis], a.shape[axis] - 2);
  std::int64_t total = -std::abs(a.strides[axis]);
  for (int later = axis + 1; later < 3; ++later) {
    sum.add(a.strides[later], 2 * (a.shape[later] - 1));
    total += std::abs(a.strides[later]) * (a.shape[later] - 1);
  }
  return total >= 0 && sum.may_reach(total);
}

}  // namespace

bool overlaps(const Operand& a, const Operand& b) {
  if (a.empty() || b.empty()) return false;
  const auto [a_low, a_high] = extent_of(a);
  const auto [b_low, b_high] = extent_of(b);
  if (a_high < b_low || b_high < a_low) return false;
  // Counting a's bytes up from its first and b's down from its last, they meet where the two offsets span the gap.
  BoundedSum sum;
  for (const Operand* x : {&a, &b}) {
    for (int axis = 0; axis < 3; ++axis) sum.add(x->strides[axis] * x->element_size, x->shape[axis] - 1);
    sum.add(1, x->element_size - 1);
  }
  return sum.may_reach(b_high - a_low);
}

bool identical(const Operand& a, const Operand& b) {
  if (a.data != b.data || a.element_size != b.element_size || a.conjugated != b.conjugated) return false;
  for (int axis = 0; axis < 3; ++axis) {
    if (a.shape[axis] != b.shape[axis] || (a.shape[axis] > 1 && a.strides[axis] != b.strides[axis])) return false;
  }
  return true;
}

void require_distinct_elements(const char* operation, const Operand& output) {
  if (is_contiguous(output) || !(repeats_from(output, 0) || repeats_from(output, 1) || repeats_from(output, 2))) return;
  std::string strides;
  for (int axis = 3 - output.rank; axis < 3; ++axis) {
    strides += fmt::format("{}{}", strides.empty() ? "" : ", ", output.strides[axis]);
  }
  fail<ArgumentError>("{}: the {} output, with strides ({}), overlaps itself", operation, shape_text(output), strides);
}

}  // namespace gable::detail
