#include "io/matrix_market/entries.hpp"

#include <cstring>

namespace gable::detail::io {
namespace {

/// The value of the digits that open eight bytes, all at once: an index's length is too uneven for a loop to be
/// predicted. Gives how many there are.
[[gnu::always_inline]] inline int leading_digits(const char* text, Word& value) {
  constexpr Word each = 0x0101010101010101;
  Word bytes = 0;
  std::memcpy(&bytes, text, sizeof bytes);
  bytes ^= '0' * each;
  const int count = std::countr_zero(((bytes + (0x80 - 10) * each) | bytes) & 0x80 * each) / 8;
  bytes <<= -8 * count & 63;
  bytes = (bytes * 10 + (bytes >> 8)) & 0x00ff00ff00ff00ff;
  bytes = (bytes * 100 + (bytes >> 16)) & 0x0000ffff0000ffff;
  value = (bytes * 10000 + (bytes >> 32)) & 0xffffffff;
  return count;
}

class EntryParser {
 public:
  EntryParser(const MarketHeader& header, const NumberParser& numbers) : header_(header), numbers_(numbers) {
    numbers.from_double(1, one_);
  }

  MarketPiece parse(std::string_view text, std::int64_t room, std::vector<Word> memory) const {
    MarketPiece piece{std::move(memory)};
    piece.words.clear();
    const char* end = text.data() + text.size();
    const char* p = text.data();
    try {
      for (; p != end; ++piece.lines) {
        p = after_blanks(p);
        if (!is_line_end(*p) && !opens_comment(*p)) {
          if (room-- == 0)
            throw TextFault{p, fmt::format("there are more than the {} entries announced", header_.entries)};
          p = parse_entry(p, end, piece.words);
        }
        while (!is_line_end(*p)) ++p;
        p += p[0] == '\r' && p + 1 != end && p[1] == '\n' ? 2 : 1;
      }
    } catch (TextFault& fault) {
      piece.fault = std::move(fault);
    }
    return piece;
  }

 private:
  static const char* after_blanks(const char* p) {
    while (*p <= ' ' && is_blank(*p)) ++p;
    return p;
  }

  const char* parse_entry(const char* p, const char* end, std::vector<Word>& words) const {
    bool must_be_zero = false;
    if (header_.coordinate) {
      const Word row = index(p, end, header_.shape.rows(), "row");
      const Word col = index(p, end, header_.shape.cols(), "column");
      words.push_back(row << header_.column_bits | col);
      must_be_zero = header_.symmetry == Symmetry::skew && row == col;
    }
    for (int part = 0; part < std::max(header_.value_count, 1); ++part) {
      const Word value = header_.value_count == 0 ? one_ : number(p, end);
      words.push_back(value);
      if (must_be_zero && value << 1 != 0) throw TextFault{p, "a skew-symmetric matrix has zeros on its diagonal"};
    }
    if (!is_line_end(*p) && !opens_comment(*p)) throw TextFault{p, wrong_count("more")};
    return p;
  }

  [[gnu::always_inline]] Word index(const char*& p, const char* end, std::int64_t size, const char* axis) const {
    Word value = 0;
    const char* stop = end - p > 8 ? p + leading_digits(p, value) : p;
    for (; is_digit(*stop); ++stop) value = 10 * value + (*stop - '0');
    if (is_space(*stop) && stop != p && stop - p < 19) {
      p = after_blanks(stop + (*stop == ' '));
    } else {
      value = unusual_index(p, end, axis);
    }
    if (value - 1 >= static_cast<Word>(size)) refuse_index(p, static_cast<std::int64_t>(value), size, axis);
    return value - 1;
  }

  [[gnu::noinline]] Word unusual_index(const char*& p, const char* end, const char* axis) const {
    const std::string_view text = token(p, end);
    Word value = 0;
    if (NumberParser(DType::int64, false).parse(text, value) == Parsed::ok) return value;
    throw TextFault{start_of(text), fmt::format("{} is not a {} index", shown(text), axis)};
  }

  [[noreturn, gnu::noinline]] static void refuse_index(const char* p, std::int64_t value, std::int64_t size,
                                                       const char* axis) {
    throw TextFault{p, fmt::format("{0} index {1} is out of range: {0}s count from 1 to {2}", axis, value, size)};
  }

  Word number(const char*& p, const char* end) const {
    Word value = 0;
    if (const char* stop = numbers_.scan(p, end, value); stop != nullptr && is_space(*stop)) {
      p = after_blanks(stop);
      return value;
    }
    const std::string_view text = token(p, end);
    const Parsed status = numbers_.parse(text, value);
    if (status != Parsed::ok) throw TextFault{start_of(text), numbers_.explain(status, text)};
    return value;
  }

  [[gnu::noinline]] std::string_view token(const char*& p, const char* end) const {
    if (is_line_end(*p) || opens_comment(*p)) throw TextFault{p, wrong_count("fewer")};
    std::string_view rest(p, end);
    const std::string_view text = take_word(rest);
    p = after_blanks(start_of(rest));
    return text;
  }

  std::string wrong_count(const char* found) const {
    return fmt::format("by the banner an entry is {}, and this line has {}",
                       counted(header_.fields(), "number", "numbers"), found);
  }

  MarketHeader header_;
  NumberParser numbers_;
  Word one_ = 0;
};

}  // namespace

void parse_market_entries(std::string_view text, const MarketHeader& header, const NumberParser& numbers,
                          std::int64_t room, MarketPiece& piece) {
  piece = EntryParser(header, numbers).parse(text, room, std::move(piece.words));
}

}  // namespace gable::detail::io
