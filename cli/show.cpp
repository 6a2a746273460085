#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <iostream>

#include "common/files.hpp"
#include "common/report.hpp"

namespace gable::cli {
namespace {

/// A matrix at a lower resolution, in cells that each cover a square of it where its shape allows.
class Raster {
 public:
  Raster(const detail::Contents& a, std::int64_t side) : rows_(a.shape.count() * a.rows()), cols_(a.cols()) {
    const auto longest = static_cast<double>(std::max({rows_, cols_, side}));
    const auto cells = [&](std::int64_t size) {
      const auto in_proportion =
          static_cast<std::int64_t>(std::ceil(static_cast<double>(size) / longest * static_cast<double>(side)));
      return std::min(size, std::max(in_proportion, side / 8));
    };
    height = cells(rows_);
    width = cells(cols_);
    weights_.resize(height * width);
    // A sparse matrix weighs by its entries, a dense one by their sizes.
    for (std::int64_t k = 0; k < a.entries(); ++k) {
      if (a.structure == detail::Structure::sparse) {
        add(a.row_of(k), a.col_of(k), 1);
      } else {
        const void* values = a.values.operand.data;
        add(k / cols_, k % cols_,
            is_complex(a.type()) ? std::abs(static_cast<const std::complex<double>*>(values)[k])
                                 : std::abs(static_cast<const double*>(values)[k]));
      }
    }
  }

  double operator()(std::int64_t i, std::int64_t j) const {
    return i < height && j < width ? weights_[i * width + j] : 0;
  }
  double heaviest_finite() const {
    double most = 0;
    for (const double weight : weights_) most = std::isfinite(weight) ? std::max(most, weight) : most;
    return most;
  }

  std::int64_t height;
  std::int64_t width;

 private:
  void add(std::int64_t i, std::int64_t j, double weight) {
    const auto cell = [](std::int64_t index, std::int64_t size, std::int64_t cells) {
      const double middle = (static_cast<double>(index) + 0.5) / static_cast<double>(size);
      return std::min(cells - 1, static_cast<std::int64_t>(middle * static_cast<double>(cells)));
    };
    weights_[cell(i, rows_, height) * width + cell(j, cols_, width)] += weight;
  }

  std::int64_t rows_;
  std::int64_t cols_;
  std::vector<double> weights_;
};

/// A mark for each element of a small matrix. Otherwise Braille, whose characters have 4×2 dots.
std::string pattern_text(const detail::Contents& a) {
  const Raster raster(a, 128);
  const bool small = std::max(a.rows(), a.cols()) <= 32;
  std::string text;
  for (std::int64_t i = 0; i < raster.height; i += small ? 1 : 4) {
    text += "│";
    for (std::int64_t j = 0; j < raster.width; j += small ? 1 : 2) {
      constexpr int dot_bits[] = {0, 3, 1, 4, 2, 5, 6, 7};
      int dots = 0;
      for (int dot = 0; dot < 8; ++dot) dots |= (raster(i + dot / 2, j + dot % 2) != 0 ? 1 : 0) << dot_bits[dot];
      const std::string braille = {'\xe2', static_cast<char>(0xa0 | dots >> 6), static_cast<char>(0x80 | (dots & 63))};
      text += !small ? braille : (dots & 1) != 0 ? " ●" : " ·";
    }
    text += small ? " │\n" : "│\n";
  }
  return text;
}

/// One path for each shade, made of runs along the rows. `caption` has no character that XML treats specially.
std::string picture(const detail::Contents& a, const std::string& caption) {
  constexpr int shades = 8;
  constexpr double pixels = 768;
  const Raster raster(a, 384);
  const double heaviest = raster.heaviest_finite();
  const auto shade = [&](std::int64_t i, std::int64_t j) {
    const double weight = raster(i, j);
    if (weight == 0 || !std::isfinite(weight)) return weight == 0 ? 0 : shades;
    return std::max(1, static_cast<int>(std::ceil(shades * std::sqrt(weight / heaviest))));
  };
  std::string paths[shades + 1];
  for (std::int64_t i = 0; i < raster.height; ++i) {
    for (std::int64_t j = 0, start = 0; j < raster.width; ++j) {
      if (j + 1 < raster.width && shade(i, j + 1) == shade(i, j)) continue;
      paths[shade(i, j)] += fmt::format("M{0} {1}h{2}v1h-{2}z", start, i, j + 1 - start);
      start = j + 1;
    }
  }
  const std::int64_t width = std::max<std::int64_t>(raster.width, 1);
  const std::int64_t height = std::max<std::int64_t>(raster.height, 1);
  const double scale = pixels / static_cast<double>(std::max(width, height));
  std::string svg = fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{2:.0f}' height='{3:.0f}' viewBox='0 0 {0} {1}' "
      "shape-rendering='crispEdges'>\n"
      "<title>{4}</title>\n<rect width='{0}' height='{1}' fill='white' stroke='gray' stroke-width='{5:.4f}'/>\n",
      width, height, scale * static_cast<double>(width), scale * static_cast<double>(height), caption, 2 / scale);
  for (int s = 1; s <= shades; ++s) {
    if (paths[s].empty()) continue;
    svg += fmt::format("<path fill='#123a6b' fill-opacity='{:.2f}' d='{}'/>\n", 0.2 + 0.8 * s / shades, paths[s]);
  }
  return svg + "</svg>\n";
}

}  // namespace

void show(const Request& request) {
  if (!request.output.empty() && request.output != "-" && !request.output.ends_with(".svg")) {
    throw UsageError("the picture is SVG, so its name ends in .svg");
  }
  Request reading = request;
  reading.output.clear();
  detail::Contents a = unpacked(request, request.inputs[0], Source(reading, request.inputs[0]).read());
  const bool sparse = a.structure == detail::Structure::sparse;
  const std::string caption = fmt::format("{} {}{}", a.shape.rank == 0 ? "one" : shape_text(a.shape), name_of(a.type()),
                                          sparse ? fmt::format(", {} entries", a.entries()) : "");
  if (request.output.empty()) {
    const std::string text =
        sparse ? pattern_text(a) : to_text(with_rank(a.values.operand, std::max<int>(a.shape.rank, 1)), 6) + '\n';
    if (request.json) return print(request, {{"caption", caption}, {"text", text}});
    std::cout << caption << '\n' << text;
    return;
  }
  if (!sparse) {
    const auto type = is_complex(a.type()) ? detail::DType::complex128 : detail::DType::float64;
    a = conform(std::move(a), {type}, request.inputs[0], true);
  }
  if (request.output == "-") {
    std::cout << picture(a, caption);
  } else {
    detail::replace_file(request.output, picture(a, caption));
  }
  if (request.json) print(request, {{"caption", caption}, {"output", request.output}});
}

}  // namespace gable::cli
