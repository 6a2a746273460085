#pragma once

#include <gable/detail/parallel.hpp>

#include <algorithm>
#include <vector>

#include "io/bytes/output.hpp"

// Lines and words. A line ends in LF, CRLF or CR. Nothing here depends on the locale.
namespace gable::detail::io {

inline constexpr std::string_view utf8_mark = "\xef\xbb\xbf";

constexpr bool is_blank(int c) { return c == ' ' || c == '\t' || c == '\v' || c == '\f'; }
constexpr bool is_line_end(int c) { return c == '\n' || c == '\r'; }
constexpr bool is_space(int c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
constexpr bool is_digit(int c) { return c >= '0' && c <= '9'; }

constexpr std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string lowercase(std::string_view text);
bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words);
/// Digits alone, as a number that fits.
std::optional<std::int64_t> to_count(std::string_view digits);
/// "1 cell" or "2 cells".
std::string counted(std::int64_t count, std::string_view one, std::string_view many);

/// Removes the first line from `text`, and gives it without its end.
std::string_view take_line(std::string_view& text);
/// Removes the first word from `text`; empty if there is none.
std::string_view take_word(std::string_view& text);
/// Removes from `text` what stands before the first `separator`, and that too.
std::string_view take_until(std::string_view& text, char separator);
std::int64_t count_line_ends(std::string_view text);
/// `text` cut at line ends into pieces that each suit one task.
std::vector<std::string_view> split_into_pieces(std::string_view text);

/// A fault at a place in some text, for whoever knows that place's line to report.
struct TextFault {
  const char* where;
  std::string cause;
  std::int64_t column = 0;  ///< of a table, from 1
};

/// Writes the text that `append(text, k)` adds for each k in [0, count), made on all cores.
template <class Append>
void write_each(Output& out, std::int64_t count, const Append& append) {
  constexpr std::int64_t grain = 1 << 13;
  const std::int64_t round = grain * 4 * thread_count();
  std::vector<std::string> texts((std::min(count, round) + grain - 1) / grain);
  for (std::int64_t start = 0; start < count; start += round) {
    parallel_ranges(std::min(round, count - start), grain, [&](std::int64_t first, std::int64_t last) {
      std::string text = std::move(texts[first / grain]);
      for (std::int64_t k = first; k < last; ++k) append(text, start + k);
      texts[first / grain] = std::move(text);
    });
    for (std::string& text : texts) {
      out.write(text);
      text.clear();
    }
  }
}

}  // namespace gable::detail::io
