#include <gable/detail/storage.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace gable::detail {
namespace {

constexpr std::int64_t most_shown_whole = 1000;
constexpr std::int64_t edge = 3;  // what a larger array shows at each end of an axis

template <class T>
T value_at(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

template <class T>
std::string complex_text(const char* bytes, int precision) {
  return fmt::format("{:.{}g}{:+.{}g}i", value_at<T>(bytes), precision, value_at<T>(bytes + sizeof(T)), precision);
}

/// With no more digits than tell the type's values apart.
template <class T>
std::string short_text(const char* bytes, int precision) {
  return fmt::format("{:.{}g}", float{value_at<T>(bytes)}, std::min(precision, std::numeric_limits<T>::max_digits10));
}

std::string element_text(const Operand& a, const char* bytes, int precision) {
  switch (a.type) {
    case DType::boolean:
      return *bytes != 0 ? "true" : "false";
    case DType::int32:
      return fmt::to_string(value_at<std::int32_t>(bytes));
    case DType::int64:
      return fmt::to_string(value_at<std::int64_t>(bytes));
    case DType::float32:
      return fmt::format("{:.{}g}", value_at<float>(bytes), precision);
    case DType::float64:
      return fmt::format("{:.{}g}", value_at<double>(bytes), precision);
    case DType::float16:
      return short_text<half>(bytes, precision);
    case DType::bfloat16:
      return short_text<bfloat16>(bytes, precision);
    case DType::complex64:
      return complex_text<float>(bytes, precision);
    case DType::complex128:
      return complex_text<double>(bytes, precision);
    default:
      const auto* first = reinterpret_cast<const unsigned char*>(bytes);
      return fmt::format("<{:02x}>", fmt::join(first, first + a.element_size, ""));
  }
}

/// Copies the ends of each axis of `from` that is longer than in `to`.
void copy_corners(const Operand& to, const Operand& from, int axis = 0) {
  if (axis == 3) return transfer("print", to, from);
  if (to.shape[axis] == from.shape[axis]) return copy_corners(to, from, axis + 1);
  const auto ends = [&](const Operand& a, std::int64_t first) { return slice("print", a, Axis(axis), first, edge); };
  copy_corners(ends(to, 0), ends(from, 0), axis + 1);
  copy_corners(ends(to, edge), ends(from, from.shape[axis] - edge), axis + 1);
}

/// Nested brackets, as NumPy prints them.
struct Printer {
  const Operand& whole;
  const Operand& shown;
  std::vector<std::string> cells = {};
  std::size_t width = 0;
  std::size_t next = 0;
  std::string text = {};

  void print(int axis) {
    if (axis == 3) {
      text += fmt::format("{:>{}}", cells[next++], width);
      return;
    }
    const std::string gap = axis == 2 ? " " : std::string(2 - axis, '\n') + std::string(axis + whole.rank - 2, ' ');
    text += '[';
    for (std::int64_t i = 0; i < shown.shape[axis]; ++i) {
      if (i > 0) text += gap;
      if (i == edge && shown.shape[axis] != whole.shape[axis]) text += "..." + gap;
      print(axis + 1);
    }
    text += ']';
  }
};

}  // namespace

std::string to_text(const Operand& a, int precision) {
  if (a.empty()) return a.rank == 1 ? "[]" : fmt::format("[] ({})", shape_text(a));
  Operand shown = a;
  if (a.size() > most_shown_whole) {
    for (std::int64_t& extent : shown.shape) extent = std::min(extent, 2 * edge);
  }
  std::vector<char> bytes(shown.bytes());
  copy_corners(wrap(shown, bytes.data(), Device::cpu()), a);

  Printer printer{a, shown};
  for (std::size_t at = 0; at < bytes.size(); at += a.element_size) {
    printer.cells.push_back(element_text(a, &bytes[at], std::max(precision, 1)));
    printer.width = std::max(printer.width, printer.cells.back().size());
  }
  printer.print(3 - a.rank);
  return printer.text;
}

}  // namespace gable::detail
