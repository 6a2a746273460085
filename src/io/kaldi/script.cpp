// An .scp has a line for each entry: "key path", then optionally ":offset" and "[first:last,first:last]".
#include <cstring>
#include <filesystem>

#include "io/arrays/conform.hpp"
#include "io/formats.hpp"
#include "io/kaldi/object.hpp"
#include "io/text/text.hpp"

namespace gable::detail::io {
namespace {

struct Extent {
  std::int64_t first;
  std::int64_t count;
};

/// Both ends count. Kaldi lets the last frame lie up to `slack` past the end, as rounding times to frames can do.
Extent parse_extent(const File& line, std::string_view range, std::int64_t size, std::int64_t slack) {
  if (range == ":") return {0, size};
  std::string_view rest = range;
  const std::optional<std::int64_t> first = to_count(trimmed(take_until(rest, ':')));
  const std::optional<std::int64_t> last = to_count(trimmed(rest));
  if (!first || !last) line.fail("the range {} is neither 'first:last' nor ':'", shown(range));
  if (*first > *last || *first >= size || *last >= size + slack) {
    line.fail("the range {} is out of range for a size of {}", shown(range), size);
  }
  return {*first, std::min(*last + 1, size) - *first};
}

Contents cut_range(const File& line, Contents whole, std::string_view range) {
  constexpr std::int64_t frame_slack = 3;
  whole = to_structure(line, std::move(whole), Structure::dense);
  Extent rows{0, 1};
  Extent cols{0, whole.cols()};
  if (whole.shape.rank == 1) {
    cols = parse_extent(line, range, whole.cols(), frame_slack);
  } else {
    const bool has_columns = range.find(',') != range.npos;
    rows = parse_extent(line, take_until(range, ','), whole.rows(), frame_slack);
    if (has_columns) cols = parse_extent(line, range, whole.cols(), 0);
  }
  Storage block = line.allocate(describe(whole.type(), whole.shape.rank, 1, rows.count, cols.count));
  const std::int64_t size = whole.shape.element_size;
  for (std::int64_t i = 0; i < rows.count && cols.count > 0; ++i) {
    std::memcpy(data_of<char>(block) + i * cols.count * size,
                data_of<char>(whole.values) + ((rows.first + i) * whole.cols() + cols.first) * size, cols.count * size);
  }
  return dense_contents(std::move(block));
}

class ScpEntries : public Entries {
 public:
  ScpEntries(Input& in, OpenListed open) : in_(in), open_(std::move(open)) {}

  bool next() override { return advance(nullptr); }
  bool find(const std::string& wanted) override { return advance(&wanted); }

  Contents read(std::optional<DType> bound_for) override {
    try {
      const auto& [path, offset, range] = location_;
      // Entries mostly follow each other in one archive. A compressed one can only be read forwards.
      if (!archive_ || path != archive_path_ || (offset < archive_->position() && !archive_->remaining())) {
        archive_ = open_(in_.part(path), path);
        archive_path_ = path;
      }
      if (!archive_->seek(offset)) archive_->fail("the offset {} lies past the end", offset);
      Contents object = read_kaldi(*archive_, bound_for);
      return range ? cut_range(in_, std::move(object), *range) : std::move(object);
    } catch (const FileError& error) {
      throw FileError(fmt::format("{} (line {}, key {})", error.what(), line_, shown(key)));
    }
  }

  std::string listed_path() const override { return archive_ ? archive_->path() : ""; }

 private:
  bool advance(const std::string* wanted) {
    while (in_.peek() != Input::end) {
      const std::string line = read_line();
      std::string_view rest = line;
      if (line_ == 1 && rest.starts_with(utf8_mark)) rest.remove_prefix(utf8_mark.size());
      key = take_word(rest);
      if (key.empty() || (wanted != nullptr && key != *wanted)) continue;
      location_ = parse_location(in_.part(fmt::format("line {}", line_)), trimmed(rest));
      return true;
    }
    return false;
  }

  std::string read_line() {
    constexpr std::size_t longest = std::size_t{1} << 16;
    ++line_;
    in_.report_progress();
    std::string line;
    int c = in_.get();
    for (; c != Input::end && !is_line_end(c); c = in_.get()) {
      if (line.size() == longest) in_.fail("line {}: the line is longer than {} bytes", line_, longest);
      line += static_cast<char>(c);
    }
    if (c == '\r' && in_.peek() == '\n') in_.get();
    return line;
  }

  Input& in_;
  OpenListed open_;
  std::int64_t line_ = 0;
  Location location_;
  std::unique_ptr<Input> archive_;
  std::string archive_path_;
};

}  // namespace

Location parse_location(const File& line, std::string_view text) {
  Location location;
  if (const std::size_t bracket = text.rfind('['); text.ends_with(']') && bracket != text.npos) {
    location.range = text.substr(bracket + 1, text.size() - bracket - 2);
    text = trimmed(text.substr(0, bracket));
  }
  if (text.starts_with('|') || text.ends_with('|')) {
    line.fail("{} is a shell command, which is never run: have Kaldi's copy-feats write an .ark", shown(text));
  }
  if (text.empty() || text == "-" || text.find('\0') != text.npos) line.fail("expected a key and then a file");
  if (const std::size_t colon = text.rfind(':'); colon != text.npos) {
    if (const std::optional<std::int64_t> offset = to_count(text.substr(colon + 1))) {
      location.offset = *offset;
      text = text.substr(0, colon);
    }
  }
  location.path = text;
  return location;
}

std::unique_ptr<Entries> open_scp(Input& in, OpenListed open) {
  return std::make_unique<ScpEntries>(in, std::move(open));
}

OpenListed listed_files(const std::string& scp_path) {
  namespace fs = std::filesystem;
  return [folder = fs::path(scp_path).parent_path()](const File& entry, const std::string& path) {
    std::error_code absent;
    const fs::path beside = folder / path;
    const bool is_here = fs::exists(path, absent);
    const bool is_beside = fs::exists(beside, absent);
    if (is_here && is_beside && !fs::equivalent(path, beside, absent)) {
      entry.fail("both the working folder and that of the .scp have a file of this name: give its whole path");
    }
    const fs::path found = is_beside ? beside : fs::path(path);
    if ((is_here || is_beside) && !fs::is_regular_file(found, absent)) entry.fail("this is not a regular file");
    return Input::open(entry, found);
  };
}

}  // namespace gable::detail::io
