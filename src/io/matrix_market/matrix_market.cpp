// The text is taken in blocks of whole lines. All cores parse one block, in pieces, while the next is being read.
#include <array>
#include <complex>

#include "io/arrays/conform.hpp"
#include "io/formats.hpp"
#include "io/matrix_market/entries.hpp"
#include "io/rows/row_choice.hpp"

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
      step_ = std::min(4 * step_, static_cast<std::size_t>(std::min(thread_count(), 32)) << 21);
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
  header.column_bits = column_bits_for(file, header.shape);
  if (header.coordinate) {
    header.entries = *entries;
    return;
  }
  header.entries = *rows * *cols;
  if (header.symmetry == Symmetry::general) return;
  header.entries = (header.entries + (header.symmetry == Symmetry::skew ? -*rows : *rows)) / 2;
}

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
  MarketReader(Input& in, RowChoice* choice) : in_(in), blocks_(in), text_(blocks_.next()) {
    if (text_.starts_with(utf8_mark)) text_.remove_prefix(utf8_mark.size());
    std::string_view line = next_line("its banner");
    parse_banner(here(), line, header_);
    do {
      line = next_line("the line of sizes");
    } while (opens_comment(line.front()));
    parse_sizes(here(), line, header_);
    const File sizes = here().limited_to(in_.announced_limit());
    if (choice == nullptr && !header_.coordinate) {
      sizes.require_memory(element_count(header_.shape) * sizeof(Word),
                           fmt::format("a {} array", dimensions(header_.shape)));
    }

    const auto entries = static_cast<double>(header_.entries);
    if (const auto left = in_.remaining();
        left && 2 * entries * header_.fields() > static_cast<double>(in_.position() + *left)) {
      here().fail("the file is truncated: its {} bytes cannot hold {} entries", in_.position() + *left,
                  header_.entries);
    }
    if (choice == nullptr) {
      sizes.require_memory(entries * header_.words() * sizeof(Word), counted(header_.entries, "entry", "entries"));
    } else {
      choice->settle(header_.shape.rows());
      sieve_.emplace(header_, choice->range);
    }
  }

  Contents read(std::optional<DType> bound_for) && {
    const bool complex = header_.value_count == 2;
    if (complex && bound_for && is_integer(*bound_for)) bound_for = DType::float64;
    // Integers keep all of their bits until they are converted, unless the loss is allowed anyway.
    if (header_.integer && !in_.lossy()) bound_for = DType::int64;
    const NumberParser numbers(bound_for, in_.lossy());
    header_.shape =
        describe(complex ? DType::complex128 : numbers.type(), 2, 1, header_.shape.rows(), header_.shape.cols());
    WordRuns runs = parse_body(numbers);
    if (sieve_) return sieve_->finish(in_, std::move(runs));
    if (header_.coordinate) return assemble(in_, header_.shape, header_.symmetry, std::move(runs));

    Storage list = join_words(in_, header_.shape.type, std::exchange(runs, {}).runs());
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

  WordRuns parse_body(const NumberParser& numbers) {
    WordRuns runs;
    std::vector<MarketPiece> pieces;
    std::int64_t room = header_.entries;
    std::size_t kept = 0;
    do {
      const std::vector<std::string_view> texts = split_into_pieces(text_);
      pieces.resize(std::max(pieces.size(), texts.size()));
      parallel_for(std::ssize(texts) + 1, [&](std::int64_t task) {
        if (task == 0) {
          text_ = blocks_.next();
        } else {
          parse_market_entries(texts[task - 1], header_, numbers, room, pieces[task - 1]);
        }
      });
      std::vector<std::span<Word>> places;
      for (std::size_t k = 0; k < texts.size(); ++k) {
        MarketPiece& piece = pieces[k];
        // Only now is it known which line is one too many.
        if (std::ssize(piece.words) > room * header_.words())
          parse_market_entries(texts[k], header_, numbers, room, piece);
        line_ += piece.lines + (piece.fault ? 1 : 0);
        if (piece.fault) here().fail("{}", piece.fault->cause);
        room -= std::ssize(piece.words) / header_.words();
        if (sieve_) sieve_->sift(piece.words);
        kept += piece.words.size();
        in_.require_memory(static_cast<double>(kept * sizeof(Word)), "the entries");
        places.push_back(runs.add(in_, piece.words.size()));
      }
      parallel_for(std::ssize(places), [&](std::int64_t k) { std::ranges::copy(pieces[k].words, places[k].begin()); });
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
  std::optional<MarketSieve> sieve_;
};

}  // namespace

Contents read_matrix_market(Input& in, std::optional<DType> bound_for, RowChoice* choice) {
  return MarketReader(in, choice).read(bound_for);
}

std::string market_head(const Operand& shape, std::optional<std::int64_t> entries) {
  const char* field = is_complex(shape.type) ? "complex" : is_inexact(shape.type) ? "real" : "integer";
  return fmt::format("%%MatrixMarket matrix {} {} general\n{} {}{}\n", entries ? "coordinate" : "array", field,
                     shape.rows(), shape.cols(), entries ? fmt::format(" {}", *entries) : "");
}

void write_market_entries(Output& out, const Contents& a, RowRange lines, std::int64_t first_row) {
  const bool sparse = a.structure == Structure::sparse;
  write_each(out, lines.count, [&](std::string& text, std::int64_t line) {
    const std::int64_t k = lines.first + line;
    if (sparse) {
      append_integer(text, first_row + a.row_of(k) + 1);
      text += ' ';
      append_integer(text, a.col_of(k) + 1);
      text += ' ';
    }
    append_element(text, a.values.operand, sparse ? k : k % a.rows() * a.cols() + k / a.rows());
    text += '\n';
  });
}

void write_matrix_market(Output& out, Contents contents) {
  const bool sparse = contents.structure == Structure::sparse;
  if (!sparse) contents = to_structure(out, to_matrix(out, std::move(contents), "Matrix Market"), Structure::dense);
  out.write(market_head(contents.shape, sparse ? std::optional(contents.entries()) : std::nullopt));
  write_market_entries(out, contents, {0, contents.entries()}, 0);
}

}  // namespace gable::detail::io
