// Writes Kaldi's compressed matrices: CM, or CM2 for up to 8 rows, as Kaldi chooses.
#include <algorithm>
#include <array>
#include <cmath>

#include "io/formats.hpp"
#include "io/kaldi/object.hpp"

namespace gable::detail::io {
namespace {

class Compressor {
 public:
  Compressor(Output& out, const Contents& a)
      : out_(out), rows_(a.shape.rows()), cols_(a.shape.cols()), values_(a.entries()) {
    for (std::int64_t k = 0; k < a.entries(); ++k)
      values_[k] = a.type() == DType::float32 ? data_of<const float>(a.values)[k]
                                              : static_cast<float>(data_of<const double>(a.values)[k]);
    const auto [least, most] = std::ranges::minmax(values_);
    least_ = least;
    range_ = most > least ? most - least : 1 + std::abs(least);
    // Kaldi's decoding multiplies a difference by up to 128.
    if (!std::isfinite(128 * range_) || std::ranges::any_of(values_, [](float x) { return std::isnan(x); }))
      out.fail("a compressed matrix cannot hold a NaN, an infinity, or a range past 2e36");
  }

  void write() const {
    out_.write(rows_ > 8 ? "CM " : "CM2 ");
    out_.write_value(least_);
    out_.write_value(range_);
    out_.write_value(static_cast<std::int32_t>(rows_));
    out_.write_value(static_cast<std::int32_t>(cols_));
    if (rows_ > 8) return write_by_columns();
    for (const float x : values_) out_.write_value(static_cast<std::uint16_t>(code_of(x)));
  }

 private:
  int code_of(float x) const { return static_cast<int>(std::clamp((x - least_) / range_, 0.0F, 1.0F) * 65535 + 0.499); }

  /// A column's bytes lie on the three lines between its least value, its quartiles and its largest.
  void write_by_columns() const {
    std::string codes;
    std::vector<float> column(rows_);
    for (std::int64_t j = 0; j < cols_; ++j) {
      for (std::int64_t i = 0; i < rows_; ++i) column[i] = values_[i * cols_ + j];
      const std::array<std::int64_t, 4> ranks{0, rows_ / 4, rows_ / 4 * 3, rows_ - 1};
      std::array<float, 4> knots{};
      for (int k = 0, code = -1; k < 4; ++k) {
        std::nth_element(column.begin() + ranks[std::max(k - 1, 0)], column.begin() + ranks[k], column.end());
        code = std::clamp(code_of(column[ranks[k]]), code + 1, 65532 + k);
        out_.write_value(static_cast<std::uint16_t>(code));
        knots[k] = least_ + range_ * (1.0F / 65535) * static_cast<float>(code);
      }
      for (std::int64_t i = 0; i < rows_; ++i) {
        constexpr int starts[] = {0, 64, 192, 255};
        const float x = values_[i * cols_ + j];
        const int k = x < knots[1] ? 0 : x < knots[2] ? 1 : 2;
        const float share =
            knots[k + 1] > knots[k] ? std::clamp((x - knots[k]) / (knots[k + 1] - knots[k]), 0.0F, 1.0F) : 0;
        codes += static_cast<char>(starts[k] + std::lround(share * static_cast<float>(starts[k + 1] - starts[k])));
      }
    }
    out_.write(codes);
  }

  Output& out_;
  std::int64_t rows_, cols_;
  std::vector<float> values_;
  float least_, range_;
};

}  // namespace

void write_compressed_matrix(Output& out, const Contents& a) { Compressor(out, a).write(); }

}  // namespace gable::detail::io
