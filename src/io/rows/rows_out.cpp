#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <sstream>

#include "io/arrays/conform.hpp"
#include "io/formats.hpp"
#include "io/rows/rows.hpp"
#include "io/text/text.hpp"

namespace gable::detail {
namespace {

Format format_for(const std::string& path, const SaveOptions& options) {
  return options.format != Format::automatic ? options.format : format_of_path(path);
}

/// Gathers text, and the places where its runs end.
class TextRuns {
 public:
  explicit TextRuns(const io::File& file) : out(file, stream_, false) {}

  void end_run() { ends_.push_back(out.position()); }

  EncodedRows finish(std::string head) {
    out.finish();
    const auto text = std::make_shared<std::string>(std::move(stream_).str());
    EncodedRows encoded{std::move(head), {}, text};
    std::int64_t start = 0;
    for (const std::int64_t end : ends_) {
      encoded.runs.push_back(std::string_view(*text).substr(start, end - start));
      start = end;
    }
    return encoded;
  }

 private:
  std::ostringstream stream_;
  std::vector<std::int64_t> ends_;

 public:
  io::Output out;
};

EncodedRows encode_npy(const io::File& file, Contents rows, const Operand& whole) {
  const auto dense = std::make_shared<Contents>(io::to_structure(file, std::move(rows), Structure::dense));
  return {io::npy_header(whole), {io::bytes_of(dense->values)}, dense};
}

EncodedRows encode_market(const io::File& file, const Contents& rows, const Operand& whole, std::int64_t first,
                          std::int64_t entries) {
  TextRuns text(file);
  if (rows.structure == Structure::sparse) {
    io::write_market_entries(text.out, rows, {0, rows.entries()}, first);
    text.end_run();
    return text.finish(io::market_head(whole, entries));
  }
  for (std::int64_t col = 0; col < rows.cols(); ++col) {
    io::write_market_entries(text.out, rows, {col * rows.rows(), rows.rows()}, first);
    text.end_run();
  }
  return text.finish(io::market_head(whole, std::nullopt));
}

}  // namespace

bool is_written_in_parts(const std::string& path, const SaveOptions& options) {
  using enum Format;
  const Format format = format_for(path, options);
  const bool is_descriptor = path.starts_with("/dev/std") || path.starts_with("/dev/fd/");
  std::error_code absent;
  const auto old = std::filesystem::status(path, absent);
  return (format == npy || format == matrix_market || format == csv || format == tsv || format == text) &&
         !options.compress && options.index.empty() && !io::lowercase(path).ends_with(".gz") && !is_descriptor &&
         (!exists(old) || is_regular_file(old));
}

EncodedRows encode_rows(const std::string& path, const SaveOptions& options, SomeRows rows, std::int64_t first,
                        std::int64_t entries) {
  const io::File file(first == 0 ? path : fmt::format("{}, after row {}", path, first), options.lossy,
                      rows.contents.limit);
  const Format format = format_for(path, options);
  if (format != Format::npy) rows.contents = io::to_matrix(file, std::move(rows.contents), name_of(format));
  Operand whole = rows.contents.shape;
  whole.shape[whole.rank == 1 ? col_axis : row_axis] = rows.total;
  if (format == Format::npy) return encode_npy(file, std::move(rows.contents), whole);
  if (format == Format::matrix_market) return encode_market(file, rows.contents, whole, first, entries);
  TextRuns text(file);
  if (whole.empty()) rows.contents = io::dense_contents(file.allocate(whole));
  if (whole.empty() || rows.contents.rows() > 0) {
    io::write_table(text.out, std::move(rows.contents),
                    format == Format::csv   ? ','
                    : format == Format::tsv ? '\t'
                                            : ' ',
                    first == 0);
  }
  text.end_run();
  EncodedRows encoded = text.finish("");
  // An empty table is only a note of its shape.
  if (whole.empty()) return {std::string(encoded.runs[0])};
  return encoded;
}

struct SharedFile::State {
  io::Output out;
};

SharedFile::SharedFile(const std::string& path) : state_(new State{{io::File(path), path, false}}) {}
SharedFile::~SharedFile() = default;

std::string SharedFile::share() { return state_->out.share(); }

void SharedFile::commit() {
  state_->out.finish();
  state_->out.publish();
}

void SharedFile::write(const std::string& path, const std::string& shared, const std::vector<std::string_view>& runs,
                       const std::vector<std::int64_t>& offsets) {
  const io::File file(path);
  const int descriptor = open(shared.c_str(), O_WRONLY | O_CLOEXEC);
  if (descriptor < 0) file.fail_system("open the new file, which all ranks must be able to reach");
  const std::unique_ptr<const int, void (*)(const int*)> closer(&descriptor, [](const int* open) { close(*open); });
  for (std::size_t k = 0; k < runs.size(); ++k) {
    for (std::size_t done = 0; done < runs[k].size();) {
      const std::string_view rest = runs[k].substr(done);
      const ssize_t written = pwrite(descriptor, rest.data(), rest.size(), offsets[k] + done);
      if (written < 0 && errno != EINTR) file.fail_system("write");
      if (written > 0) done += written;
    }
  }
  if (fsync(descriptor) != 0) file.fail_system("write");
}

}  // namespace gable::detail
