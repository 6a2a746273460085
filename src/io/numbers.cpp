#include "io/numbers.hpp"

#include <fmt/compile.h>

#include "io/element_types.hpp"
#include "io/text.hpp"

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

}  // namespace

NumberParser::NumberParser(std::optional<DType> bound_for, bool lossy)
    : whole_(bound_for && is_integer(*bound_for) && !lossy),
      single_(bound_for == DType::float32 || bound_for == DType::complex64),
      lossy_(lossy) {}

Parsed NumberParser::parse(std::string_view text, Word& word) const {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  if (text.empty()) return Parsed::not_a_number;
  if (scan(text.data(), text.data() + text.size(), word) == text.data() + text.size()) return Parsed::ok;

  std::string respelt;
  if (const std::size_t exponent = text.find_first_of("dD"); exponent != text.npos) {
    respelt = text;
    respelt[exponent] = 'e';
    text = respelt;
  }
  double value = 0;
  const Parsed status = single_ ? parse_real<float>(text, lossy_, value) : parse_real<double>(text, lossy_, value);
  if (status != Parsed::ok) return status;
  // Beyond 2⁵³, the digits of an integer that is spelt as a real number may not all have survived.
  return whole_ && std::isfinite(value) && std::abs(value) >= 0x1p53 ? Parsed::out_of_range : from_double(value, word);
}

Parsed NumberParser::from_double(double value, Word& word) const {
  if (whole_ && (value != std::trunc(value) || std::abs(value) >= 0x1p63)) return Parsed::not_whole;
  word = whole_ ? std::bit_cast<Word>(static_cast<std::int64_t>(value)) : std::bit_cast<Word>(value);
  return Parsed::ok;
}

std::string NumberParser::explain(Parsed fault, std::string_view text) const {
  if (fault == Parsed::not_a_number) return fmt::format("{} is not a number", shown(text));
  if (fault == Parsed::not_whole) return fmt::format("{} is not an integer; --lossy allows it", shown(text));
  return fmt::format("{} is out of range for {}; --lossy allows it", shown(text),
                     single_ ? "float32" : name_of(type()));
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
