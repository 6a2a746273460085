#pragma once

#include <gable/detail/profile.hpp>
#include <gable/gable.hpp>

#include <cmath>
#include <functional>
#include <limits>
#include <optional>
#include <span>

#include "support/support.hpp"

namespace gable::test {

inline constexpr Wide infinity = std::numeric_limits<Wide>::infinity();
inline constexpr Wide not_a_number = std::numeric_limits<Wide>::quiet_NaN();

/// Runs `body` on the CPU once for each instruction set that the library has code for and this machine runs, and on a
/// GPU once.
void for_each_instruction_set(const std::function<void()>& body);

/// Each new kernel costs a GPU a compilation, and the emulator a slow one, so a sweep takes fewer cases there.
inline int cases(int cpu, int gpu, int emulator) { return on_emulator() ? emulator : on_gpu() ? gpu : cpu; }

/// `value(i, j)` for each position.
Reference tabulated(int64_t rows, int64_t cols, const std::function<Wide(int64_t, int64_t)>& value);

using Line = std::span<Wide>;

/// `function` of each row, column or item, in the order of a Reduced. With no `Per`, of all elements.
Reference reduced(const Reference& a, std::optional<Per> per, const std::function<Wide(Line)>& function);
/// `a` with each line changed in place.
Reference with_lines(Reference a, std::optional<Per> per, const std::function<void(Line)>& change);

Wide plain_sum(Line x);
Wide plain_logsumexp(Line x);

/// Row k holds `values[k]`, a vector of the length of `like`. One kernel computes them all.
template <class T, class U>
Matrix<T> stacked(const Vector<U>& like, const std::vector<Expr<T>>& values) {
  auto rows = Matrix<T>::uninitialized(std::ssize(values), like.size());
  const auto row = row_index(rows);
  Expr<T> chosen = values[0];
  for (int64_t k = 1; k < std::ssize(values); ++k) chosen = where(row == k, values[k], chosen);
  rows = chosen;
  return rows;
}

}  // namespace gable::test
