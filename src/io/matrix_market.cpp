// The text is taken in blocks of whole lines. All cores parse one block, in pieces, while the next is being read.
#include <array>
#include <complex>

#include "io/assemble.hpp"
#include "io/conform.hpp"
#include "io/formats.hpp"
#include "io/text.hpp"

namespace gable::detail::io {
namespace {

/// The input as blocks that each close with a line end.
class LineBlocks {
 public:
  explicit LineBlocks(Input& in) : in_(in) {}

  /// Empty at the end. A block lasts until the call after the next.
  std::string_view next() {
    std::string& block = buffers_[turn_ ^= 1];
    if (block.size() < rest_.size()) block.resize(rest_.size());
    std::size_t size = rest_.copy(block.data(), rest_.size());
    std::size_t whole = 0;
    while (whole == 0) {
      step_ = std::min(4 * step_, static_cast<std::size_t>(thread_count()) << 20);
      in_.require_memory(static_cast<double>(size), "one line");
      if (block.size() <= size + step_) block.resize(size + step_ + 1);
      const std::size_t got = in_.read(block.data() + size, step_);
      if (got < step_) {
        size += got;
        if (size > 0 && !is_line_end(block[size - 1])) block[size++] = '\n';
        whole = size;
        break;
      }
      // A CR at the very end may be half of a line end.
      const std::size_t last = std::string_view(block).substr(size, got - 1).find_last_of("\n\r");
      if (last != block.npos) whole = size + last + (block.compare(size + last, 2, "\r\n") == 0 ? 2 : 1);
      size += got;
    }
    rest_ = std::string_view(block).substr(whole, size - whole);
    return {block.data(), whole};
  }

 private:
  Input& in_;
  std::array<std::string, 2> buffers_;
  int turn_ = 0;
  std::size_t step_ = 1 << 12;
  std::string_view rest_;
};

constexpr bool opens_comment(char c) { return c == '%' || c == '#'; }

struct MarketHeader {
  bool coordinate = false;
  bool integer = false;
  int value_count = 1;  ///< 0 for a pattern, 2 for complex numbers
  Symmetry symmetry = Symmetry::general;
  Operand shape;
  std::int64_t entries = 0;

  int fields() const { return value_count + (coordinate ? 2 : 0); }
  int words() const { return std::max(value_count, 1) + (coordinate ? 1 : 0); }
};

void parse_banner(const File& file, std::string_view line, MarketHeader& header) {
  const std::string lowered = lowercase(line);
  std::string_view rest = lowered;
  rest.remove_prefix(std::min(rest.find_first_not_of("% \t"), rest.size()));
  if (!line.starts_with('%') || take_word(rest) != "matrixmarket") {
    file.fail("a Matrix Market file opens with '%%MatrixMarket', not {}", shown(line));
  }
  const auto choice = [&](std::initializer_list<std::string_view> words, const char* expected) {
    const std::string_view word = take_word(rest);
    if (!is_one_of(word, words)) file.fail("the banner has {} in place of {}", shown(word), expected);
    return word;
  };
  choice({"matrix"}, "'matrix'");
  header.coordinate = choice({"coordinate", "array"}, "'coordinate' or 'array'") == "coordinate";
  const std::string_view field = choice({"real", "double", "integer", "unsigned-integer", "complex", "pattern"},
                                        "'real', 'integer', 'complex' or 'pattern'");
  header.integer = field.ends_with("integer");
  header.value_count = field == "pattern" ? 0 : field == "complex" ? 2 : 1;
  if (header.fields() == 0) file.fail("an array has values, so it cannot be a pattern");
  const std::string_view symmetry = choice({"general", "symmetric", "skew-symmetric", "hermitian"},
                                           "'general', 'symmetric', 'skew-symmetric' or 'hermitian'");
  if (symmetry == "symmetric") header.symmetry = Symmetry::symmetric;
  if (symmetry == "skew-symmetric") header.symmetry = Symmetry::skew;
  if (symmetry == "hermitian") header.symmetry = Symmetry::hermitian;
}

void parse_sizes(const File& file, std::string_view line, MarketHeader& header) {
  std::string_view rest = line.substr(0, line.find_first_of("%#"));
  const auto rows = to_count(take_word(rest));
  const auto cols = to_count(take_word(rest));
  const auto entries = header.coordinate ? to_count(take_word(rest)) : 0;
  if (!rows || !cols || !entries || !take_word(rest).empty()) {
    file.fail("expected the numbers of {}, and found {}",
              header.coordinate ? "rows, columns and entries" : "rows and columns", shown(line));
  }
  header.shape = describe(DType::float64, 2, 1, *rows, *cols);
  if (header.symmetry != Symmetry::general && *rows != *cols) {
    file.fail("a matrix with a symmetry is square, and this one is {}", dimensions(header.shape));
  }
  column_bits_for(file, header.shape);
  if (header.coordinate) {
    header.entries = *entries;
    return;
  }
  file.require_memory(element_count(header.shape) * sizeof(Word), fmt::format("a {} array", dimensions(header.shape)));
  header.entries = *rows * *cols;
  if (header.symmetry == Symmetry::general) return;
  header.entries = (header.entries + (header.symmetry == Symmetry::skew ? -*rows : *rows)) / 2;
}

struct MarketPiece {
  std::vector<Word> words;
  std::int64_t lines = 0;
  std::optional<TextFault> fault;
};

/// Turns lines into entries, as `assemble` takes them.
class EntryParser {
 public:
  EntryParser(const MarketHeader& header, const NumberParser& numbers, int column_bits)
      : header_(header), numbers_(numbers), column_bits_(column_bits) {
    numbers.from_double(1, one_);
  }

  /// `text` closes with a line end, which stops every scan. More than `room` entries are a fault.
  MarketPiece parse(std::string_view text, std::int64_t room) const {
    MarketPiece piece;
    const char* end = text.data() + text.size();
    const char* p = text.data();
    const std::size_t first_line = text.find_first_of("\n\r") + 1;
    piece.words.reserve(text.size() / std::max<std::size_t>(first_line * 7 / 8, 6) * header_.words());
    try {
      for (; p != end; ++piece.lines) {
        p = after_blanks(p);
        if (!is_line_end(*p) && !opens_comment(*p)) {
          if (room-- == 0)
            throw TextFault{p, fmt::format("there are more than the {} entries announced", header_.entries)};
          p = parse_entry(p, end, piece.words);
        }
        while (!is_line_end(*p)) ++p;
        if (*p++ == '\r' && p != end && *p == '\n') ++p;
      }
    } catch (TextFault& fault) {
      piece.fault = std::move(fault);
    }
    return piece;
  }

 private:
  static const char* after_blanks(const char* p) {
    while (is_blank(*p)) ++p;
    return p;
  }

  const char* parse_entry(const char* p, const char* end, std::vector<Word>& words) const {
    bool must_be_zero = false;
    if (header_.coordinate) {
      const Word row = index(p, end, header_.shape.rows(), "row");
      const Word col = index(p, end, header_.shape.cols(), "column");
      words.push_back(row << column_bits_ | col);
      must_be_zero = header_.symmetry == Symmetry::skew && row == col;
    }
    for (int part = 0; part < std::max(header_.value_count, 1); ++part) {
      const Word value = header_.value_count == 0 ? one_ : number(p, end, numbers_);
      words.push_back(value);
      if (must_be_zero && value << 1 != 0) throw TextFault{p, "a skew-symmetric matrix has zeros on its diagonal"};
    }
    if (!is_line_end(*p) && !opens_comment(*p)) throw TextFault{p, wrong_count("more")};
    return p;
  }

  Word index(const char*& p, const char* end, std::int64_t size, const char* axis) const {
    Word value = 0;
    const char* stop = p;
    for (; is_digit(*stop); ++stop) value = 10 * value + (*stop - '0');
    if (is_space(*stop) && stop != p && stop - p < 19) {
      p = after_blanks(stop);
    } else {
      value = unusual_index(p, end, axis);
    }
    if (value - 1 >= static_cast<Word>(size)) refuse_index(stop, static_cast<std::int64_t>(value), size, axis);
    return value - 1;
  }

  [[gnu::noinline]] Word unusual_index(const char*& p, const char* end, const char* axis) const {
    const std::string_view text = token(p, end);
    Word value = 0;
    if (NumberParser(DType::int64, false).parse(text, value) == Parsed::ok) return value;
    throw TextFault{text.data(), fmt::format("{} is not a {} index", shown(text), axis)};
  }

  [[noreturn, gnu::noinline]] static void refuse_index(const char* p, std::int64_t value, std::int64_t size,
                                                       const char* axis) {
    throw TextFault{p, fmt::format("{0} index {1} is out of range: {0}s count from 1 to {2}", axis, value, size)};
  }

  Word number(const char*& p, const char* end, const NumberParser& numbers) const {
    Word value = 0;
    if (const char* stop = numbers.scan(p, end, value); stop != nullptr && is_space(*stop)) {
      p = after_blanks(stop);
      return value;
    }
    const std::string_view text = token(p, end);
    const Parsed status = numbers.parse(text, value);
    if (status != Parsed::ok) throw TextFault{text.data(), numbers.explain(status, text)};
    return value;
  }

  [[gnu::noinline]] std::string_view token(const char*& p, const char* end) const {
    if (is_line_end(*p) || opens_comment(*p)) throw TextFault{p, wrong_count("fewer")};
    std::string_view rest(p, end);
    const std::string_view text = take_word(rest);
    p = after_blanks(rest.data());
    return text;
  }

  std::string wrong_count(const char* found) const {
    return fmt::format("by the banner an entry is {}, and this line has {}",
                       counted(header_.fields(), "number", "numbers"), found);
  }

  MarketHeader header_;
  NumberParser numbers_;
  int column_bits_;
  Word one_ = 0;
};

/// The square array whose lower triangle `list` has column by column.
template <class T>
Storage mirror_triangle(const File& file, const Storage& list, const MarketHeader& header) {
  Storage array = file.allocate(header.shape);
  const std::int64_t n = header.shape.rows();
  const bool skew = header.symmetry == Symmetry::skew;
  const T* from = data_of<T>(list);
  T* to = data_of<T>(array);
  for (std::int64_t j = 0; j < n; ++j) {
    to[j * n + j] = skew ? T() : *from++;
    for (std::int64_t i = j + 1; i < n; ++i) {
      T value = to[i * n + j] = *from++;
      if constexpr (Complex<T>) {
        if (header.symmetry == Symmetry::hermitian) value = std::conj(value);
      } else if constexpr (std::is_integral_v<T>) {
        if (skew && value == INT64_MIN) file.fail("the negative of {} is out of range for int64", value);
      }
      to[j * n + i] = skew ? -value : value;
    }
  }
  return array;
}

class MarketReader {
 public:
  explicit MarketReader(Input& in) : in_(in), blocks_(in), text_(blocks_.next()) {
    if (text_.starts_with(utf8_mark)) text_.remove_prefix(utf8_mark.size());
    std::string_view line = next_line("its banner");
    parse_banner(here(), line, header_);
    do {
      line = next_line("the line of sizes");
    } while (opens_comment(line.front()));
    parse_sizes(here(), line, header_);

    const auto entries = static_cast<double>(header_.entries);
    if (const auto left = in_.remaining();
        left && 2 * entries * header_.fields() > static_cast<double>(in_.position() + *left)) {
      here().fail("the file is truncated: its {} bytes cannot hold {} entries", in_.position() + *left,
                  header_.entries);
    }
    here().require_memory(entries * header_.words() * sizeof(Word), counted(header_.entries, "entry", "entries"));
  }

  Contents read(std::optional<DType> bound_for) && {
    const bool complex = header_.value_count == 2;
    if (complex && bound_for && is_integer(*bound_for)) bound_for = DType::float64;
    const NumberParser numbers(header_.integer ? DType::int64 : bound_for, in_.lossy());
    header_.shape =
        describe(complex ? DType::complex128 : numbers.type(), 2, 1, header_.shape.rows(), header_.shape.cols());
    auto runs = parse_body(EntryParser(header_, numbers, column_bits_for(in_, header_.shape)));
    if (header_.coordinate) return assemble(in_, header_.shape, header_.symmetry, std::move(runs));

    Storage list = join_words(in_, header_.shape.type, runs);
    if (header_.symmetry == Symmetry::general)
      return dense_contents(from_fortran_order(in_, std::move(list), header_.shape));
    if (complex) return dense_contents(mirror_triangle<std::complex<double>>(in_, list, header_));
    if (numbers.type() == DType::int64) return dense_contents(mirror_triangle<std::int64_t>(in_, list, header_));
    return dense_contents(mirror_triangle<double>(in_, list, header_));
  }

 private:
  File here() const { return in_.part(fmt::format("line {}", line_)); }

  /// The next line that is not blank.
  std::string_view next_line(const char* expected) {
    while (true) {
      if (text_.empty()) text_ = blocks_.next();
      ++line_;
      if (text_.empty()) here().fail("the file ends before {}", expected);
      if (const std::string_view line = trimmed(take_line(text_)); !line.empty()) return line;
    }
  }

  std::vector<std::vector<Word>> parse_body(const EntryParser& parser) {
    std::vector<std::vector<Word>> runs;
    std::int64_t room = header_.entries;
    do {
      const std::vector<std::string_view> texts = split_into_pieces(text_);
      std::vector<MarketPiece> pieces(texts.size());
      parallel_for(std::ssize(texts) + 1, [&](std::int64_t task) {
        if (task == 0) {
          text_ = blocks_.next();
        } else {
          pieces[task - 1] = parser.parse(texts[task - 1], room);
        }
      });
      for (std::size_t k = 0; k < pieces.size(); ++k) {
        MarketPiece& piece = pieces[k];
        if (std::ssize(piece.words) > room * header_.words()) piece = parser.parse(texts[k], room);
        if (piece.fault) {
          line_ += piece.lines + 1;
          here().fail("{}", piece.fault->cause);
        }
        line_ += piece.lines;
        room -= std::ssize(piece.words) / header_.words();
        runs.push_back(std::move(piece.words));
      }
    } while (!text_.empty());
    if (room > 0) {
      here().fail("the file is truncated: it ends after {} of {} entries", header_.entries - room, header_.entries);
    }
    return runs;
  }

  Input& in_;
  LineBlocks blocks_;
  std::string_view text_;
  std::int64_t line_ = 0;
  MarketHeader header_;
};

}  // namespace

Contents read_matrix_market(Input& in, std::optional<DType> bound_for) { return MarketReader(in).read(bound_for); }

void write_matrix_market(Output& out, Contents contents) {
  const bool sparse = contents.structure == Structure::sparse;
  if (!sparse) contents = to_structure(out, to_matrix(out, std::move(contents), "Matrix Market"), Structure::dense);
  const Contents& a = contents;
  const char* field = is_complex(a.type()) ? "complex" : is_real(a.type()) ? "real" : "integer";
  out.write(fmt::format("%%MatrixMarket matrix {} {} general\n{} {}{}\n", sparse ? "coordinate" : "array", field,
                        a.rows(), a.cols(), sparse ? fmt::format(" {}", a.entries()) : ""));
  write_each(out, a.entries(), [&](std::string& text, std::int64_t k) {
    if (sparse) {
      append_integer(text, a.row_of(k) + 1);
      text += ' ';
      append_integer(text, a.col_of(k) + 1);
      text += ' ';
    }
    append_element(text, a.values.operand, sparse ? k : k % a.rows() * a.cols() + k / a.rows());
    text += '\n';
  });
}

}  // namespace gable::detail::io
