// Reading and writing files. Paths and keys are bytes, as the file system has them.
#include <gable/detail/io.hpp>

#include "arguments.hpp"
#include "bind.hpp"

namespace gable::python {
namespace {

std::string text_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

/// Keyword arguments, each of which must be asked for.
class Keywords {
 public:
  Keywords(const char* operation, const nb::dict& given) : operation_(operation) { left_.update(given); }

  template <class Field>
  Keywords& take(const char* name, Field& field) {
    const nb::object value = left_.attr("pop")(name, nb::none());
    if (!value.is_none() && !convert(value, field)) {
      fail_type(operation_, std::string(name) + " cannot be " + nb::repr(value).c_str());
    }
    return *this;
  }
  void finish() const {
    for (const auto [name, value] : left_)
      fail_type(operation_, std::string("there is no option ") + nb::repr(name).c_str());
  }

 private:
  template <class Field>
  static bool convert(nb::handle value, Field& field) {
    return nb::try_cast(value, field);
  }
  static bool convert(nb::handle value, std::optional<char>& field) {
    std::string text;
    if (!nb::try_cast(value, text) || text.size() != 1) return false;
    field = text[0];
    return true;
  }
  static bool convert(nb::handle value, std::string& field) {
    if (!nb::isinstance<nb::bytes>(value)) return nb::try_cast(value, field);
    field = text_of(nb::borrow<nb::bytes>(value));
    return true;
  }
  bool convert(nb::handle value, Format& field) const {
    std::string ending;
    if (!nb::try_cast(value, ending)) return false;
    field = format_named(ending);
    if (field != Format::automatic) return true;
    throw ArgumentError(std::string(operation_) + ": the format '" + ending +
                        "' is no ending of a file that Gable knows");
  }

  const char* operation_;
  nb::dict left_;
};

LoadOptions load_options(const nb::dict& given) {
  LoadOptions options;
  TableOptions& table = options.table;
  Keywords("load", given)
      .take("format", options.format)
      .take("lossy", options.lossy)
      .take("max_bytes", options.max_bytes)
      .take("delimiter", table.delimiter)
      .take("decimal", table.decimal)
      .take("thousands", table.thousands)
      .take("header", table.header)
      .take("row_labels", table.row_labels)
      .take("missing", table.missing)
      .take("columns", table.columns)
      .take("skip_lines", table.skip_lines)
      .take("skip_footer", table.skip_footer)
      .finish();
  return options;
}

SaveOptions save_options(const nb::dict& given, const nb::bytes& index) {
  SaveOptions options{.index = text_of(index)};
  Keywords("save", given)
      .take("format", options.format)
      .take("lossy", options.lossy)
      .take("compress", options.compress)
      .take("text", options.text)
      .take("kaldi_compress", options.kaldi_compress)
      .take("key", options.key)
      .finish();
  return options;
}

struct Loader {
  std::string path;
  Reader reader;
  Wanted wanted;
  Device device;

  /// `contents` on the device. The GIL is held.
  nb::object placed(Contents contents) const {
    const Structure structure = contents.structure;
    if (structure == Structure::sparse) {
      // Only a CsrMatrix takes memory by its rows, so this is where a file's claim to many is refused.
      contents = conform(std::move(contents), {.rank = 2}, path, false);
      return nb::cast(Sparse{
          work(Touched{device}, [&] { return std::make_shared<Csr>(place_sparse(std::move(contents), device)); })});
    }
    const Operand shape = contents.shape;
    Storage values = work(Touched{device}, [&] { return place(std::move(contents), device); });
    values.operand.rank = std::max<std::uint8_t>(values.operand.rank, 1);
    if (structure == Structure::dense) return nb::cast(Array(std::move(values), shape.rank));
    const Packing packing = structure == Structure::symmetric ? Packing::symmetric : Packing::triangular;
    return nb::cast(Packed{Array(std::move(values)), shape.rows(), packing, false});
  }
};

Loader open_loader(const nb::bytes& path, std::optional<std::string_view> type,
                   std::optional<std::string_view> structure, std::optional<std::string_view> device,
                   const nb::dict& given) {
  constexpr Named<Structure> structures[] = {{"dense", Structure::dense},
                                             {"sparse", Structure::sparse},
                                             {"symmetric", Structure::symmetric},
                                             {"triangular", Structure::triangular}};
  Wanted wanted;
  if (type) wanted.type = type_named(*type);
  if (structure) wanted.structure = choose("structure", *structure, structures);
  const std::string name = text_of(path);
  const LoadOptions options = load_options(given);
  const Device where = device_named(device);
  return {name, work({}, [&] { return Reader(name, options); }), wanted, where};
}

nb::object read_one(Loader& loader, const nb::bytes& chosen) {
  const std::string key = text_of(chosen);
  return loader.placed(work({}, [&] { return loader.reader.read_chosen(key, loader.wanted); }));
}

/// The next key and array, or None.
nb::object read_next(Loader& loader) {
  if (!work({}, [&] { return loader.reader.next(); })) return nb::none();
  const nb::bytes key(loader.reader.key().data(), loader.reader.key().size());
  return nb::make_tuple(key, loader.placed(work({}, [&] { return loader.reader.read(loader.wanted); })));
}

/// `step` is Writer::write or Writer::save.
void write_entry(Writer& writer, decltype(&Writer::write) step, const std::string& key, const Matrix& a) {
  if (a.ndim() > operand_ndim) {
    throw ShapeError("save: files take up to 3 dimensions, but the shape is " + a.shape_text() +
                     "; fold some with reshape");
  }
  std::vector<Array> arrays;
  a.list_arrays(arrays);
  const Work scope(with_objects(a.shape().device, arrays));
  Contents contents =
      std::visit([](const auto& each) { return contents_of(each.operand()); }, static_cast<const Matrix::variant&>(a));
  if (a.ndim() == 0) contents.shape.rank = contents.values.operand.rank = 0;
  (writer.*step)(key, std::move(contents));
}

/// `entries` gives pairs of a key and an array. With the option `key` there is one, and an archive keeps its others.
/// An error leaves the old file as it was.
void save_entries(const nb::bytes& path, const nb::iterable& entries, const nb::bytes& index, const nb::dict& given) {
  const std::string name = text_of(path);
  const SaveOptions options = save_options(given, index);
  Writer writer = work({}, [&] { return Writer(name, options); });
  for (const nb::handle entry : entries) {
    const Matrix a = as_matrix("save", entry[1]);
    if (!options.key.empty()) return write_entry(writer, &Writer::save, options.key, a);
    write_entry(writer, &Writer::write, text_of(nb::cast<nb::bytes>(entry[0])), a);
  }
  work({}, [&] { writer.commit(); });
}

std::string spelled_as_keyword(std::string_view name, std::string_view value) {
  std::string words = "`" + std::string(name);
  if (value == "true" || value == "false") return words + (value == "true" ? "=True`" : "=False`");
  if (value.empty()) return words + "`";
  const char* quote = value.find_first_not_of("0123456789") == value.npos ? "" : "\"";
  return words + "=" + quote + std::string(value) + quote + "`";
}

}  // namespace

void bind_files(nb::module_& module) {
  spell_options_with(spelled_as_keyword);
  nb::class_<Loader>(module, "Loader")
      .def_static("open", open_loader, nb::arg("path"), any("type"), any("structure"), any("device"),
                  nb::arg("options"))
      .def("read", read_one)
      .def("next", read_next);
  module.def("save", save_entries);
}

}  // namespace gable::python
