#pragma once

#include <functional>

#include "io/kaldi/object.hpp"

// Writing one entry into an .ark, whose other bytes are copied as they are, and what that does to an .scp.
namespace gable::detail::io {

/// Whether two paths lead to one name, which need not exist.
bool is_same_path(const std::string& a, const std::string& b);
std::string index_line(std::string_view key, const Location& location);

class ArkUpdate {
 public:
  /// Finds the entry's place in what the target of `out` holds: that of the old entry with this key, or else the end.
  /// Only a reader of an object knows its length, so where some object is of a type that Gable cannot read, a new
  /// entry goes at the start.
  ArkUpdate(Output& out, std::string key);

  /// Writes the archive. `write_entry` writes the new entry, and gives the offset of its object.
  void copy_around(const std::function<std::int64_t()>& write_entry);

  // For after `copy_around`.

  /// Writes the lines that the target of `index` has, corrected, and one for each entry that they lack.
  void write_index(Output& index, const std::string& archive_path) const;
  /// The text of the .scp at `path` with its offsets corrected, if there is such a file and any has changed.
  std::optional<std::string> corrected_index(const std::string& path) const;

 private:
  struct Entry {
    std::string key;
    std::int64_t start;
    std::int64_t object;
    std::int64_t end = -1;  ///< -1 if it is in doubt
  };
  /// Gives a line's new text. `own` is its location if that lies in this archive.
  using EditLine = std::function<std::string(std::string_view line, std::string_view key, std::optional<Location> own)>;

  void survey(Input& old);
  void refuse_if_hidden() const;
  std::int64_t moved(std::int64_t offset) const;
  std::string edited_index(Input& index, const EditLine& edit) const;

  Output& out_;
  std::string key_;
  std::vector<Entry> entries_;
  bool all_read_ = true;
  bool ends_in_text_ = false;
  /// The old bytes that the entry replaces.
  Entry place_;
  std::int64_t new_object_ = 0;
  std::int64_t growth_ = 0;
};

}  // namespace gable::detail::io
