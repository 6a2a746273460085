#include <gable/detail/parallel.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

#include "io/arrays/conform.hpp"
#include "io/arrays/element_types.hpp"
#include "io/text/numbers.hpp"

namespace gable::detail::io {
namespace {

/// Sets `to` to what stands in for `x`, and says whether that lost no more than floating-point rounding does.
template <class To, class From>
bool convert_value(From x, To& to) {
  if constexpr (Half<From>) {
    return convert_value(float{x}, to);
  } else if constexpr (Complex<To>) {
    typename To::value_type parts[2] = {};
    bool kept = true;
    if constexpr (Complex<From>) {
      kept = convert_value(x.imag(), parts[1]);
      kept &= convert_value(x.real(), parts[0]);
    } else {
      kept = convert_value(x, parts[0]);
    }
    to = {parts[0], parts[1]};
    return kept;
  } else if constexpr (Complex<From>) {
    return convert_value(x.real(), to) && x.imag() == 0;
  } else if constexpr (std::is_same_v<To, bool>) {
    to = x != From(0);
    return x == From(to);
  } else if constexpr (std::is_floating_point_v<Computing<To>>) {
    to = static_cast<To>(x);
    const Computing<To> kept = to;
    if constexpr (std::is_floating_point_v<From>) {
      return std::isinf(kept) == std::isinf(x);
    } else {
      return kept >= -0x1p63 && kept < 0x1p63 && static_cast<std::int64_t>(kept) == x;
    }
  } else if constexpr (std::is_floating_point_v<From>) {
    using Limits = std::numeric_limits<To>;
    constexpr auto bound = -static_cast<From>(Limits::min());
    const bool fits = x >= -bound && x < bound;
    to = fits ? static_cast<To>(x) : std::isnan(x) ? 0 : x < 0 ? Limits::min() : Limits::max();
    return fits && static_cast<From>(to) == x;
  } else {
    using Limits = std::numeric_limits<To>;
    to = static_cast<To>(std::clamp<std::int64_t>(x, Limits::min(), Limits::max()));
    return to == static_cast<std::int64_t>(x);
  }
}

std::string entry_place(const Contents& contents, std::int64_t k) {
  const auto at = [](std::int64_t i, std::int64_t j) { return fmt::format("row {}, column {}", i + 1, j + 1); };
  if (contents.structure == Structure::sparse) return at(contents.row_of(k), contents.col_of(k));
  if (contents.structure != Structure::dense || contents.shape.rank != 2) return fmt::format("element {}", k + 1);
  return at(k / contents.cols(), k % contents.cols());
}

[[noreturn]] void refuse_value(const File& file, const Contents& contents, std::int64_t k, DType type) {
  std::string value;
  append_element(value, contents.values.operand, k);
  if (const std::size_t space = value.find(' '); space != value.npos) {
    value = fmt::format("the complex number {}i", value.replace(space, 1, value[space + 1] == '-' ? "" : "+"));
  }
  file.fail("{}: {} cannot hold {}; {} allows the loss", entry_place(contents, k), name_of(type), value,
            option("lossy"));
}

/// Converts a range of elements. Gives the first whose loss is not allowed, or else `last`.
using ConvertRange = std::int64_t (*)(const void* from, void* to, std::int64_t first, std::int64_t last, bool lossy);

ConvertRange converter(DType from_type, DType to_type) {
  ConvertRange chosen = nullptr;
  with_type(from_type, [&]<class From>(From* /*tag*/) {
    with_type(to_type, [&]<class To>(To* /*tag*/) {
      chosen = [](const void* from, void* to, std::int64_t k, std::int64_t last, bool lossy) {
        while (k < last && (convert_value(static_cast<const From*>(from)[k], static_cast<To*>(to)[k]) || lossy)) ++k;
        return k;
      };
    });
  });
  return chosen;
}

}  // namespace

Contents to_type(const File& file, Contents contents, DType type) {
  if (contents.type() == type) return contents;
  const Operand& old = contents.values.operand;
  Storage values = file.allocate(describe(type, old.rank, old.count(), old.rows(), old.cols()));
  const ConvertRange convert = converter(old.type, type);
  parallel_ranges(old.size(), 1 << 16, [&](std::int64_t first, std::int64_t last) {
    const std::int64_t stop = convert(old.data, values.operand.data, first, last, file.lossy());
    if (stop != last) refuse_value(file, contents, stop, type);
  });
  contents.shape.type = type;
  contents.shape.element_size = values.operand.element_size;
  contents.values = std::move(values);
  return contents;
}

}  // namespace gable::detail::io
