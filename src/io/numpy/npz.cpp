#include <zip.h>

#include <deque>

#include "io/arrays/conform.hpp"
#include "io/formats.hpp"
#include "io/numpy/scipy_sparse.hpp"

namespace gable::detail::io {
namespace {

template <auto release>
struct Releaser {
  void operator()(auto* handle) const { release(handle); }
};
using Zip = std::unique_ptr<zip_t, Releaser<zip_discard>>;
using ZipSource = std::unique_ptr<zip_source_t, Releaser<zip_source_free>>;

constexpr std::string_view member_ending = ".npy";

struct ZipError : zip_error_t {
  ZipError() : zip_error_t() { zip_error_init(this); }
  ZipError(const ZipError&) = delete;
  ~ZipError() { zip_error_fini(this); }
};

/// Leaves the caller its own reference to `source`.
Zip open_zip(const File& file, const ZipSource& source, int flags, ZipError& error) {
  Zip zip(source ? zip_open_from_source(source.get(), flags, &error) : nullptr);
  if (!zip) file.fail("this is no zip archive, or it is truncated or damaged: {}", zip_error_strerror(&error));
  zip_source_keep(source.get());
  return zip;
}

class MemberBuffer : public PullBuffer {
 public:
  /// `inflated` counts the bytes of all the members that have been read.
  MemberBuffer(File file, zip_t* zip, zip_uint64_t index, std::int64_t& inflated)
      : file_(std::move(file)), member_(zip_fopen_index(zip, index, 0)), inflated_(inflated) {
    if (!member_) file_.fail("cannot open: {}", zip_strerror(zip));
  }

 private:
  std::size_t pull(char* to, std::size_t size) override {
    const zip_int64_t got = zip_fread(member_.get(), to, size);
    if (got < 0) file_.fail("the archive is damaged: {}", zip_file_strerror(member_.get()));
    inflated_ += got;
    file_.require_inflation(static_cast<double>(inflated_));
    return got;
  }

  File file_;
  std::unique_ptr<zip_file_t, Releaser<zip_fclose>> member_;
  std::int64_t& inflated_;
};

class NpzEntries : public Entries {
 public:
  explicit NpzEntries(Input& in) : file_(in) {
    // A zip archive is read from its end, so a stream has to be held.
    if (in.path().empty() || !in.remaining()) held_ = in.read_rest();
    archive_size_ = in.position() + in.remaining().value_or(0);
    if (archive_size_ == 0) in.fail("the file is empty");
    ZipError error;
    const ZipSource source(held_.empty() ? zip_source_file_create(in.path().c_str(), 0, 0, &error)
                                         : zip_source_buffer_create(held_.data(), held_.size(), 0, &error));
    zip_ = open_zip(in, source, ZIP_RDONLY, error);
    if (locate("format") >= 0 && locate("shape") >= 0 && locate("data") >= 0) {
      sparse_format_ = read_member(locate("format"), read_npy_string);
    }
  }

  bool is_archive() const override { return !sparse_format_; }

  bool next() override {
    if (sparse_format_) return ++index_ == 0;
    if (++index_ >= zip_get_num_entries(zip_.get(), 0)) return false;
    key = name(index_);
    if (key.ends_with(member_ending)) key.resize(key.size() - member_ending.size());
    return true;
  }

  Contents read(std::optional<DType> /*bound_for*/) override {
    if (!sparse_format_) return read_array(index_);
    return from_scipy_arrays(file_, *sparse_format_, [&](const std::string& wanted) -> std::optional<Contents> {
      const zip_int64_t index = locate(wanted);
      if (index < 0) return std::nullopt;
      return read_array(index);
    });
  }

 private:
  zip_int64_t locate(std::string wanted) const {
    return zip_name_locate(zip_.get(), wanted.append(member_ending).c_str(), 0);
  }

  const char* name(zip_int64_t index) const {
    const char* text = zip_get_name(zip_.get(), index, 0);
    if (text == nullptr) file_.fail("the archive is damaged: {}", zip_strerror(zip_.get()));
    return text;
  }

  template <class Read>
  std::invoke_result_t<Read, Input&> read_member(zip_int64_t index, const Read& read) const {
    const File member = file_.part(name(index));
    MemberBuffer buffer(member, zip_.get(), index, inflated_);
    // The directory is believed only for a size that the archive could hold as it is.
    zip_stat_t status;
    std::optional<std::int64_t> size;
    if (zip_stat_index(zip_.get(), index, 0, &status) == 0 && status.size <= static_cast<zip_uint64_t>(archive_size_)) {
      size = status.size;
    }
    Input in(member, buffer, size, nullptr, Input::Origin::zip_member);
    return read(in);
  }

  Contents read_array(zip_int64_t index) const {
    return read_member(index, [](Input& in) {
      Contents array = read_npy(in);
      // Reaching the end also checks the CRC.
      if (in.peek() != Input::end) in.fail("byte {}: more data follows the array", in.position());
      return array;
    });
  }

  File file_;
  std::string held_;
  std::int64_t archive_size_ = 0;
  mutable std::int64_t inflated_ = 0;
  Zip zip_;
  std::optional<std::string> sparse_format_;
  zip_int64_t index_ = -1;
};

/// libzip writes its archive in one go, and seeks in it, so the members and the archive are held in memory.
class NpzWriter : public EntryWriter {
 public:
  NpzWriter(Output& out, bool compress) : out_(out), compress_(compress) {
    ZipError error;
    archive_.reset(zip_source_buffer_create(nullptr, 0, 0, &error));
    zip_ = open_zip(out, archive_, ZIP_TRUNCATE, error);
  }

  void write(const std::string& key, Contents contents) override {
    const bool sparse = contents.structure == Structure::sparse;
    if (holds_sparse_ || (sparse && (!key.empty() || !members_.empty()))) {
      out_.fail("SciPy keeps a sparse matrix in an .npz of its own, with no key");
    }
    if (key.find('\0') != key.npos) out_.fail("the key {} has a NUL in it", shown(key));
    if (!sparse) return add(key.empty() ? "arr_0" : key, to_structure(out_, std::move(contents), Structure::dense));
    const auto arrays = to_scipy_arrays(out_, std::move(contents));
    holds_sparse_ = true;
    add("format", npy_header("|S3", describe(DType::opaque, 0, 1, 1, 1)), "csr");
    for (const auto& [name, array] : arrays) add(name, array);
  }

  /// libzip carries the other members over as they are stored, without inflating them.
  void update(const std::string& key, Contents contents) override {
    if (const std::unique_ptr<Input> old = out_.open_old()) {
      holds_sparse_ = !NpzEntries(*out_.open_old()).is_archive();
      zip_.reset();
      fill_archive(*old);
      ZipError error;
      zip_ = open_zip(out_, archive_, 0, error);
      remove(key);
    }
    write(key, std::move(contents));
  }

  void finish() override {
    // libzip writes nothing for an archive with no members, which is an end record alone.
    if (members_.empty()) return out_.write(std::string("PK\5\6") + std::string(18, '\0'));
    check(zip_close(zip_.get()));
    std::ignore = zip_.release();
    members_.clear();
    if (zip_source_open(archive_.get()) < 0) throw std::bad_alloc();
    std::string block(std::size_t{1} << 20, '\0');
    for (zip_int64_t got = 0; (got = zip_source_read(archive_.get(), block.data(), block.size())) != 0;) {
      if (got < 0) out_.fail("cannot write: {}", zip_error_strerror(zip_source_error(archive_.get())));
      out_.write({block.data(), static_cast<std::size_t>(got)});
    }
  }

 private:
  /// libzip 1.7 frees a borrowed buffer once it has modified the archive in it, so it gets the bytes for its own.
  void fill_archive(Input& old) {
    ZipError error;
    archive_.reset(zip_source_buffer_create(nullptr, 0, 0, &error));
    if (!archive_ || zip_source_begin_write(archive_.get()) < 0) throw std::bad_alloc();
    std::string block(std::size_t{1} << 20, '\0');
    while (const std::size_t got = old.read(block.data(), block.size())) {
      if (zip_source_write(archive_.get(), block.data(), got) < 0) throw std::bad_alloc();
    }
    if (zip_source_commit_write(archive_.get()) < 0) throw std::bad_alloc();
  }

  /// Removes each member that NumPy would know by this key.
  void remove(const std::string& key) {
    for (zip_int64_t index = 0; index < zip_get_num_entries(zip_.get(), 0); ++index) {
      const char* text = zip_get_name(zip_.get(), index, 0);
      std::string_view name = text != nullptr ? text : "";
      if (name.ends_with(member_ending)) name.remove_suffix(member_ending.size());
      if (name == key) check(zip_delete(zip_.get(), index));
    }
  }

  void add(const std::string& name, const Contents& array) {
    add(name, npy_header(array.shape), bytes_of(array.values));
  }

  void add(const std::string& name, std::string header, std::string_view elements) {
    const std::string member = name + std::string(member_ending);
    if (zip_name_locate(zip_.get(), member.c_str(), ZIP_FL_ENC_RAW) >= 0)
      out_.fail("the key {} comes twice", shown(name));
    const std::string& bytes = members_.emplace_back(std::move(header.append(elements)));
    ZipSource source(zip_source_buffer(zip_.get(), bytes.data(), bytes.size(), 0));
    const zip_int64_t index = check(zip_file_add(zip_.get(), member.c_str(), source.get(), 0));
    std::ignore = source.release();
    check(zip_set_file_compression(zip_.get(), index, compress_ ? ZIP_CM_DEFLATE : ZIP_CM_STORE, compress_ ? 6 : 0));
  }

  zip_int64_t check(zip_int64_t status) const {
    if (status < 0) out_.fail("cannot write: {}", zip_strerror(zip_.get()));
    return status;
  }

  Output& out_;
  bool compress_;
  bool holds_sparse_ = false;
  std::deque<std::string> members_;
  ZipSource archive_;
  Zip zip_;
};

}  // namespace

std::unique_ptr<Entries> open_npz(Input& in) { return std::make_unique<NpzEntries>(in); }

std::unique_ptr<EntryWriter> create_npz(Output& out, bool compress) {
  return std::make_unique<NpzWriter>(out, compress);
}

}  // namespace gable::detail::io
