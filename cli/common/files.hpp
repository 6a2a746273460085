#pragma once

#include "common/commands.hpp"
#include "common/terminal.hpp"

// What the arguments name: a file, - for a standard stream, or a generated matrix.
namespace gable::cli {

/// The N of "poisson:N"; nothing for any other argument.
std::optional<std::int64_t> poisson_size(const std::string& argument);

/// The argument as messages call it.
std::string input_name(const std::string& argument);

/// How to read the file that an argument names, and how to write the result.
LoadOptions load_options(const Request& request, const std::string& argument);
SaveOptions save_options(const Request& request);
/// With an archive on only one side of the command, --key is for that side.
std::string input_key(const Request& request, bool is_archive);

class Source {
 public:
  Source(const Request& request, const std::string& argument);

  const char* format() const { return reader_ ? detail::name_of(reader_->format()) : "generated"; }
  bool is_archive() const { return reader_ && reader_->is_archive(); }
  /// For an archive.
  detail::Reader& reader() { return *reader_; }
  void wipe_progress() { progress_.wipe(); }

  /// The entry that --key names, or the only array. A packed matrix comes whole only if `wanted` says so.
  detail::Contents read(const detail::Wanted& wanted = {});
  /// The entry of an archive that `reader().next()` has moved to.
  detail::Contents read_entry(const detail::Wanted& wanted);
  /// Once a table has been read, how.
  std::optional<detail::TableReading> table() const { return reader_ ? reader_->table() : std::nullopt; }

 private:
  /// The archives that an .scp lists are inputs too.
  void protect_listed_file();

  const Request& request_;
  std::string argument_;
  std::string last_listed_;
  ProgressLine progress_;
  std::optional<detail::Reader> reader_;
};

/// Opened before the work is done, so that a path that cannot be written costs none.
detail::Writer open_output(const Request& request);

/// Writes the one array of a result.
void write_result(const Request& request, detail::Writer& writer, detail::Contents contents);

/// Refuses a shape that its file only claims: one whose vectors would be past the limit on memory. `whole` is the
/// shape, of which `contents` may be some rows.
void require_room_for_vectors(const std::string& argument, const detail::Contents& contents,
                              const detail::Operand& whole);

/// `contents` as sparse or dense, never packed, with the given type.
detail::Contents unpacked(const Request& request, const std::string& argument, detail::Contents contents,
                          std::optional<detail::DType> type = {});

}  // namespace gable::cli
