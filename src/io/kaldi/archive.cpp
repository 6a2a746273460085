// Files that hold several of Kaldi's objects: archives and models.
#include <filesystem>

#include "io/formats.hpp"
#include "io/kaldi/update.hpp"
#include "io/text/text.hpp"

namespace gable::detail::io {
namespace {

constexpr std::size_t longest_key = 4096;

bool is_key_byte(int c) { return c > ' ' && c != 0x7f; }

/// Objects that give their length only to whoever reads them.
class SequentialEntries : public Entries {
 public:
  bool next() final {
    if (unread_) read(DType::float64);
    return unread_ = advance();
  }
  Contents read(std::optional<DType> bound_for) final {
    unread_ = false;
    return read_object(bound_for);
  }

 protected:
  virtual bool advance() = 0;
  virtual Contents read_object(std::optional<DType> bound_for) = 0;

 private:
  bool unread_ = false;
};

/// Each entry is a key, a space and an object.
class ArkEntries : public SequentialEntries {
 public:
  explicit ArkEntries(Input& in) : in_(in) {}

 private:
  bool advance() override {
    std::string next = take_ark_key(in_, key.empty());
    if (next.empty()) return false;
    key = std::move(next);
    if (is_blank(in_.peek())) in_.get();
    return true;
  }

  Contents read_object(std::optional<DType> bound_for) override {
    try {
      return read_kaldi(in_, bound_for);
    } catch (const FileError& error) {
      throw FileError(fmt::format("{} (key {})", error.what(), shown(key)));
    }
  }

  Input& in_;
};

/// Only a model's own code knows its layout, so its arrays are found by what opens them: a bracket in text, and in
/// binary a token and a space, then the width of a size unless the matrix is compressed.
class ModelEntries : public SequentialEntries {
 public:
  ModelEntries(Input& in, bool binary) : in_(in), binary_(binary) {}

 private:
  bool advance() override {
    std::int64_t offset = 0;
    if (binary_) {
      if (!find_token()) return false;
      offset = in_.position() - std::ssize(token_) - 1;
    } else {
      while (in_.peek() != '[' && in_.get() != Input::end) {
      }
      if (in_.peek() == Input::end) return false;
      offset = in_.position();
    }
    key = fmt::format("@{}", offset);
    return true;
  }

  bool find_token() {
    std::string recent = "   ";
    for (int c = in_.get(); c != Input::end; c = in_.get()) {
      for (std::size_t start = 0; c == ' ' && start < 2; ++start) {
        token_ = recent.substr(start);
        if (is_kaldi_array(token_) && (token_[0] == 'C' || in_.peek() == 4)) return true;
      }
      recent[0] = recent[1];
      recent[1] = recent[2];
      recent[2] = static_cast<char>(c);
    }
    return false;
  }

  Contents read_object(std::optional<DType> bound_for) override {
    return binary_ ? read_kaldi_binary(in_, token_) : read_kaldi(in_, bound_for);
  }

  Input& in_;
  bool binary_;
  std::string token_;
};

class ArkWriter : public EntryWriter {
 public:
  ArkWriter(Output& out, std::string path, SaveOptions options)
      : out_(out), path_(std::move(path)), options_(std::move(options)) {
    options_.embedded = false;
    if (options_.index.empty()) return;
    if (path_.empty() || options_.compress) out.fail("an index needs an archive that is a file, and not compressed");
    if (path_ != trimmed(path_) || path_.find_first_of("\n\r") != path_.npos || path_.starts_with('|')) {
      out.fail("an .scp cannot name this path");
    }
    index_.emplace(File(options_.index), options_.index, false);
    if (!index_->target().empty() && is_same_path(index_->target(), path_)) {
      out.fail("the index cannot be the archive itself");
    }
  }

  void write(const std::string& key, Contents contents) override {
    const Contents array = prepared(key, std::move(contents));
    const std::int64_t offset = write_entry(key, array);
    if (index_) index_->write(index_line(key, {path_, offset}));
  }

  void update(const std::string& key, Contents contents) override {
    const Contents array = prepared(key, std::move(contents));
    ArkUpdate change(out_, key);
    change.copy_around([&] { return write_entry(key, array); });
    if (index_) return change.write_index(*index_, path_);
    // The .scp of the same name would be wrong if entries had moved under it.
    const std::string beside = std::filesystem::path(path_).replace_extension(".scp");
    if (const std::optional<std::string> lines = change.corrected_index(beside)) {
      index_.emplace(File(beside), beside, false).write(*lines);
    }
  }

  void finish() override {
    if (index_) index_->finish();
  }
  void publish() override {
    if (index_) index_->publish();
  }

 private:
  Contents prepared(const std::string& key, Contents contents) const {
    if (key.empty()) out_.fail("an entry of an archive needs a key");
    if (key.size() > longest_key || key == "[" ||
        !std::ranges::all_of(key, [](unsigned char c) { return is_key_byte(c); })) {
      out_.fail("{} cannot be a key: Kaldi's are short, and have no spaces or control characters", shown(key));
    }
    return prepare_for_kaldi(out_.part(key), std::move(contents));
  }

  /// Gives the offset of the object.
  std::int64_t write_entry(const std::string& key, const Contents& array) {
    out_.write(key + ' ');
    const std::int64_t offset = out_.position();
    write_kaldi(out_, array, options_);
    return offset;
  }

  Output& out_;
  std::string path_;
  SaveOptions options_;
  std::optional<Output> index_;
};

}  // namespace

std::string take_ark_key(Input& in, bool first) {
  while (is_space(in.peek())) in.get();
  std::string key;
  if (in.peek() == Input::end) return key;
  while (is_key_byte(in.peek()) && key.size() < longest_key) key += static_cast<char>(in.get());
  if (first && key.starts_with(utf8_mark)) key.erase(0, utf8_mark.size());
  if (in.peek() == Input::end) in.fail("{}: the file is truncated after the key {}", in.place(), shown(key));
  if (key.empty() || key == "[" || !is_space(in.peek())) {
    in.fail("{}: expected a key and a space{}", in.place(),
            first ? "; a single object needs " + option("format", "kaldi") : "");
  }
  return key;
}

std::unique_ptr<Entries> open_kaldi(Input& in, bool whole) {
  const bool binary = take_binary_mark(in);
  if (whole && in.position() == 0 && in.peek() == static_cast<unsigned char>(utf8_mark[0])) {
    for (std::size_t k = 0; k < utf8_mark.size(); ++k) in.get();
  }
  while (!binary && is_space(in.peek())) in.get();
  if (in.peek() == '<') return std::make_unique<ModelEntries>(in, binary);
  return std::make_unique<OnlyEntry>([&in, binary, whole](std::optional<DType> bound_for) {
    Contents object = read_kaldi_object(in, binary, bound_for);
    while (whole && is_space(in.peek())) in.get();
    if (whole && in.peek() != Input::end) in.fail("{}: more data follows the array", in.place());
    return object;
  });
}

std::unique_ptr<Entries> open_ark(Input& in) { return std::make_unique<ArkEntries>(in); }

std::unique_ptr<EntryWriter> create_ark(Output& out, const std::string& path, const SaveOptions& options) {
  return std::make_unique<ArkWriter>(out, path, options);
}

}  // namespace gable::detail::io
