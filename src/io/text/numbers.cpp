#include "io/text/numbers.hpp"

#include <fmt/compile.h>

#include <limits>

#include "io/arrays/element_types.hpp"
#include "io/text/text.hpp"

namespace gable::detail::io {
namespace {

template <class T>
Parsed parse_real(std::string_view text, bool lossy, double& wide) {
  T value{};
  const char* last = text.data() + text.size();
  const auto result = fast_float::from_chars(start_of(text), last, value);
  if (result.ec == std::errc::invalid_argument || result.ptr != last) return Parsed::not_a_number;
  wide = value;
  const bool in_digits = is_digit(text.back()) || text.back() == '.';
  return std::isinf(value) && in_digits && !lossy ? Parsed::out_of_range : Parsed::ok;
}

/// "inf" or "nan" for what Microsoft's C library printed until 2015: 1.#INF, 1.#IND, 1.#QNAN or 1.#SNAN, padded with
/// zeros to the precision. Empty for anything else, such as the 1.#J that a lower precision makes of two of them.
std::string_view windows_word(std::string_view unsigned_text) {
  const std::string text = lowercase(unsigned_text);
  const std::string_view word = std::string_view(text).substr(0, text.find_last_not_of("0e+") + 1);
  if (word == "1.#inf") return "inf";
  return is_one_of(word, {"1.#ind", "1.#qnan", "1.#snan"}) ? "nan" : "";
}

/// Whether Fortran has left out the letter of an exponent of three digits, as in 3.14-114. A range such as 12.5-100
/// has neither the single leading digit of its E and ES formats nor the decimals of the others.
bool lacks_exponent_letter(std::string_view unsigned_text) {
  if (unsigned_text.size() < 6) return false;
  const std::size_t sign = unsigned_text.size() - 4;
  const std::size_t point = unsigned_text.find('.');
  return unsigned_text.find_first_of("+-") == sign && point < sign && (point <= 1 || sign - point > 3) &&
         to_count(unsigned_text.substr(sign + 1)) >= 100;
}

/// `text` as C would write it.
std::string respelt(std::string_view text) {
  const std::string_view magnitude = text.substr(text.starts_with('-') ? 1 : 0);
  std::string result(text);
  if (magnitude.starts_with("1.#")) {
    if (const std::string_view word = windows_word(magnitude); !word.empty()) {
      result.replace(text.size() - magnitude.size(), magnitude.size(), word);
    }
  } else if (const std::size_t letter = text.find_first_of("dD"); letter != text.npos) {
    result[letter] = 'e';
  } else if (lacks_exponent_letter(magnitude)) {
    result.insert(result.size() - 4, 1, 'e');
  }
  return result;
}

}  // namespace

NumberParser::NumberParser(std::optional<DType> bound_for, bool lossy)
    : whole_(bound_for && is_integer(*bound_for)),
      single_(bound_for == DType::float32 || bound_for == DType::complex64),
      lossy_(lossy),
      exact_(!lossy && (!bound_for || bound_for == DType::float64 || bound_for == DType::complex128)) {}

Parsed NumberParser::parse(std::string_view text, Word& word) const {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  if (text.empty()) return Parsed::not_a_number;
  if (scan(text.data(), text.data() + text.size(), word) == text.data() + text.size()) return Parsed::ok;

  const std::string plain = respelt(text);
  double value = 0;
  const Parsed status = single_ ? parse_real<float>(plain, lossy_, value) : parse_real<double>(plain, lossy_, value);
  if (status != Parsed::ok) return status;
  // Beyond 2⁵³, the digits of an integer that is spelt as a real number may not all have survived.
  if (whole_ && !lossy_ && std::isfinite(value) && std::abs(value) >= 0x1p53) return Parsed::out_of_range;
  return from_double(value, word);
}

Parsed NumberParser::check_long_integer(std::string_view text, Word word) {
  if (text.find_first_not_of("+-0123456789") != text.npos) return Parsed::ok;
  const std::string_view digits = text.substr(text.find_first_not_of("+-0"));
  const double value = std::abs(std::bit_cast<double>(word));
  if (fmt::format("{:.0f}", value) == digits) return Parsed::ok;
  if (value <= 0x1p64) return Parsed::inexact;
  // Past every integer type, this is a real number that was padded with zeros, unless it has more digits than one has.
  const std::size_t significant = digits.find_last_not_of('0') + 1;
  return significant <= std::numeric_limits<double>::max_digits10 ? Parsed::ok : Parsed::inexact;
}

Parsed NumberParser::from_double(double value, Word& word) const {
  word = std::bit_cast<Word>(value);
  if (!whole_) return Parsed::ok;
  const bool fits = std::abs(value) < 0x1p63;
  if (!lossy_ && (!fits || value != std::trunc(value))) return Parsed::not_whole;
  word = fits ? static_cast<std::int64_t>(value) : std::isnan(value) ? 0 : value < 0 ? INT64_MIN : INT64_MAX;
  return Parsed::ok;
}

std::string NumberParser::explain(Parsed fault, std::string_view text) const {
  if (fault == Parsed::not_a_number) return fmt::format("{} is not a number", shown(text));
  const std::string lossy = option("lossy");
  if (fault == Parsed::not_whole) return fmt::format("{} is not an integer; {} allows it", shown(text), lossy);
  if (fault == Parsed::inexact) {
    return fmt::format(
        "float64 cannot hold the integer {}; {} keeps one of 64 bits, {} leaves its column out, and {} rounds it",
        shown(text), option("dtype", "int64"), option("columns"), lossy);
  }
  return fmt::format("{} is out of range for {}; {} allows it", shown(text), single_ ? "float32" : name_of(type()),
                     lossy);
}

void append_integer(std::string& text, std::int64_t value) {
  const fmt::format_int digits(value);
  text.append(digits.data(), digits.size());
}

void append_element(std::string& text, const Operand& values, std::int64_t k) {
  const auto append_real = [&](double x) {
    char digits[32];
    text.append(digits, fmt::format_to(digits, FMT_COMPILE("{}"), x));
  };
  with_type(values.type, [&]<class T>(T* /*tag*/) {
    const T x = static_cast<const T*>(values.data)[k];
    if constexpr (Complex<T>) {
      append_real(x.real());
      text += ' ';
      append_real(x.imag());
    } else if constexpr (std::is_integral_v<T>) {
      append_integer(text, x);
    } else {
      append_real(x);
    }
  });
}

}  // namespace gable::detail::io
