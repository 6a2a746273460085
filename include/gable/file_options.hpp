#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

// What `load` and `save` take. The command has the same options: `skip_lines` is `--skip-lines`.
namespace gable {

/// The kind of a file. docs/files.md says what each can hold.
enum class Format : std::uint8_t {
  automatic,      ///< by the file's ending; in reading, else by its first byte
  matrix_market,  ///< .mtx
  npy,
  npz,    ///< named arrays, or one of SciPy's sparse matrices
  csv,    ///< a table; written with commas
  tsv,    ///< a table; written with tabs
  text,   ///< .txt or .dat: a table; written with spaces
  kaldi,  ///< .mat or .vec: one of Kaldi's objects; .mdl: a model that holds some
  ark,    ///< Kaldi's archive
  scp     ///< Kaldi's index of archives
};

/// What a table of text may leave open. Each is told from the file unless it is given.
struct TableOptions {
  /// Between cells. A space stands for any run of spaces and tabs.
  std::optional<char> delimiter = {};
  /// The decimal mark: '.' or ','.
  std::optional<char> decimal = {};
  /// What groups the digits of large numbers. A space stands for no-break spaces too.
  std::optional<char> thousands = {};
  /// Whether the first row names the columns.
  std::optional<bool> header = {};
  /// Whether the first column names the rows.
  std::optional<bool> row_labels = {};
  /// The value of empty cells, and of those that a short row lacks. Without it they are refused.
  std::optional<double> missing = {};
  /// The columns to take, such as "2-5,8", counted from 1 over all of a row's cells. The others may hold anything.
  std::string columns = {};
  /// Lines to pass over at the top of the file, and at the bottom.
  std::int64_t skip_lines = 0;
  std::int64_t skip_footer = 0;
};

/// For `load` and ArchiveReader.
struct LoadOptions {
  Format format = Format::automatic;
  /// The entry of an archive that has several. In a Kaldi model, "@N" is the object at byte N.
  std::string key = {};
  /// Allows a conversion that loses more than rounding does: imaginary parts, fractions, values out of range.
  bool lossy = false;
  TableOptions table = {};
  /// Refuses a file that needs more memory than this for any one array. By default the limit is 512 MiB, or 1,000
  /// times the file's size if that is more; and compressed data may inflate to 512 MiB, or to 200 times its size.
  std::optional<std::size_t> max_bytes = {};
};

/// For `save` and ArchiveWriter.
struct SaveOptions {
  Format format = Format::automatic;
  /// The entry that `save` adds to an archive, or replaces in it. With no key, an .npz has "arr_0" and nothing else.
  std::string key = {};
  /// Allows a format that cannot hold all of the array, such as a table for complex numbers.
  bool lossy = false;
  /// Compresses with gzip, as an ending of .gz does. An .npz deflates its members instead.
  bool compress = false;
  /// Kaldi's text form, not the binary one.
  bool text = false;
  /// For the middle of a binary Kaldi model: leaves out the two bytes that open a binary file.
  bool embedded = false;
  /// For an .ark: the path of an .scp to write with it.
  std::string index = {};
  /// Whether `save` with a key drops the other entries that the archive had.
  bool truncate = false;
  /// Writes a matrix in Kaldi's compressed form, which keeps about two digits, in a byte for each element.
  bool kaldi_compress = false;
};

}  // namespace gable
