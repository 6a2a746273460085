// Kaldi's matrices, vectors and packed matrices, as text, as binary, and compressed.
#include "io/kaldi/object.hpp"

#include <array>
#include <utility>

#include "io/arrays/conform.hpp"
#include "io/formats.hpp"
#include "io/text/numbers.hpp"
#include "io/text/text.hpp"

namespace gable::detail::io {
namespace {

constexpr std::size_t longest_token = 1024;

std::int64_t require_kaldi_size(Input& in, std::int32_t size) {
  if (size < 0) in.fail("{}: a size of {} is negative", in.place(), size);
  return size;
}

Storage read_kaldi_elements(Input& in, const Operand& shape) {
  const std::string what = fmt::format("a {} {} array", dimensions(shape), name_of(shape.type));
  return laid_over(shape, in.read_announced(element_count(shape) * shape.element_size, what));
}

/// The decoding repeats Kaldi's own mix of float and double arithmetic, so that it gives the same bits.
class CompressedMatrix {
 public:
  explicit CompressedMatrix(Input& in)
      : in_(in), min_(in.read_value<float>("the header")), range_(in.read_value<float>("the header")) {
    rows_ = require_kaldi_size(in, in.read_value<std::int32_t>("the header"));
    cols_ = require_kaldi_size(in, in.read_value<std::int32_t>("the header"));
  }

  /// CM2 and CM3: each element is a fraction of the whole range.
  template <class Code>
  Storage decode_linear() const {
    const Buffer codes = read_codes(static_cast<double>(rows_) * sizeof(Code));
    Storage matrix = allocate();
    const auto step = static_cast<float>(range_ * (1.0 / std::numeric_limits<Code>::max()));
    const auto* first = static_cast<const Code*>(codes.data());
    std::transform(first, first + rows_ * cols_, data_of<float>(matrix), [&](Code code) { return min_ + code * step; });
    return matrix;
  }

  /// CM: four percentiles for each column, then column by column a byte that lies on one of the lines between them.
  Storage decode_by_columns() const {
    using Percentiles = std::array<std::uint16_t, 4>;
    const Buffer codes = read_codes(static_cast<double>(rows_) + sizeof(Percentiles));
    Storage matrix = allocate();
    const auto* columns = static_cast<const Percentiles*>(codes.data());
    const auto* code = reinterpret_cast<const std::uint8_t*>(columns + cols_);
    for (std::int64_t j = 0; j < cols_; ++j) {
      float knots[4];
      for (int k = 0; k < 4; ++k) knots[k] = min_ + range_ * (1.0F / 65535) * columns[j][k];
      for (std::int64_t i = 0; i < rows_; ++i, ++code) {
        constexpr int starts[] = {0, 64, 192, 255};
        const int k = (*code > starts[1]) + (*code > starts[2]);
        const float rise = (knots[k + 1] - knots[k]) * static_cast<float>(*code - starts[k]);
        data_of<float>(matrix)[i * cols_ + j] =
            static_cast<float>(knots[k] + rise * (1.0 / (starts[k + 1] - starts[k])));
      }
    }
    // Kaldi gives an empty matrix a header that is four zero bytes too long.
    for (int extra = 0; cols_ == 0 && extra < 4 && in_.peek() == 0; ++extra) in_.get();
    return matrix;
  }

 private:
  Buffer read_codes(double column_bytes) const {
    return in_.read_announced(column_bytes * static_cast<double>(cols_),
                              fmt::format("a compressed {}x{} matrix", rows_, cols_));
  }
  Storage allocate() const { return in_.allocate(describe(DType::float32, 2, 1, rows_, cols_)); }

  Input& in_;
  float min_;
  float range_;
  std::int64_t rows_ = 0;
  std::int64_t cols_ = 0;
};

/// The lengths of a text object's rows: all the same in a matrix, and 1, 2, 3... in a packed one.
class RowLengths {
 public:
  void add(Input& in, std::int64_t length) {
    if (length == 0) return;
    if (++rows == 1) cols = length;
    if (rows == 2) packed = cols == 1 && length == 2;
    const std::int64_t expected = packed ? rows : cols;
    if (length != expected) {
      in.fail("{}: row {} has {}, not {}", in.place(), rows, counted(length, "number", "numbers"), expected);
    }
  }

  std::int64_t rows = 0;
  std::int64_t cols = 0;
  bool packed = false;
};

/// Numbers between brackets. Those of a vector share the brackets' line.
Contents read_kaldi_text(Input& in, const NumberParser& numbers) {
  const std::string start = in.place();
  in.get();
  std::vector<Word> words;
  RowLengths lengths;
  bool one_line = true;
  for (std::int64_t length = 0;; in.get()) {
    if (const std::string token = take_kaldi_token(in); !token.empty()) {
      const Parsed status = numbers.parse(token, words.emplace_back());
      if (status != Parsed::ok) in.fail("{}: {}", in.place(), numbers.explain(status, token));
      ++length;
      if (words.size() % (1 << 20) == 0) in.require_parsed(words.size() * sizeof(Word), "the array");
    }
    const int c = in.peek();
    if (c == Input::end) in.fail("{}: the file is truncated: the '[' at {} has no ']'", in.place(), start);
    if (is_blank(c)) continue;
    lengths.add(in, std::exchange(length, 0));
    if (c == ']') break;
    one_line = false;
    in.report_progress();
  }
  in.get();
  if (in.peek() == '\r') in.get();
  if (in.peek() == '\n') in.get();

  Storage list = join_words(in, numbers.type(), {words});
  if (one_line && lengths.rows == 1) return dense_contents(std::move(list));
  const Operand shape = describe(numbers.type(), 2, 1, lengths.rows, lengths.packed ? lengths.rows : lengths.cols);
  if (lengths.packed) return {Structure::symmetric, shape, std::move(list)};
  return dense_contents(laid_over(shape, std::move(list.buffer)));
}

bool fits_int32(const Contents& a) {
  if (a.type() != DType::int64) return a.type() == DType::int32;
  const auto* values = data_of<const std::int64_t>(a.values);
  return std::all_of(values, values + a.entries(), [](std::int64_t x) { return std::in_range<std::int32_t>(x); });
}

void write_kaldi_text(Output& out, const Contents& a) {
  const bool packed = a.structure != Structure::dense;
  const bool vector = a.shape.rank == 1;
  out.write(" [");
  write_each(out, a.entries(), [&](std::string& text, std::int64_t k) {
    // Row i of a triangle starts at i (i + 1) / 2.
    const auto i = packed ? static_cast<std::int64_t>(std::sqrt(2.0 * static_cast<double>(k))) : 0;
    const bool opens_row = packed ? i * (i + 1) / 2 == k : !vector && k % a.cols() == 0;
    text += opens_row ? "\n  " : " ";
    append_element(text, a.values.operand, k);
  });
  out.write(" ]\n");
}

}  // namespace

bool take_binary_mark(Input& in) {
  if (in.peek() != 0) return false;
  in.get();
  if (in.get() != 'B') in.fail("byte {}: this is not the '\\0B' that opens Kaldi's binary data", in.position() - 1);
  return true;
}

std::int64_t read_kaldi_size(Input& in) {
  const int width = in.read_value<std::uint8_t>("a size");
  if (width != 4) in.fail("{}: a size has 4 bytes, and this one claims {}", in.place(), width);
  return require_kaldi_size(in, in.read_value<std::int32_t>("a size"));
}

std::string take_kaldi_token(Input& in) {
  std::string token;
  for (int c = in.peek(); c != Input::end && !is_space(c) && c != ']' && c != ';'; c = in.peek()) {
    if (token.size() == longest_token) in.fail("{}: {} is neither a number nor a token", in.place(), shown(token));
    token += static_cast<char>(in.get());
  }
  return token;
}

bool is_kaldi_array(std::string_view token) {
  return is_one_of(token, {"FM", "DM", "FV", "DV", "FP", "DP", "CM", "CM2", "CM3"});
}

Contents read_kaldi_binary(Input& in, std::string_view token) {
  if (token == "CM") return dense_contents(CompressedMatrix(in).decode_by_columns());
  if (token == "CM2") return dense_contents(CompressedMatrix(in).decode_linear<std::uint16_t>());
  if (token == "CM3") return dense_contents(CompressedMatrix(in).decode_linear<std::uint8_t>());
  const DType type = token[0] == 'F' ? DType::float32 : DType::float64;
  const std::int64_t n = read_kaldi_size(in);
  if (token[1] == 'V') return dense_contents(read_kaldi_elements(in, describe(type, 1, 1, 1, n)));
  if (token[1] == 'M') return dense_contents(read_kaldi_elements(in, describe(type, 2, 1, n, read_kaldi_size(in))));
  return {Structure::symmetric, describe(type, 2, 1, n, n),
          read_kaldi_elements(in, describe(type, 1, 1, 1, n * (n + 1) / 2))};
}

Contents read_kaldi_object(Input& in, bool marked, std::optional<DType> bound_for) {
  bool line_ended = false;
  while (!marked && is_space(in.peek())) line_ended |= is_line_end(in.get());
  const int first = in.peek();
  if (!marked && first == '[') return read_kaldi_text(in, NumberParser(bound_for, in.lossy()));
  // An empty vector of integers is an empty line.
  if (line_ended) return dense_contents(in.allocate_list(DType::int32, 0));
  if (!marked && (is_digit(first) || first == '-')) return read_text_integers(in);
  if (first == sizeof(std::int32_t)) return read_binary_integers(in, !marked);
  const std::string place = marked ? fmt::format("byte {}", in.position()) : in.place();
  if (first == Input::end) in.fail("{}: the file is truncated: it ends where a matrix should be", place);
  const std::string token = take_kaldi_token(in);
  if (token == "MATLAB") in.fail("this is MATLAB's own .mat, not Kaldi's: export it with writematrix or mmwrite");
  if (!is_kaldi_array(token) || in.get() != ' ') {
    in.fail("{}: expected one of Kaldi's matrices or vectors, and found {}", place, shown(token));
  }
  return read_kaldi_binary(in, token);
}

Contents read_kaldi(Input& in, std::optional<DType> bound_for) {
  return read_kaldi_object(in, take_binary_mark(in), bound_for);
}

Contents prepare_for_kaldi(const File& file, Contents contents) {
  const Operand shape = contents.shape;
  if (shape.rank == 3) file.fail("Kaldi's files cannot hold a {} batch; .npy can", dimensions(shape));
  if (std::max(shape.rows(), shape.cols()) > INT32_MAX) file.fail("{} is too large for Kaldi", dimensions(shape));
  if (contents.structure == Structure::sparse) contents = to_structure(file, std::move(contents), Structure::dense);
  if (shape.rank == 0) contents = to_rank(file, std::move(contents), 1);
  if (shape.rank == 2 && (shape.rows() == 0) != (shape.cols() == 0)) {
    if (!file.lossy())
      file.fail("Kaldi's only empty matrix is 0x0, not {}; {} writes that", dimensions(shape), option("lossy"));
    contents = dense_contents(file.allocate(describe(shape.type, 2, 1, 0, 0)));
  }
  if (shape.rank == 1 && fits_int32(contents)) return to_type(file, std::move(contents), DType::int32);
  const bool single = real_type(shape.type) == DType::float32;
  return to_type(file, std::move(contents), single ? DType::float32 : DType::float64);
}

void write_kaldi(Output& out, const Contents& prepared, const SaveOptions& options) {
  // As text, integers have brackets in a model. An empty line alone would be no file at all.
  const bool has_brackets = options.embedded || (options.format == Format::kaldi && prepared.entries() == 0);
  if (is_integer(prepared.type()) && !(options.text && has_brackets)) return write_integers(out, prepared, options);
  if (options.text) return write_kaldi_text(out, prepared);
  if (!options.embedded) out.write({"\0B", 2});
  const char form = prepared.structure != Structure::dense ? 'P' : prepared.shape.rank == 1 ? 'V' : 'M';
  if (options.kaldi_compress && form == 'M' && prepared.entries() > 0) return write_compressed_matrix(out, prepared);
  out.write(fmt::format("{}{} ", prepared.type() == DType::float32 ? 'F' : 'D', form));
  for (int axis = form == 'M' ? row_axis : col_axis; axis <= col_axis; ++axis) {
    out.write_value(std::uint8_t{4});
    out.write_value(static_cast<std::int32_t>(prepared.shape.shape[axis]));
  }
  out.write(bytes_of(prepared.values));
}

}  // namespace gable::detail::io
