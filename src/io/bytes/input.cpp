#include "io/bytes/input.hpp"

#include <gable/detail/parallel.hpp>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace gable::detail::io {
namespace {

/// How much is read from one report of progress to the next.
constexpr std::size_t read_step = std::size_t{64} << 20;

class DescriptorBuffer : public PullBuffer {
 public:
  DescriptorBuffer(File file, int descriptor) : file_(std::move(file)), descriptor_(descriptor) {}
  ~DescriptorBuffer() override { close(descriptor_); }

  /// Lets this seek, and share large reads among the cores: most of their time goes to faulting pages in.
  void set_size(std::int64_t size) { size_ = size; }

 private:
  std::size_t pull(char* to, std::size_t size) override {
    if (!size_) return checked([&] { return ::read(descriptor_, to, size); });
    constexpr std::int64_t share = std::int64_t{4} << 20;
    const std::int64_t count = std::min(static_cast<std::int64_t>(size), *size_ - offset_);
    parallel_ranges(count, share, [&](std::int64_t first, std::int64_t last) {
      while (first < last) {
        const std::size_t got = checked([&] { return pread(descriptor_, to + first, last - first, offset_ + first); });
        if (got == 0) file_.fail("the file shrank while it was being read");
        first += static_cast<std::int64_t>(got);
      }
    });
    offset_ += count;
    return count;
  }

  pos_type seekpos(pos_type position, std::ios_base::openmode /*mode*/) override {
    setg(nullptr, nullptr, nullptr);
    offset_ = position;
    return position;
  }

  template <class Call>
  std::size_t checked(const Call& call) const {
    ssize_t got = 0;
    while ((got = call()) < 0) {
      if (errno != EINTR) file_.fail_system("read");
    }
    return got;
  }

  File file_;
  int descriptor_;
  std::optional<std::int64_t> size_;
  std::int64_t offset_ = 0;
};

}  // namespace

/// Inflates the members of a gzip file, one after another.
class GzipBuffer : public PullBuffer {
 public:
  GzipBuffer(File file, std::streambuf& source, Input::Origin origin)
      : file_(std::move(file)), source_(source), origin_(origin) {
    if (inflateInit2(&stream_, MAX_WBITS + 16) != Z_OK) throw std::bad_alloc();
  }
  ~GzipBuffer() override { inflateEnd(&stream_); }

  std::int64_t consumed() const { return consumed_; }

 private:
  std::size_t pull(char* to, std::size_t size) override {
    const auto room = static_cast<uInt>(std::min(size, read_step));
    stream_.next_out = reinterpret_cast<Bytef*>(to);
    stream_.avail_out = room;
    while (stream_.avail_out == room) {
      if (stream_.avail_in == 0 && !refill()) {
        if (in_member_) file_.fail("the gzip data is truncated");
        break;
      }
      const int status = inflate(&stream_, Z_NO_FLUSH);
      if (status != Z_OK && status != Z_STREAM_END) {
        file_.fail("the gzip data is damaged: {}", stream_.msg != nullptr ? stream_.msg : zError(status));
      }
      in_member_ = status == Z_OK;
      if (!in_member_) inflateReset(&stream_);
    }
    inflated_ += room - stream_.avail_out;
    // Judged by the bytes so far, a longer file of zeros is refused as early as a short one.
    file_.require_inflation(static_cast<double>(inflated_),
                            origin_ == Input::Origin::stored ? std::optional(consumed_) : std::nullopt);
    return room - stream_.avail_out;
  }

  bool refill() {
    const std::streamsize got = source_.sgetn(packed_.data(), std::ssize(packed_));
    consumed_ += got;
    if (origin_ == Input::Origin::stored) file_.note_stored(consumed_);
    stream_.next_in = reinterpret_cast<Bytef*>(packed_.data());
    stream_.avail_in = static_cast<uInt>(got);
    return got > 0;
  }

  File file_;
  std::streambuf& source_;
  Input::Origin origin_;
  std::vector<char> packed_ = std::vector<char>(std::size_t{1} << 16);
  z_stream stream_{};
  bool in_member_ = true;
  std::int64_t consumed_ = 0;
  std::int64_t inflated_ = 0;
};

PullBuffer::int_type PullBuffer::underflow() {
  const std::size_t got = pull(buffer_.data(), buffer_.size());
  setg(buffer_.data(), buffer_.data(), buffer_.data() + got);
  return got == 0 ? traits_type::eof() : traits_type::to_int_type(buffer_[0]);
}

std::streamsize PullBuffer::xsgetn(char* to, std::streamsize size) {
  std::streamsize done = 0;
  while (done < size) {
    if (gptr() == egptr() && size - done >= std::ssize(buffer_)) {
      const std::size_t got = pull(to + done, size - done);
      if (got == 0) break;
      done += static_cast<std::streamsize>(got);
    } else {
      if (sgetc() == traits_type::eof()) break;
      const std::streamsize count = std::min(size - done, egptr() - gptr());
      std::memcpy(to + done, gptr(), count);
      gbump(static_cast<int>(count));
      done += count;
    }
  }
  return done;
}

std::unique_ptr<Input> Input::open(const File& file, const std::string& path, ReadProgress* progress) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) file.fail_system("open");
  auto buffer = std::make_unique<DescriptorBuffer>(file, descriptor);
  struct stat status{};
  if (fstat(descriptor, &status) != 0) file.fail_system("read");
  std::optional<std::int64_t> size;
  if (S_ISREG(status.st_mode)) buffer->set_size(size.emplace(status.st_size));
  auto input = std::make_unique<Input>(file, *buffer, size, progress);
  input->owned_ = std::move(buffer);
  input->path_ = path;
  return input;
}

Input::Input(const File& file, std::streambuf& bytes, std::optional<std::int64_t> size, ReadProgress* progress,
             Origin origin)
    : File(file), bytes_(&bytes), stored_size_(size), progress_(progress), origin_(origin) {
  if (size && origin == Origin::stored) note_stored(*size);
  // No format opens with gzip's first byte, so names do not matter: browsers unpack downloads and keep the ending.
  if (peek() == 0x1f) {
    gzip_ = std::make_unique<GzipBuffer>(file, bytes, origin);
    bytes_ = gzip_.get();
  }
}

Input::~Input() = default;

std::size_t Input::read(char* to, std::size_t size) {
  lines_counted_ = false;
  std::size_t done = 0;
  while (done < size) {
    const auto step = static_cast<std::streamsize>(std::min(size - done, read_step));
    const std::streamsize got = bytes_->sgetn(to + done, step);
    done += got;
    position_ += got;
    report_progress();
    if (got < step) break;
  }
  return done;
}

void Input::fail_short(std::string_view what, double needed, std::int64_t present) const {
  fail("byte {}: the file is truncated: {} needs {:.0f} bytes, and {} are there", position_, what, needed, present);
}

void Input::read_exactly(void* to, std::size_t size, std::string_view what) {
  const std::size_t got = read(static_cast<char*>(to), size);
  if (got < size) fail_short(what, static_cast<double>(size), static_cast<std::int64_t>(got));
}

Buffer Input::read_announced(double bytes, std::string_view what) {
  const std::optional<std::int64_t> left = remaining();
  if (left && bytes > static_cast<double>(*left)) fail_short(what, bytes, *left);
  limited_to(announced_limit()).require_memory(bytes, what);
  if (!is_growing()) require_inflation(bytes);
  const auto size = static_cast<std::size_t>(bytes);
  Buffer buffer(0, Device::cpu());
  for (std::size_t done = 0; done < size;) {
    const std::size_t room = left ? size : std::min(size, std::max(4 * done, std::size_t{1} << 20));
    Buffer larger(room, Device::cpu());
    if (done > 0) std::memcpy(larger.data(), buffer.data(), done);
    buffer = std::move(larger);
    done += read(static_cast<char*>(buffer.data()) + done, room - done);
    if (done < room) fail_short(what, bytes, static_cast<std::int64_t>(done));
  }
  return buffer;
}

void Input::require_parsed(std::size_t bytes, std::string_view what) const {
  report_progress();
  const bool by_progress = gzip_ && limit().is_default;
  limited_to(by_progress ? default_limit(gzip_->consumed()) : limit()).require_memory(static_cast<double>(bytes), what);
}

std::string Input::read_rest() {
  // Blocks are joined only at the end, so that a file which is refused takes no more than its limit.
  std::vector<std::string> blocks;
  std::size_t size = 0;
  constexpr std::size_t least_step = std::size_t{1} << 16;
  for (std::size_t step = remaining().value_or(least_step); peek() != end;
       step = std::clamp(size / 2, least_step, read_step)) {
    require_memory(static_cast<double>(size + (remaining() ? step : 0)), "the whole file");
    std::string& block = blocks.emplace_back(step, '\0');
    block.resize(read(block.data(), step));
    size += block.size();
  }
  require_memory(static_cast<double>(size), "the whole file");
  if (blocks.size() == 1) return std::move(blocks[0]);
  std::string text;
  text.reserve(size);
  for (std::string& block : blocks) text += std::string(std::move(block));
  return text;
}

bool Input::seek(std::int64_t offset) {
  if (offset == position_) return true;
  lines_counted_ = false;
  if (remaining()) {
    if (offset > *stored_size_) return false;
    position_ = bytes_->pubseekpos(offset, std::ios_base::in);
  }
  while (position_ < offset && get() != end) {
  }
  return position_ == offset;
}

std::optional<std::int64_t> Input::remaining() const {
  if (!stored_size_ || gzip_) return std::nullopt;
  return *stored_size_ - position_;
}

std::string Input::place() const {
  return lines_counted_ ? fmt::format("line {}", newlines_ + 1) : fmt::format("byte {}", position_);
}

void Input::report_progress() const {
  if (is_growing() && !gzip_) note_stored(position_);
  if (progress_ != nullptr) progress_->update(gzip_ ? gzip_->consumed() : position_, stored_size_.value_or(0));
}

}  // namespace gable::detail::io
