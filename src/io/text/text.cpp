#include "io/text/text.hpp"

#include <charconv>

namespace gable::detail::io {

std::string lowercase(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return result;
}

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

std::optional<std::int64_t> to_count(std::string_view digits) {
  if (digits.empty() || !is_digit(digits.front())) return std::nullopt;
  std::int64_t count = 0;
  const char* last = digits.data() + digits.size();
  const auto [end, error] = std::from_chars(start_of(digits), last, count);
  if (end != last || error != std::errc()) return std::nullopt;
  return count;
}

std::string counted(std::int64_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line(text.begin(), std::ranges::find_if(text, [](char c) { return is_line_end(c); }));
  text.remove_prefix(line.size());
  if (text.starts_with('\r')) text.remove_prefix(1);
  if (text.starts_with('\n')) text.remove_prefix(1);
  return line;
}

std::string_view take_word(std::string_view& text) {
  const auto space = [](char c) { return is_space(c); };
  const auto first = std::ranges::find_if_not(text, space);
  const auto last = std::find_if(first, text.end(), space);
  text = {last, text.end()};
  return {first, last};
}

std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view head = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(head.size() + 1, text.size()));
  return head;
}

std::int64_t count_line_ends(std::string_view text) {
  std::int64_t count = 0;
  char previous = 0;
  for (const char c : text) {
    count += c == '\r' || (c == '\n' && previous != '\r');
    previous = c;
  }
  return count;
}

std::vector<std::string_view> split_into_pieces(std::string_view text) {
  constexpr std::size_t piece_bytes = std::size_t{1} << 18;
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    std::string_view rest = text.substr(std::min(piece_bytes, text.size()));
    take_line(rest);
    pieces.push_back(text.substr(0, text.size() - rest.size()));
    text = rest;
  }
  return pieces;
}

}  // namespace gable::detail::io
