#pragma once

#include <gable/detail/io.hpp>

#include <functional>
#include <memory>

// Files of which a process reads or writes only some rows. A vector's rows are its elements.
namespace gable::detail {

struct RowRange {
  std::int64_t first = 0;
  std::int64_t count = 0;

  std::int64_t end() const { return first + count; }
  bool holds(std::int64_t row) const { return row >= first && row < end(); }
};

/// Gives the rows to keep, once it is known how many there are.
using ChooseRows = std::function<RowRange(std::int64_t total)>;

/// Rows of an array of `total` rows. In `contents` they count from 0.
struct SomeRows {
  Contents contents;
  std::int64_t total;
};

/// Of an .npy only those rows are read, and of a Matrix Market file only those are kept. Other formats are read whole.
GABLE_API SomeRows read_rows(const std::string& path, const LoadOptions& options, const Wanted& wanted,
                             const ChooseRows& choose);

/// Rows as a file has them. The file is `head`, then the first run of each process in turn, then the second, and so on.
struct EncodedRows {
  std::string head;
  std::vector<std::string_view> runs;
  std::shared_ptr<void> owner;  ///< of the bytes of the runs
};

/// Whether processes can write their rows of this file side by side.
GABLE_API bool is_written_in_parts(const std::string& path, const SaveOptions& options);

/// `rows` start at row `first`. `entries` counts those of a whole sparse matrix.
GABLE_API EncodedRows encode_rows(const std::string& path, const SaveOptions& options, SomeRows rows,
                                  std::int64_t first, std::int64_t entries);

/// A file that any process may write into under a temporary name, and that replaces its target at `commit`.
class GABLE_API SharedFile {
 public:
  explicit SharedFile(const std::string& path);
  ~SharedFile();

  /// Gives the file its temporary name.
  std::string share();
  void commit();

  /// Writes each run at its offset of the file `shared`, and waits for the disk. `path` is for messages.
  static void write(const std::string& path, const std::string& shared, const std::vector<std::string_view>& runs,
                    const std::vector<std::int64_t>& offsets);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace gable::detail
