#pragma once

#include <fast_float/fast_float.h>

#include <charconv>
#include <cmath>

#include "io/text/words.hpp"

// Numbers in text.
namespace gable::detail::io {

enum class Parsed : std::uint8_t { ok, not_a_number, out_of_range, not_whole, inexact };

/// Reads numbers for the type that they are bound for, so that each is rounded once and integers keep all 64 bits.
class NumberParser {
 public:
  NumberParser(std::optional<DType> bound_for, bool lossy);

  /// What the words hold: int64 or float64.
  DType type() const { return whole_ ? DType::int64 : DType::float64; }

  /// All of `text`, which may also have a plus sign, an exponent as Fortran writes it, or be Windows' 1.#INF or 1.#IND.
  Parsed parse(std::string_view text, Word& word) const;

  /// The quick way for a plain, finite number in text that is not empty. Gives its end, or null where it takes `parse`.
  const char* scan(const char* first, const char* last, Word& word) const {
    if (whole_) return scan_as<std::int64_t>(first, last, word);
    return single_ ? scan_as<float>(first, last, word) : scan_as<double>(first, last, word);
  }

  /// For where nothing declares the numbers to be real: `inexact` if `text`, which gave `word`, is an integer that a
  /// double has rounded.
  Parsed check_integer(std::string_view text, Word word) const {
    return exact_ && std::abs(std::bit_cast<double>(word)) >= 0x1p53 ? check_long_integer(text, word) : Parsed::ok;
  }

  Parsed from_double(double value, Word& word) const;

  /// The cause for a message.
  std::string explain(Parsed fault, std::string_view text) const;

 private:
  static Parsed check_long_integer(std::string_view text, Word word);

  template <class T>
  static const char* scan_as(const char* first, const char* last, Word& word) {
    T value{};
    if constexpr (std::is_integral_v<T>) {
      const auto result = std::from_chars(first, last, value);
      word = value;
      return result.ec == std::errc() ? result.ptr : nullptr;
    } else {
      // Signs are as good as random, so they are taken here, with no branch to mispredict.
      const Word negative = *first == '-';
      first += negative;
      if (first == last || *first == '-') return nullptr;
      const auto result = fast_float::from_chars(first, last, value);
      word = std::bit_cast<Word>(static_cast<double>(value)) | negative << 63;
      return result.ec == std::errc() && std::isfinite(value) ? result.ptr : nullptr;
    }
  }

  bool whole_;
  bool single_;
  bool lossy_;
  bool exact_;
};

void append_integer(std::string& text, std::int64_t value);
/// Element k of contiguous `values`, with the fewest digits that give the same number as a double. So a float comes
/// back exactly in either type. A complex number is its two parts, with a space between.
void append_element(std::string& text, const Operand& values, std::int64_t k);

}  // namespace gable::detail::io
