#include "io/table/layout.hpp"

#include <functional>
#include <span>

#include "io/table/cells.hpp"
#include "io/table/records.hpp"

namespace gable::detail::io {
namespace {

enum class CellKind : std::uint8_t {
  empty,
  number,
  name,
  damaged  ///< no number, but no name either: "12 kg", "?", "#REF!"
};

/// Whether `text` opens with a digit of ASCII, or a full-width, Arabic or Devanagari one, after any signs and symbols.
bool opens_as_number(std::string_view text) {
  constexpr std::string_view symbols[] = {"€", "£", "¥", "₹", "−", "–", "—", "－", "±", "≈", "≤", "≥"};
  while (!text.empty()) {
    const auto* symbol = std::ranges::find_if(symbols, [&](std::string_view each) { return text.starts_with(each); });
    if (symbol == std::end(symbols) && text.find_first_of("+-.,($<>~ \"'") != 0) break;
    text.remove_prefix(symbol == std::end(symbols) ? 1 : symbol->size());
  }
  constexpr std::pair<std::string_view, std::string_view> digits[] = {
      {"0", "9"}, {"０", "９"}, {"\u0660", "\u0669"}, {"\u06f0", "\u06f9"}, {"\u0966", "\u096f"}};
  return std::ranges::any_of(digits, [&](const auto& range) {
    const std::string_view first = text.substr(0, range.first.size());
    return first >= range.first && first <= range.second;
  });
}

CellKind kind_of(std::string_view cell, CellParser& parser) {
  if (cell.empty()) return CellKind::empty;
  if (Word word = 0; parser.parse(cell, start_of(cell), word) == Parsed::ok) return CellKind::number;
  const std::string text = lowercase(cell);
  const auto is_letter = [](unsigned char c) { return (c >= 'a' && c <= 'z') || c > 0x7f; };
  const bool stands_for_none =
      is_sheet_error(cell) || is_one_of(text, {"null", "none", "nil", "missing", "n.a.", "n.d."});
  const bool is_phrase = std::ranges::count_if(text, is_letter) > 3 && text.find(' ') != text.npos;
  if (stands_for_none || (opens_as_number(text) && !is_phrase) || std::ranges::none_of(text, is_letter))
    return CellKind::damaged;
  return CellKind::name;
}

/// What the layout needs of a row. The counts are of the cells that may be wanted.
struct RowSketch {
  std::string_view line;
  std::string_view below;
  std::int64_t size = 0;
  std::int64_t extent = 0;  ///< up to the last cell that is not empty
  std::int64_t numbers = 0;
  std::int64_t names = 0;
  std::int64_t damaged = 0;
  CellKind first = CellKind::empty;
  std::optional<std::int64_t> first_count;
  bool counts_from_zero = false;  ///< 0, 1, 2..., after an empty cell or not: pandas' default names
  bool has_fraction = false;
  bool may_be_one_number = false;  ///< two cells like "1,05", which no number would be written as
  bool gap_below = false;

  bool has_figures() const { return numbers + damaged > 0; }
  bool opens_with_quote() const { return trimmed(line).starts_with('"'); }
  bool closes_with_quote() const { return trimmed(line).ends_with('"'); }
};

/// "2-4,7" as 1, 2, 3, 6.
std::vector<std::int64_t> parse_columns(const File& file, std::string_view list, std::size_t most) {
  std::vector<std::int64_t> columns;
  for (std::string_view rest = list; !rest.empty();) {
    std::string_view range = take_until(rest, ',');
    const bool single = range.find('-') == range.npos;
    const auto first = to_count(trimmed(take_until(range, '-')));
    const auto last = single ? first : to_count(trimmed(range));
    if (!first || !last || *first < 1 || *last < *first)
      file.fail("{} takes a list such as 2-5,8, not {}", option("columns"), shown(list));
    if (static_cast<std::size_t>(*last) > most) file.fail("no row has column {}", *last);
    for (std::int64_t column = *first; column <= *last; ++column) columns.push_back(column - 1);
  }
  return columns;
}

class LayoutFinder {
 public:
  LayoutFinder(const File& file, std::string_view text, char delimiter, const TableOptions& options)
      : text_(text),
        options_(options),
        layout_{.delimiter = delimiter, .columns = parse_columns(file, options.columns, text.size())} {
    sketch_rows();
    if (rows_.empty()) file.fail("the file has no rows of numbers");
    auto found = std::find_if(rows_.rbegin(), rows_.rend(), [](const RowSketch& row) { return row.numbers > 0; });
    if (found == rows_.rend()) found = std::find_if(rows_.rbegin(), rows_.rend(), std::mem_fn(&RowSketch::has_figures));
    if (found == rows_.rend()) {
      const std::int64_t size = rows_.back().size;
      if (!layout_.columns.empty() && std::ranges::max(layout_.columns) >= size) refuse_width(rows_.back(), size);
      refuse(rows_.front(), fmt::format("found no numbers in {} from {} on; {} or {} may help",
                                        counted(std::ssize(rows_), "row", "rows"), shown(rows_.front().line),
                                        option("delimiter"), option("skip_lines")));
    }
    typical_ = *found;
    typical_index_ = rows_.rend() - found - 1;
  }

  TableLayout find() && {
    const std::size_t start = !options_.header ? guess_start() : *options_.header ? after_given_header() : 0;
    if (start == rows_.size()) refuse(rows_.back(), "there are no rows below the header");
    const std::span<const RowSketch> body = std::span(rows_).subspan(start);
    layout_.body = text_.substr(body.front().line.data() - text_.data());
    std::int64_t extent = 0;
    std::int64_t longest = 0;
    for (const RowSketch& row : body) {
      extent = std::max(extent, row.extent);
      longest = std::max(longest, row.size);
    }
    layout_.width = options_.missing ? extent : std::min(body.front().size, extent);

    layout_.has_labels = start > 0 && fit_header(rows_[start - 1], body);
    if (layout_.has_header) layout_.header = rows_[start - 1].line;
    if (!layout_.has_header) examine_bare(body);
    if (options_.missing) {
      // Empty cells are data then, even where they fill the first rows or the last columns.
      if (!layout_.has_header) layout_.width = longest;
      if (start == 0 || layout_.has_header) layout_.body = start == 0 ? text_ : rows_[start - 1].below;
    }
    if (layout_.columns.empty()) {
      for (std::int64_t j = options_.row_labels.value_or(layout_.has_labels) ? 1 : 0; j < layout_.width; ++j)
        layout_.columns.push_back(j);
    }
    if (layout_.columns.empty() || std::ranges::max(layout_.columns) >= layout_.width)
      refuse_width(body.front(), layout_.width);
    return std::move(layout_);
  }

 private:
  [[noreturn]] static void refuse(const RowSketch& row, std::string cause) {
    throw TextFault{start_of(row.line), std::move(cause)};
  }

  [[noreturn]] static void refuse_width(const RowSketch& row, std::int64_t cells) {
    refuse(row, fmt::format("the row has only {}", counted(cells, "cell", "cells")));
  }

  void sketch_rows() {
    CellParser parser(options_, NumberParser(DType::float64, true));
    std::vector<std::int64_t> wanted = layout_.columns;
    std::ranges::sort(wanted);
    for (RecordReader records(text_, layout_.delimiter); rows_.size() < sampled_rows && records.next();) {
      if (!rows_.empty() && (records.follows_blank_line() || records.is_empty())) rows_.back().gap_below = true;
      if (records.is_empty()) continue;
      const auto& cells = records.cells();
      RowSketch& row =
          rows_.emplace_back(RowSketch{.line = records.line(), .below = records.rest(), .size = std::ssize(cells)});
      row.first = kind_of(cells[0], parser);
      row.first_count = to_count(cells[0]);
      row.may_be_one_number = row.size == 2 && cells[1].size() > 1 && cells[1][0] == '0' && to_count(cells[1]);
      row.counts_from_zero = row.size > 1;
      for (std::int64_t j = 0, corner = cells[0].empty(); j < row.size; ++j) {
        const CellKind kind = kind_of(cells[j], parser);
        if (kind != CellKind::empty) row.extent = j + 1;
        if (j >= corner) row.counts_from_zero &= to_count(cells[j]) == j - corner;
        if (wanted.empty() ? j == 0 && options_.row_labels == true : !std::ranges::binary_search(wanted, j)) continue;
        row.numbers += kind == CellKind::number;
        row.names += kind == CellKind::name;
        row.damaged += kind == CellKind::damaged;
        row.has_fraction |= cells[j].find_first_of(".,") != cells[j].npos;
      }
    }
  }

  bool has_named_rows() const { return typical_.first == CellKind::name; }

  /// A row with figures may still be a title, or a note such as "Rows:,178".
  bool is_surely_data(const RowSketch& row) const {
    if (row.numbers == 0 && (row.damaged == 0 || row.names > 0)) return false;
    if (row.first != CellKind::name) return true;
    return row.extent >= typical_.extent && (has_named_rows() || (row.size == typical_.size && !row.gap_below));
  }

  bool names_columns(const RowSketch& row) const {
    if (row.numbers > 0 || row.names == 0) return false;
    if (!layout_.columns.empty()) return true;
    const bool label_alone = has_named_rows() && row.extent == 1 && row.size == typical_.size;
    return !label_alone && row.extent >= typical_.extent - 1 && 2 * (row.names + row.damaged) >= row.extent - 1;
  }

  bool is_title(const RowSketch& row) const {
    if (row.size == typical_.size && (has_named_rows() || (row.has_figures() && !row.gap_below))) return false;
    return !row.has_figures() || (!has_named_rows() && (row.gap_below || row.numbers <= row.names));
  }

  /// Whether a row that has numbers names the columns all the same.
  bool is_header_of_numbers(const RowSketch& row) const {
    if (row.opens_with_quote() && row.closes_with_quote() && !typical_.closes_with_quote()) return true;
    if (row.first == CellKind::empty && row.size == typical_.size && row.extent == row.size) {
      return row.names > 0 || row.counts_from_zero || typical_.first == CellKind::name ||
             typical_.first == CellKind::damaged;
    }
    return row.counts_from_zero && row.size == typical_.size - 1;
  }

  std::size_t guess_start() const {
    std::size_t data = 0;
    while (data < typical_index_ && !is_surely_data(rows_[data])) ++data;
    std::size_t start = data;
    while (start > 0 && !names_columns(rows_[start - 1])) --start;
    if (start > 0 && !rows_[start - 1].gap_below) return start;
    if (start == 0) {
      while (start < data && is_title(rows_[start])) ++start;
    }
    if (start == typical_index_) return start;
    const RowSketch& row = rows_[start];
    if (is_header_of_numbers(row)) return start + 1;
    if (row.counts_from_zero && std::any_of(&row, &rows_.back() + 1, std::mem_fn(&RowSketch::has_fraction))) {
      refuse(row, fmt::format("0, 1, 2... may be data, or the names that pandas gives columns: give {} or {}",
                              option("header", "true"), option("header", "false")));
    }
    return start;
  }

  std::size_t after_given_header() const {
    const auto is_above_header = [&](const RowSketch& row) {
      return row.first == CellKind::name &&
             (row.extent < typical_.extent - 1 || (row.gap_below && row.extent < typical_.extent));
    };
    std::size_t header = 0;
    while (header + 1 < typical_index_ && is_above_header(rows_[header])) ++header;
    return header + 1;
  }

  /// What the rows alone can show, with no header to check them against.
  void examine_bare(std::span<const RowSketch> body) {
    // R quotes labels, and never numbers.
    layout_.has_labels = std::ranges::all_of(body, [](const RowSketch& row) {
      return row.first_count && row.opens_with_quote() && !row.closes_with_quote();
    });
    if (options_.delimiter || layout_.delimiter != ',' || std::ranges::any_of(body, &RowSketch::has_fraction)) return;
    if (const auto row = std::ranges::find_if(body, &RowSketch::may_be_one_number); row != body.end()) {
      refuse(*row, fmt::format("{} may be one number or two: give {} or {}", shown(row->line), option("decimal", ","),
                               option("delimiter", ",")));
    }
  }

  /// Checks the row above the body against it. Gives whether the first column holds row labels.
  bool fit_header(const RowSketch& above, std::span<const RowSketch> body) {
    const RowSketch& first = body.front();
    if (above.size >= layout_.width && above.extent <= first.size) {
      layout_.has_header = true;
      layout_.width = std::max(layout_.width, above.extent);
      return above.first == CellKind::empty && above.extent > 0;
    }
    if (above.gap_below && options_.header != true) return false;
    if (above.size == first.size - 1 && above.extent == layout_.width - 1) {
      layout_.has_header = true;
      if (options_.row_labels || !layout_.columns.empty()) return false;
      if (first.first == CellKind::name || (first.opens_with_quote() && !first.closes_with_quote())) return true;
      bool whole = true;
      bool counting = above.size > 1 && body.size() > 1 && first.first_count <= 1;
      for (std::size_t i = 0; i < body.size(); ++i) {
        whole &= body[i].first_count.has_value();
        counting = counting && whole && *body[i].first_count == *first.first_count + static_cast<std::int64_t>(i);
      }
      if (counting) return true;
      if (whole) {
        refuse(above,
               fmt::format("{} above rows of {} cells: give {} if each row opens with a label, "
                           "{} if this is a title, or {} if the commas mark decimals",
                           counted(above.size, "name stands", "names stand"), layout_.width,
                           option("row_labels", "true"), option("row_labels", "false"), option("delimiter", ";")));
      }
    }
    if (options_.missing && above.extent > first.size && layout_.delimiter != ' ') {
      layout_.has_header = true;
      layout_.width = std::max(layout_.width, above.extent);
      return above.first == CellKind::empty;
    }
    // Between blanks, a title or a name may have any number of words.
    if (above.size > 1 && (layout_.delimiter != ' ' || above.counts_from_zero)) {
      refuse(first,
             fmt::format("the row has {}, and the header above it {}; {} passes over a title, and "
                         "{} fills short rows",
                         counted(first.size, "cell", "cells"), above.extent, option("skip_lines"), option("missing")));
    }
    return false;
  }

  std::string_view text_;
  const TableOptions& options_;
  TableLayout layout_;
  std::vector<RowSketch> rows_;
  /// The last of the sampled rows that has numbers, which is as far from titles as can be.
  RowSketch typical_;
  std::size_t typical_index_ = 0;
};

}  // namespace

TableLayout find_layout(const File& file, std::string_view text, char delimiter, const TableOptions& options) {
  return LayoutFinder(file, text, delimiter, options).find();
}

}  // namespace gable::detail::io
