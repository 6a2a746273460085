// Chooses a file's format, and gives all of them one face.
#include "io/formats.hpp"

#include <istream>

#include "io/arrays/conform.hpp"
#include "io/bytes/update_lock.hpp"
#include "io/text/text.hpp"

namespace gable::detail {
namespace io {
namespace {

/// A format's first ending is its name.
constexpr std::pair<const char*, Format> endings[] = {
    {"mtx", Format::matrix_market}, {"mm", Format::matrix_market}, {"npy", Format::npy},   {"npz", Format::npz},
    {"csv", Format::csv},           {"tsv", Format::tsv},          {"tab", Format::tsv},   {"txt", Format::text},
    {"dat", Format::text},          {"kaldi", Format::kaldi},      {"mat", Format::kaldi}, {"vec", Format::kaldi},
    {"mdl", Format::kaldi},         {"ark", Format::ark},          {"scp", Format::scp}};

std::string format_advice() {
  return fmt::format("the format is unknown: use an ending, or {}, of mtx, npy, npz, csv, tsv, txt, kaldi, ark or scp",
                     io::option("format"));
}

bool names_gzip(std::string_view path) { return lowercase(path).ends_with(".gz"); }

/// Kaldi's users call any text .txt, and give models no ending at all.
Format format_of_bytes(Input& in, Format by_name) {
  if (by_name != Format::automatic && by_name != Format::text) return by_name;
  while (in.peek() == ' ') in.get();
  const int first = in.peek();
  if (first == '[') return Format::kaldi;
  if (by_name == Format::text) return by_name;
  if (first == 0 || first == '<') return Format::kaldi;
  if (first == '%') return Format::matrix_market;
  if (first == 0x93) return Format::npy;
  in.fail("{}", first == Input::end ? "the file is empty" : format_advice());
}

std::unique_ptr<Entries> open_entries(Input& in, Format format, const std::string& path, bool whole,
                                      const TableOptions& table, std::optional<TableReading>& reading) {
  const auto only = [](OnlyEntry::Read read) { return std::make_unique<OnlyEntry>(std::move(read)); };
  switch (format) {
    case Format::matrix_market:
      return only([&in](std::optional<DType> bound_for) { return read_matrix_market(in, bound_for); });
    case Format::npy:
      return only([&in, whole](std::optional<DType> /*bound_for*/) {
        Contents array = read_npy(in);
        if (whole && in.peek() != Input::end) in.fail("byte {}: more data follows the array", in.position());
        return array;
      });
    case Format::npz:
      return open_npz(in);
    case Format::kaldi:
      return open_kaldi(in, whole);
    case Format::ark:
      return open_ark(in);
    case Format::scp:
      return open_scp(in, listed_files(path));
    default:
      return only([&in, format, table, &reading](std::optional<DType> bound_for) {
        return read_table(in, format, table, bound_for, reading.emplace());
      });
  }
}

/// A format that holds one array.
class OnlyEntryWriter : public EntryWriter {
 public:
  OnlyEntryWriter(Output& out, SaveOptions options) : out_(out), options_(std::move(options)) {}

  void write(const std::string& /*key*/, Contents contents) override {
    const Format format = options_.format;
    if (out_.position() > 0) out_.fail("a file of the format {} holds only one array", name_of(format));
    if (format == Format::matrix_market) return write_matrix_market(out_, std::move(contents));
    if (format == Format::npy) return write_npy(out_, std::move(contents));
    if (format == Format::kaldi) return write_kaldi(out_, prepare_for_kaldi(out_, std::move(contents)), options_);
    write_table(out_, std::move(contents), format == Format::csv ? ',' : format == Format::tsv ? '\t' : ' ');
  }

  void update(const std::string& key, Contents contents) override {
    if (options_.format == Format::kaldi && key.starts_with('@')) {
      const std::unique_ptr<Input> old = out_.open_old();
      if (old && open_kaldi(*old, true)->is_archive()) out_.fail("one array of a model cannot be written into it");
    }
    write(key, std::move(contents));
  }

  void finish() override {
    if (out_.position() == 0) out_.fail("there is no array to write");
  }

 private:
  Output& out_;
  SaveOptions options_;
};

SaveOptions settled(const File& file, SaveOptions options, std::string_view path) {
  if (options.format == Format::automatic) options.format = format_of_path(path);
  if (options.format == Format::automatic) file.fail("{}", format_advice());
  if (options.format == Format::scp) file.fail("an .scp is written along with an .ark, by {}", io::option("index"));
  if (!options.index.empty() && options.format != Format::ark) file.fail("only an .ark has an index");
  options.compress |= names_gzip(path);
  return options;
}

Contents conformed(const File& file, Contents contents, const Wanted& wanted) {
  if (wanted.type) contents = to_type(file, std::move(contents), *wanted.type);
  // Kaldi does not record which of the two a packed matrix is.
  if (contents.structure == Structure::symmetric && wanted.structure == Structure::triangular) {
    contents.structure = Structure::triangular;
  }
  if (wanted.structure) contents = to_structure(file, std::move(contents), *wanted.structure);
  // A sparse matrix is given a rank on its way into a CsrMatrix.
  if (wanted.rank && contents.structure == Structure::sparse) {
    file.require_memory(static_cast<double>(contents.rows()) * 2 * sizeof(std::int64_t),
                        fmt::format("the row offsets of a {} matrix", dimensions(contents.shape)));
  }
  if (wanted.rank && contents.structure == Structure::dense)
    contents = to_rank(file, std::move(contents), *wanted.rank);
  contents.limit = file.limit();
  return contents;
}

}  // namespace
}  // namespace io

struct Reader::State {
  State(std::unique_ptr<io::Input> opened, const std::string& path, bool whole, const LoadOptions& options)
      : in(std::move(opened)), format(options.format) {
    if (format == Format::automatic) format = io::format_of_bytes(*in, format_of_path(path));
    entries = io::open_entries(*in, format, path, whole, options.table, table);
  }

  std::unique_ptr<io::Input> in;
  Format format;
  std::unique_ptr<io::Entries> entries;
  std::optional<TableReading> table;
  bool readable = false;
};

Reader::Reader(const std::string& path, const LoadOptions& options, ReadProgress* progress)
    : state_(new State(io::Input::open(io::File::to_load(path, options), path, progress), path, true, options)) {}

Reader::Reader(std::istream& in, const std::string& name, bool whole, const LoadOptions& options,
               ReadProgress* progress) {
  const io::File file = io::File::to_load(name, options);
  if (!in) file.fail("cannot read: the stream has failed");
  state_ = new State(std::make_unique<io::Input>(file, *in.rdbuf(), std::nullopt, progress), "", whole, options);
}

Reader::~Reader() { delete state_; }

Format Reader::format() const { return state_->format; }
bool Reader::is_archive() const { return state_->entries->is_archive(); }
const std::string& Reader::key() const { return state_->entries->key; }
const std::optional<TableReading>& Reader::table() const { return state_->table; }
std::string Reader::listed_path() const { return state_->entries->listed_path(); }

bool Reader::next() {
  state_->readable = false;
  return state_->readable = state_->entries->next();
}

Contents Reader::read(const Wanted& wanted) {
  const io::File& file = *state_->in;
  if (!std::exchange(state_->readable, false)) file.fail("an entry is loaded once, after `next` has given true");
  Contents contents = state_->entries->read(wanted.type);
  return io::conformed(key().empty() ? file : file.part("key " + io::shown(key())), std::move(contents), wanted);
}

Contents Reader::read_chosen(const std::string& chosen, const Wanted& wanted) {
  const io::File& file = *state_->in;
  if (!chosen.empty()) {
    if (!is_archive()) file.fail("this is no archive, so it has no key {}", io::shown(chosen));
    state_->readable = state_->entries->find(chosen);
    if (!state_->readable) file.fail("no entry has the key {}", io::shown(chosen));
    return read(wanted);
  }
  if (!next()) file.fail("the archive has no entries");
  const std::string first = key();
  Contents contents = read(wanted);
  if (next()) {
    file.fail("there are several entries, the first being {} and {}: choose one with {}", io::shown(first),
              io::shown(key()), io::option("key"));
  }
  return contents;
}

struct Writer::State {
  template <class Target>
  State(const io::File& file, Target& target, const std::string& path, const SaveOptions& given)
      : options(io::settled(file, given, path)),
        out(file, target, options.format == Format::npz ? io::names_gzip(path) : options.compress) {
    if (options.format == Format::npz) {
      entries = io::create_npz(out, options.compress);
    } else if (options.format == Format::ark) {
      entries = io::create_ark(out, path, options);
    } else {
      entries = std::make_unique<io::OnlyEntryWriter>(out, options);
    }
  }

  /// Closes the writer until its step has succeeded: after a failure, half of an entry may have been written.
  void begin_step() {
    if (!std::exchange(open, false)) out.fail("the file was closed, or an earlier write failed");
  }

  /// `contents` as the formats take them. What is made of them here comes under their limit.
  Contents admit(Contents contents) {
    out.set_limit(contents.limit);
    // No format has bfloat16, and SciPy has no float16. float32 holds both exactly.
    if (contents.type() == DType::bfloat16 || (is_half(contents.type()) && contents.structure == Structure::sparse)) {
      return io::to_type(out, std::move(contents), DType::float32);
    }
    return contents;
  }

  SaveOptions options;
  io::Output out;
  std::unique_ptr<io::EntryWriter> entries;
  bool open = true;
};

Writer::Writer(const std::string& path, const SaveOptions& options)
    : state_(new State(io::File(path, options.lossy), path, path, options)) {}

Writer::Writer(std::ostream& out, const std::string& name, const SaveOptions& options)
    : state_(new State(io::File(name, options.lossy), out, "", options)) {}

Writer::~Writer() { delete state_; }

Format Writer::format() const { return state_->options.format; }
bool Writer::is_archive() const { return format() == Format::ark || format() == Format::npz; }

void Writer::write(const std::string& key, Contents contents) {
  state_->begin_step();
  const std::int64_t before = state_->out.position();
  try {
    state_->entries->write(key, state_->admit(std::move(contents)));
  } catch (const FileError&) {
    // An entry that was refused whole costs none of the others.
    state_->open = state_->out.position() == before;
    throw;
  }
  state_->open = true;
}

void Writer::commit() {
  state_->begin_step();
  state_->entries->finish();
  state_->out.finish();
  state_->out.publish();
  state_->entries->publish();
}

void Writer::save(const std::string& key, Contents contents) {
  if (key.empty() || state_->options.truncate || state_->out.target().empty()) {
    write(key, std::move(contents));
    return commit();
  }
  std::optional<io::UpdateLock> lock;
  if (is_archive()) lock.emplace(state_->out);
  state_->begin_step();
  state_->entries->update(key, state_->admit(std::move(contents)));
  state_->open = true;
  commit();
}

const char* name_of(Format format) {
  const auto* found = std::ranges::find(io::endings, format, &std::pair<const char*, Format>::second);
  return found == std::end(io::endings) ? "automatic" : found->first;
}

Format format_named(std::string_view ending) {
  const std::string lowered = io::lowercase(ending);
  for (const auto& [name, format] : io::endings) {
    if (lowered == name) return format;
  }
  return Format::automatic;
}

Format format_of_path(std::string_view path) {
  if (io::names_gzip(path)) path.remove_suffix(3);
  const std::size_t dot = path.rfind('.');
  return dot == path.npos ? Format::automatic : format_named(path.substr(dot + 1));
}

void replace_file(const std::string& path, std::string_view bytes) {
  io::Output out(io::File(path), path, false);
  out.write(bytes);
  out.finish();
  out.publish();
}

Contents conform(Contents contents, const Wanted& wanted, const std::string& name, bool lossy) {
  const io::File file(name, lossy, contents.limit);
  return io::conformed(file, std::move(contents), wanted);
}

void require_memory(const std::string& name, MemoryLimit limit, double bytes, std::string_view what) {
  io::File(name, false, limit).require_memory(bytes, what);
}

MemoryLimit dense_limit(MemoryLimit limit, const Operand& shape, std::int64_t entries) {
  return limit.is_default && entries >= std::max(shape.rows(), shape.cols()) ? MemoryLimit{} : limit;
}

}  // namespace gable::detail
