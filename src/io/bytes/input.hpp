#pragma once

#include <memory>
#include <streambuf>
#include <vector>

#include "io/bytes/file.hpp"

namespace gable::detail::io {

/// A stream buffer over anything that gives bytes in order. Large reads bypass its buffer.
class PullBuffer : public std::streambuf {
 protected:
  /// Up to `size` bytes; 0 only at the end.
  virtual std::size_t pull(char* to, std::size_t size) = 0;

 private:
  int_type underflow() override;
  std::streamsize xsgetn(char* to, std::streamsize size) override;

  std::vector<char> buffer_ = std::vector<char>(std::size_t{1} << 16);
};

class GzipBuffer;

/// The bytes of a file or a stream, with gzip undone. It takes no more from a plain stream than it is asked for.
class Input : public File {
 public:
  static constexpr int end = -1;
  enum class Origin : std::uint8_t { stored, zip_member };

  static std::unique_ptr<Input> open(const File& file, const std::string& path, ReadProgress* progress = nullptr);
  /// `bytes` must outlive this. With a `size` it must be able to seek, or else never be asked to.
  /// `origin` says whether they count towards the file's size, which sets the default limit on memory.
  Input(const File& file, std::streambuf& bytes, std::optional<std::int64_t> size, ReadProgress* progress = nullptr,
        Origin origin = Origin::stored);
  ~Input();

  int peek() { return bytes_->sgetc(); }
  int get() {
    const int c = bytes_->sbumpc();
    position_ += c != end;
    newlines_ += c == '\n';
    return c;
  }
  /// Fewer than `size` bytes only at the end.
  std::size_t read(char* to, std::size_t size);
  /// Fails, saying that `what` is cut short, unless all of the bytes are there.
  void read_exactly(void* to, std::size_t size, std::string_view what);
  template <class T>
  T read_value(std::string_view what) {
    T value{};
    read_exactly(&value, sizeof value, what);
    return value;
  }
  /// The bytes that a header has announced. Memory is taken only for those that are known to exist.
  Buffer read_announced(double bytes, std::string_view what);
  /// The limit for data that is still to come. The default one is not known before a stream has been read.
  MemoryLimit announced_limit() const { return is_growing() && limit().is_default ? MemoryLimit{} : limit(); }
  /// As `require_memory`, for what has been parsed from the bytes so far.
  void require_parsed(std::size_t bytes, std::string_view what) const;
  std::string read_rest();

  /// Goes to a byte offset; false if that is past the end, or behind a stream.
  bool seek(std::int64_t offset);
  std::int64_t position() const { return position_; }
  /// Where it is known.
  std::optional<std::int64_t> remaining() const;
  /// For messages: the line, while all was taken by `get`, and otherwise the byte offset.
  std::string place() const;
  /// Empty unless `open` made this.
  const std::string& path() const { return path_; }

  void report_progress() const;

 private:
  bool is_growing() const { return origin_ == Origin::stored && !stored_size_; }
  [[noreturn]] void fail_short(std::string_view what, double needed, std::int64_t present) const;

  std::unique_ptr<std::streambuf> owned_;
  std::unique_ptr<GzipBuffer> gzip_;
  std::streambuf* bytes_;
  std::optional<std::int64_t> stored_size_;
  ReadProgress* progress_;
  Origin origin_;
  std::string path_;
  std::int64_t position_ = 0;
  std::int64_t newlines_ = 0;
  bool lines_counted_ = true;
};

}  // namespace gable::detail::io
