#include "io/bytes/output.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <filesystem>
#include <ostream>
#include <random>

namespace gable::detail::io {
namespace {

/// Writes straight to what cannot be replaced, such as a pipe or a terminal.
class DescriptorSink : public Sink {
 public:
  DescriptorSink(File file, int descriptor) : file_(std::move(file)), descriptor_(descriptor) {}
  ~DescriptorSink() override {
    if (descriptor_ >= 0) close(descriptor_);
  }

  void write(std::string_view bytes) override {
    while (!bytes.empty()) {
      const ssize_t done = ::write(descriptor_, bytes.data(), bytes.size());
      if (done < 0 && errno != EINTR) file_.fail_system("write");
      if (done > 0) bytes.remove_prefix(done);
    }
  }
  void finish() override {}

 protected:
  File file_;
  int descriptor_;
};

/// Writes beside the target, and renames over it. Where the file system allows, the new file has no name until then,
/// so that not even a kill leaves anything behind.
class ReplacingSink : public DescriptorSink {
 public:
  ReplacingSink(const File& file, std::filesystem::path target, const struct stat* old)
      : DescriptorSink(file, -1), target_(std::move(target)) {
    const std::filesystem::path folder = target_.has_parent_path() ? target_.parent_path() : ".";
    std::random_device random;
    temporary_ = folder / fmt::format(".gable-{:08x}{:08x}", random(), random());
    const mode_t mode = old != nullptr ? 0600 : 0666;
    descriptor_ = open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
    if (descriptor_ >= 0 && access(handle().c_str(), F_OK) != 0) close(std::exchange(descriptor_, -1));
    if (descriptor_ < 0) {
      descriptor_ = open(temporary_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
      if (descriptor_ < 0) file_.fail_system("create");
      named_ = true;
    }
    if (old != nullptr) {
      // Only root may give a file away, and some file systems have no modes. Neither is a reason to lose the data.
      std::ignore = fchown(descriptor_, old->st_uid, old->st_gid);
      fchmod(descriptor_, old->st_mode & 0777);
    }
  }
  ~ReplacingSink() override {
    if (named_) unlink(temporary_.c_str());
  }

  void finish() override {
    if (fsync(descriptor_) != 0) file_.fail_system("write");
  }

  std::string share() override {
    if (!named_ && linkat(AT_FDCWD, handle().c_str(), AT_FDCWD, temporary_.c_str(), AT_SYMLINK_FOLLOW) != 0) {
      file_.fail_system("create");
    }
    named_ = true;
    return temporary_;
  }

  void publish() override {
    if (rename(share().c_str(), target_.c_str()) != 0) file_.fail_system("replace");
    named_ = false;
  }

  std::string target() const override { return target_; }

 private:
  std::string handle() const { return fmt::format("/proc/self/fd/{}", descriptor_); }

  std::filesystem::path target_;
  std::filesystem::path temporary_;
  bool named_ = false;
};

class StreamSink : public Sink {
 public:
  StreamSink(File file, std::ostream& stream) : file_(std::move(file)), stream_(stream) {}

  void write(std::string_view bytes) override {
    if (!stream_.write(bytes.data(), static_cast<std::streamsize>(bytes.size()))) file_.fail("cannot write");
  }
  void finish() override {
    if (!stream_.flush()) file_.fail("cannot write");
  }

 private:
  File file_;
  std::ostream& stream_;
};

class GzipSink : public Sink {
 public:
  explicit GzipSink(std::unique_ptr<Sink> inner) : inner_(std::move(inner)) {
    if (deflateInit2(&stream_, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY) != Z_OK) {
      throw std::bad_alloc();
    }
  }
  ~GzipSink() override { deflateEnd(&stream_); }

  void write(std::string_view bytes) override {
    constexpr std::size_t step = std::size_t{1} << 30;
    for (std::size_t done = 0; done < bytes.size(); done += step) compress(bytes.substr(done, step), Z_NO_FLUSH);
  }
  void finish() override {
    compress({}, Z_FINISH);
    inner_->finish();
  }
  void publish() override { inner_->publish(); }
  std::string target() const override { return inner_->target(); }

 private:
  void compress(std::string_view bytes, int flush) {
    stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
    stream_.avail_in = static_cast<uInt>(bytes.size());
    do {
      stream_.next_out = reinterpret_cast<Bytef*>(packed_.data());
      stream_.avail_out = static_cast<uInt>(packed_.size());
      deflate(&stream_, flush);
      inner_->write({packed_.data(), packed_.size() - stream_.avail_out});
    } while (stream_.avail_out == 0);
  }

  std::unique_ptr<Sink> inner_;
  std::string packed_ = std::string(std::size_t{1} << 16, '\0');
  z_stream stream_{};
};

/// The file that a chain of links ends in, which need not exist. `stat` has already refused a loop.
std::filesystem::path link_target(std::filesystem::path path) {
  for (std::error_code not_a_link;;) {
    const std::filesystem::path next = std::filesystem::read_symlink(path, not_a_link);
    if (not_a_link) return path;
    path = path.parent_path() / next;
  }
}

std::unique_ptr<Sink> open_sink(const File& file, const std::string& path) {
  struct stat old{};
  if (stat(path.c_str(), &old) != 0) {
    if (errno != ENOENT) file.fail_system("create");
    return std::make_unique<ReplacingSink>(file, link_target(path), nullptr);
  }
  // Whoever opened a descriptor for this process has already chosen to truncate its file, or to add to it.
  const bool is_descriptor = path.starts_with("/dev/std") || path.starts_with("/dev/fd/");
  if (S_ISREG(old.st_mode) && !is_descriptor) {
    if (access(path.c_str(), W_OK) != 0) file.fail_system("replace");
    return std::make_unique<ReplacingSink>(file, link_target(path), &old);
  }
  const int descriptor = open(path.c_str(), O_WRONLY | O_CLOEXEC | (is_descriptor ? O_APPEND : 0));
  if (descriptor < 0) file.fail_system("write");
  return std::make_unique<DescriptorSink>(file, descriptor);
}

}  // namespace

Output::Output(const File& file, std::unique_ptr<Sink> sink, bool gzip)
    : File(file), sink_(gzip ? std::make_unique<GzipSink>(std::move(sink)) : std::move(sink)) {}

Output::Output(const File& file, const std::string& path, bool gzip) : Output(file, open_sink(file, path), gzip) {}

Output::Output(const File& file, std::ostream& stream, bool gzip)
    : Output(file, std::make_unique<StreamSink>(file, stream), gzip) {}

void Output::write(std::string_view bytes) {
  constexpr std::size_t gathered = std::size_t{1} << 16;
  position_ += std::ssize(bytes);
  if (pending_.size() + bytes.size() > gathered) {
    sink_->write(pending_);
    pending_.clear();
  }
  if (bytes.size() > gathered) return sink_->write(bytes);
  pending_ += bytes;
}

std::unique_ptr<Input> Output::open_old() const {
  std::error_code absent;
  if (!std::filesystem::exists(target(), absent)) return nullptr;
  std::unique_ptr<Input> old = Input::open(to_copy(), target());
  return old->peek() == Input::end ? nullptr : std::move(old);
}

void Output::finish() {
  sink_->write(std::exchange(pending_, {}));
  sink_->finish();
}

}  // namespace gable::detail::io
