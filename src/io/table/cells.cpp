#include "io/table/cells.hpp"

#include <limits>

namespace gable::detail::io {
namespace {

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  if (text.find(from) == text.npos) return;
  std::string result;
  for (std::string_view rest = text; !rest.empty();) {
    const bool found = rest.starts_with(from);
    result += found ? to : rest.substr(0, 1);
    rest.remove_prefix(found ? from.size() : 1);
  }
  text = std::move(result);
}

/// Removes the separators of a number whose groups are sound, and leaves any other text for the parser to refuse.
void remove_groups(std::string& text, char separator) {
  const std::size_t start = text.starts_with('-') || text.starts_with('+') ? 1 : 0;
  const std::size_t stop = std::min(text.find_first_not_of(std::string("0123456789") + separator, start), text.size());
  if (stop == start || !is_digit(text[start]) || text[start] == '0') return;
  std::string digits;
  for (std::size_t k = start; k < stop; ++k) {
    if ((text[k] == separator) != ((stop - k) % 4 == 0)) return;
    if (text[k] != separator) digits += text[k];
  }
  text.replace(start, stop - start, digits);
}

}  // namespace

void MarkEvidence::note(const char* row, std::string_view cell, std::size_t mark) {
  if (mark == cell.npos) return;
  if (first_row == nullptr) {
    first_row = row;
    first_cell = cell;
  }
  const std::size_t sign = is_digit(cell.front()) ? 0 : 1;
  const bool may_group = mark > sign && mark <= sign + 3 && cell[sign] != '0' && cell.size() == mark + 4 &&
                         to_count(cell.substr(mark + 1));
  certain |= !may_group;
}

void MarkEvidence::merge(const MarkEvidence& later) {
  const bool either = certain || later.certain;
  if (first_row == nullptr) *this = later;
  certain = either;
}

void DecimalEvidence::require_clear(char delimiter) const {
  if (point.first_row != nullptr && comma.first_row != nullptr) {
    throw TextFault{std::max(point.first_row, comma.first_row),
                    fmt::format("{} has a point and {} a comma: if one of them groups thousands, name it with {}",
                                shown(point.first_cell), shown(comma.first_cell), option("thousands"))};
  }
  // Semicolons go with decimal commas, and all other delimiters with points.
  const MarkEvidence& unusual = delimiter == ';' ? point : comma;
  if (unusual.first_row != nullptr && !unusual.certain) {
    const char* mark = delimiter == ';' ? "." : ",";
    throw TextFault{unusual.first_row,
                    fmt::format("the '{}' in {} may mark decimals or thousands: give {} or {}", mark,
                                shown(unusual.first_cell), option("decimal", mark), option("thousands", mark))};
  }
}

Parsed CellParser::parse_unusual(std::string_view cell, const char* row, Word& word) {
  std::string text = lowercase(cell);
  if (!text.empty() && !is_digit(text.back())) {
    if (is_one_of(text, {"na", "n/a", "#n/a", "<na>"}))
      return numbers_.from_double(std::numeric_limits<double>::quiet_NaN(), word);
    if (text == "true" || text == "false") return numbers_.from_double(text == "true" ? 1 : 0, word);
  }
  replace_all(text, "\u2212", "-");
  if (text.find('#') != text.npos) {
    // 1.#INF has the same meaning with either mark.
    replace_all(text, ",#", ".#");
    return numbers_.parse(text, word);
  }
  // Groups are beyond doubt where they are set off by no-break spaces, or by one mark while the other follows.
  char separator = thousands_;
  for (const std::string_view space : {"\u00a0", "\u202f", "\xa0"}) {
    if (separator == 0 && text.find(space) != text.npos) separator = ' ';
    if (separator == ' ') replace_all(text, space, " ");
  }
  const bool both_marks = text.find('.') != text.npos && text.find(',') != text.npos;
  if (separator == 0 && both_marks) separator = text[text.find_first_of(".,")];
  if (separator != 0) remove_groups(text, separator);

  const std::size_t mark = text.find_first_of(".,");
  const bool comma = mark != text.npos && text[mark] == ',';
  if (mark != text.npos && decimal_ != 0 && text[mark] != decimal_) return Parsed::not_a_number;
  if (comma) text[mark] = '.';
  const Parsed status = numbers_.parse(text, word);
  if (comma) text[mark] = ',';
  if (status != Parsed::ok) return status;
  if (decimal_ == 0) (comma ? evidence.comma : evidence.point).note(row, text, mark);
  return numbers_.check_integer(text, word);
}

}  // namespace gable::detail::io
