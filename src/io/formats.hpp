#pragma once

#include <functional>

#include "io/bytes/input.hpp"
#include "io/bytes/output.hpp"
#include "io/rows/rows.hpp"

// Each format's reader and writer. `bound_for` is the type that numbers in text will end in, if one was asked for.
namespace gable::detail::io {

/// The arrays of a file, in order.
class Entries {
 public:
  virtual ~Entries() = default;

  virtual bool is_archive() const { return true; }
  /// Moves to the next array, whether or not this one was read; false at the end.
  virtual bool next() = 0;
  /// Moves on to the array with this key; false if there is none.
  virtual bool find(const std::string& wanted) {
    while (next()) {
      if (key == wanted) return true;
    }
    return false;
  }
  virtual Contents read(std::optional<DType> bound_for) = 0;
  /// For a list of other files, the one that was last read.
  virtual std::string listed_path() const { return {}; }

  std::string key;
};

/// The one array of a file that is no archive.
class OnlyEntry : public Entries {
 public:
  using Read = std::function<Contents(std::optional<DType>)>;
  explicit OnlyEntry(Read read) : read_(std::move(read)) {}

  bool is_archive() const override { return false; }
  bool next() override { return !std::exchange(passed_, true); }
  Contents read(std::optional<DType> bound_for) override { return read_(bound_for); }

 private:
  Read read_;
  bool passed_ = false;
};

class EntryWriter {
 public:
  virtual ~EntryWriter() = default;
  virtual void write(const std::string& key, Contents contents) = 0;
  /// In place of `write`: the entries that the output's target has now, with this one among them.
  virtual void update(const std::string& key, Contents contents) { write(key, std::move(contents)); }
  /// Writes what is left, before the output is finished.
  virtual void finish() {}
  /// Runs once the output has been published.
  virtual void publish() {}
};

struct RowChoice;

Contents read_matrix_market(Input& in, std::optional<DType> bound_for, RowChoice* choice = nullptr);
/// The banner and the sizes. With `entries`, the matrix is sparse.
std::string market_head(const Operand& shape, std::optional<std::int64_t> entries);
/// Some of the lines that follow them, for rows that start at `first_row` of a larger matrix.
void write_market_entries(Output& out, const Contents& a, RowRange lines, std::int64_t first_row);
void write_matrix_market(Output& out, Contents contents);

Contents read_table(Input& in, Format format, const TableOptions& options, std::optional<DType> bound_for,
                    TableReading& reading);
void write_table(Output& out, Contents contents, char delimiter, bool from_top = true);

Contents read_npy(Input& in, RowChoice* choice = nullptr);
/// An .npy that holds one short string of ASCII; nothing if it holds anything else.
std::optional<std::string> read_npy_string(Input& in);
/// What precedes the elements of an .npy of NumPy's type `descr`.
std::string npy_header(std::string_view descr, const Operand& shape);
std::string npy_header(const Operand& shape);
void write_npy(Output& out, Contents contents);

std::unique_ptr<Entries> open_npz(Input& in);
std::unique_ptr<EntryWriter> create_npz(Output& out, bool compress);

/// One object, with or without the mark of a binary file before it. It takes no byte that follows the object.
Contents read_kaldi(Input& in, std::optional<DType> bound_for);
/// `contents` in a form that Kaldi has. All that `write_kaldi` may refuse is refused here.
Contents prepare_for_kaldi(const File& file, Contents contents);
void write_kaldi(Output& out, const Contents& prepared, const SaveOptions& options);

/// A file of one object, or a model, whose keys are "@" and the objects' offsets. With `whole`, an object is all.
std::unique_ptr<Entries> open_kaldi(Input& in, bool whole);
std::unique_ptr<Entries> open_ark(Input& in);
/// `path` is what an index names; empty for a stream.
std::unique_ptr<EntryWriter> create_ark(Output& out, const std::string& path, const SaveOptions& options);

/// Opens the file that an entry of an .scp names.
using OpenListed = std::function<std::unique_ptr<Input>(const File& entry, const std::string& path)>;
std::unique_ptr<Entries> open_scp(Input& in, OpenListed open);
/// Finds a regular file from the working folder, as Kaldi does, or else from the folder of the .scp at `scp_path`.
OpenListed listed_files(const std::string& scp_path);

}  // namespace gable::detail::io
