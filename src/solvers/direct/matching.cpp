// A maximum transversal by searches in depth that look ahead for a free row, in phases (Pothen and Fan, 1990).
#include "solvers/direct/matching.hpp"

#include <algorithm>

namespace gable::detail::direct {
namespace {

class Matching {
 public:
  Matching(const Lists& columns, const double* sizes)
      : columns_(columns), sizes_(sizes), row_of_(columns.count(), -1), col_of_(row_of_), visited_in_(row_of_) {}

  IndexList run() && {
    for (std::int32_t j = 0; j < columns_.count(); ++j) {
      if (std::ranges::binary_search(columns_[j], j)) row_of_[j] = col_of_[j] = j;
    }
    for (bool grew = true; std::exchange(grew, false); ++phase_) {
      for (std::int32_t j = 0; j < columns_.count(); ++j) {
        if (row_of_[j] < 0 && augment(j)) grew = true;
      }
    }
    return std::move(row_of_);
  }

 private:
  /// The one with the largest entry, or -1.
  std::int32_t free_row(std::int32_t col) const {
    std::int32_t best = -1;
    for (std::int32_t k = columns_.offsets[col]; k < columns_.offsets[col + 1]; ++k) {
      if (col_of_[columns_.items[k]] < 0 && (best < 0 || sizes_[k] > sizes_[best])) best = k;
    }
    return best < 0 ? -1 : columns_.items[best];
  }

  /// No row is visited twice in a phase. The phases go through a column's rows in alternate directions.
  bool augment(std::int32_t start) {
    path_.assign(1, {start, 0});
    while (!path_.empty()) {
      auto& [col, tried] = path_.back();
      if (std::int32_t row = tried == 0 ? free_row(col) : -1; row >= 0) {
        for (; !path_.empty(); path_.pop_back()) row = std::exchange(row_of_[col_of_[row] = path_.back().first], row);
        return true;
      }
      const auto rows = columns_[col];
      if (tried == rows.size()) {
        path_.pop_back();
        continue;
      }
      const std::int32_t row = rows[phase_ % 2 == 0 ? tried : rows.size() - 1 - tried];
      ++tried;
      if (std::exchange(visited_in_[row], phase_) != phase_) path_.emplace_back(col_of_[row], 0);
    }
    return false;
  }

  const Lists& columns_;
  const double* sizes_;
  IndexList row_of_, col_of_, visited_in_;
  std::int32_t phase_ = 0;
  std::vector<std::pair<std::int32_t, std::size_t>> path_;  ///< columns, and how many rows of each were tried
};

}  // namespace

IndexList match_columns(const Lists& columns, const double* sizes) { return Matching(columns, sizes).run(); }

}  // namespace gable::detail::direct
