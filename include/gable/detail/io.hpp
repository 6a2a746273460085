#pragma once

#include <gable/detail/packed.hpp>
#include <gable/detail/sparse.hpp>
#include <gable/error.hpp>
#include <gable/file_options.hpp>

// Files, with element types at run time. Readers and writers deal in host memory alone. All throw FileError.
namespace gable::detail {

/// A FileError whose cause the operating system gave.
class GABLE_API SystemFileError : public FileError {
 public:
  SystemFileError(const std::string& message, int code) : FileError(message), code(code) {}

  int code;  ///< the value of `errno`
};

/// Gives the words for an option in a message. `name` is that of a field, as in `LoadOptions`. `value` is empty where
/// the message names none, and is otherwise "true", "false", a number or text.
using OptionSpelling = std::string (*)(std::string_view name, std::string_view value);
/// Messages spell options as C++ does, unless a front end in another language calls this as it starts.
GABLE_API void spell_options_with(OptionSpelling spelling);

enum class Structure : std::uint8_t { dense, sparse, symmetric, triangular };

/// The most memory that any one array may take on a file's behalf.
struct MemoryLimit {
  double bytes = 0x1p63;
  /// Whether it follows from the file's size, and was not given as `max_bytes`.
  bool is_default = false;
};

/// One array of a file, on the host.
struct Contents {
  Structure structure = Structure::dense;
  /// The type, and the shape of the whole array, whatever the structure. A single number has rank 0.
  Operand shape;
  /// Contiguous: every element, the stored entries, or the lower triangle, each row by row.
  Storage values;
  /// For a sparse matrix, each entry's `row << column_bits | col` as an int64, strictly ascending. So a matrix takes
  /// memory by its entries, however many rows it has.
  Storage positions;
  int column_bits = 0;
  /// That of the file which it was read from. It also holds for the arrays that are made of this one.
  MemoryLimit limit = {};
  /// Whether the file has it in a type that is wider than any of Gable's.
  bool rounded = false;

  DType type() const { return shape.type; }
  std::int64_t rows() const { return shape.rows(); }
  std::int64_t cols() const { return shape.cols(); }
  std::int64_t entries() const { return values.operand.size(); }
  std::int64_t position(std::int64_t k) const { return static_cast<const std::int64_t*>(positions.operand.data)[k]; }
  std::int64_t row_of(std::int64_t k) const { return position(k) >> column_bits; }
  std::int64_t col_of(std::int64_t k) const { return position(k) & ((std::int64_t{1} << column_bits) - 1); }
};

/// The form in which a reader hands arrays over. What is left open stays as the file has it, and text is float64.
struct Wanted {
  std::optional<DType> type = {};
  std::optional<Structure> structure = {};
  std::optional<int> rank = {};
};

/// How a table was read, where the file or the options had to settle it.
struct TableReading {
  /// 0 for a single column.
  char delimiter = 0;
  char decimal = '.';
  /// The row that names the columns, if one does.
  std::optional<std::string> header = {};
  /// The line of the first row of data, from 1.
  std::int64_t first_line = 1;

  // What was passed over, besides the header.
  std::int64_t skipped_lines = 0;  ///< by `skip_lines` and `skip_footer`
  std::int64_t titles = 0;
  std::int64_t comments = 0;
  std::int64_t blank_lines = 0;
  std::int64_t empty_rows = 0;     ///< of bare delimiters
  std::int64_t empty_columns = 0;  ///< at the right
  std::int64_t label_columns = 0;
  std::int64_t other_columns = 0;  ///< that `columns` does not list
};

/// Told how far a reader has come, on any thread but on one at a time.
class GABLE_API ReadProgress {
 public:
  virtual ~ReadProgress() = default;
  /// `total` is 0 where it is not known.
  virtual void update(std::int64_t bytes, std::int64_t total) = 0;
};

/// A file as a series of arrays. One that is no archive has a single array, with an empty key.
class GABLE_API Reader {
 public:
  Reader(const std::string& path, const LoadOptions& options, ReadProgress* progress = nullptr);
  /// Takes no more from `in` than the array, if that is an .npy or Kaldi's. With `whole`, nothing may follow it.
  Reader(std::istream& in, const std::string& name, bool whole, const LoadOptions& options,
         ReadProgress* progress = nullptr);
  Reader(Reader&& other) noexcept : state_(std::exchange(other.state_, nullptr)) {}
  Reader& operator=(Reader other) noexcept {
    std::swap(state_, other.state_);
    return *this;
  }
  ~Reader();

  Format format() const;
  bool is_archive() const;

  /// Moves to the next array; false at the end.
  bool next();
  const std::string& key() const;
  /// The current array, once.
  Contents read(const Wanted& wanted);

  /// In place of `next` and `read`: the array with this key or, if that is empty, the only one.
  Contents read_chosen(const std::string& key, const Wanted& wanted);

  /// Once a table has been read, how.
  const std::optional<TableReading>& table() const;
  /// For an .scp, the file from which an array was last read; otherwise empty.
  std::string listed_path() const;

 private:
  struct State;
  State* state_;
};

/// Writes a file that replaces its target at `commit`, and otherwise leaves no trace.
class GABLE_API Writer {
 public:
  Writer(const std::string& path, const SaveOptions& options);
  Writer(std::ostream& out, const std::string& name, const SaveOptions& options);
  Writer(Writer&& other) noexcept : state_(std::exchange(other.state_, nullptr)) {}
  Writer& operator=(Writer other) noexcept {
    std::swap(state_, other.state_);
    return *this;
  }
  ~Writer();

  Format format() const;
  bool is_archive() const;

  void write(const std::string& key, Contents contents);
  void commit();

  /// In place of `write` and `commit`. With a key, an archive keeps its other entries unless `truncate` is set.
  void save(const std::string& key, Contents contents);

 private:
  struct State;
  State* state_;
};

/// The usual file ending of a format, with no dot.
GABLE_API const char* name_of(Format format);
/// The format of a file ending, with no dot and in any letter case; `automatic` if there is none.
GABLE_API Format format_named(std::string_view ending);
GABLE_API Format format_of_path(std::string_view path);

/// Writes any bytes with the care of `Writer`.
GABLE_API void replace_file(const std::string& path, std::string_view bytes);

/// `contents` in another form. `name` is for messages.
GABLE_API Contents conform(Contents contents, const Wanted& wanted, const std::string& name, bool lossy);

/// Refuses the file `name` if `what` takes more `bytes` than `limit` allows.
GABLE_API void require_memory(const std::string& name, MemoryLimit limit, double bytes, std::string_view what);
/// The limit for a dense copy of a sparse matrix. The default one is lifted if there is an entry for each row and
/// column, since such a file has not merely claimed its shape.
GABLE_API MemoryLimit dense_limit(MemoryLimit limit, const Operand& shape, std::int64_t entries);

// Between the host and any device.

/// The elements of `a`, borrowed where they already lie in order on the host.
GABLE_API Contents contents_of(const Operand& a);
GABLE_API Contents contents_of(const SparseOperand& a);
GABLE_API Contents contents_of(const PackedOperand& a);
/// The values of a dense or packed array.
GABLE_API Storage place(Contents&& contents, const Placement& where);
GABLE_API Csr place_sparse(Contents&& contents, const Placement& where);

}  // namespace gable::detail
