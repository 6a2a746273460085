// A libFuzzer target for each parser, chosen by the program's name. Any input must give arrays or a FileError, within
// a small limit on memory, and an array that was read must come back the same from the writers.
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <map>
#include <sstream>

#include "io/arrays/conform.hpp"
#include "io/formats.hpp"
#include "io/numpy/scipy_sparse.hpp"

namespace gable::detail::io {
namespace {

/// The input's length chooses how it is read, so that any real file is a seed.
struct Case {
  explicit Case(std::string_view text)
      : bytes(text), buffer(bytes), choices(text.size()), file("input", choose(2) == 1, {1 << 20}) {
    constexpr std::optional<DType> types[] = {{}, DType::float32, DType::int64, DType::boolean, DType::complex64};
    bound_for = types[choose(5)];
    in = open(buffer, choose(2) == 0);
  }

  std::size_t choose(std::size_t count) { return std::exchange(choices, choices / count) % count; }
  std::unique_ptr<Input> open(std::streambuf& source, bool sized) const {
    return std::make_unique<Input>(file, source, sized ? std::optional(std::ssize(bytes)) : std::nullopt);
  }

  std::string bytes;
  std::stringbuf buffer;
  std::size_t choices;
  File file;
  std::optional<DType> bound_for;
  std::unique_ptr<Input> in;
};

void require(bool holds, const char* property) {
  if (holds) return;
  std::cerr << "this does not hold: " << property << '\n';
  std::abort();
}

bool has_nan(const Contents& a) {
  if (a.type() == DType::float16) {
    const half* values = data_of<half>(a.values);
    return std::any_of(values, values + a.entries(), [](float x) { return std::isnan(x); });
  }
  const bool single = a.type() == DType::float32 || a.type() == DType::complex64;
  if (!single && !is_real(a.type()) && !is_complex(a.type())) return false;
  for (std::int64_t k = 0; k < a.values.operand.bytes() / (single ? 4 : 8); ++k) {
    if (single ? std::isnan(data_of<float>(a.values)[k]) : std::isnan(data_of<double>(a.values)[k])) return true;
  }
  return false;
}

void require_round_trip(const Contents& a, Format format) {
  std::stringstream stream;
  try {
    Writer writer(stream, "copy", {.format = format});
    writer.write("", {a.structure, a.shape, {a.values.operand, {}}, {a.positions.operand, {}}, a.column_bits});
    writer.commit();
    const Contents b = Reader(stream, "copy", true, {.format = format}).read_chosen("", {a.type()});
    require(b.rows() == a.rows() && b.cols() == a.cols(), "the shape comes back");
    require(has_nan(a) || bytes_of(b.values) == bytes_of(a.values), "the values come back");
    require(bytes_of(b.positions) == bytes_of(a.positions), "the positions come back");
  } catch (const FileError& error) {
    require(false, error.what());
  }
}

void examine(const Case& c, Contents a) {
  if (c.bound_for) a = to_type(c.file, std::move(a), *c.bound_for);
  const bool sparse = a.structure == Structure::sparse;
  for (std::int64_t k = 0; sparse && k < a.entries(); ++k) {
    require(a.row_of(k) < a.rows() && a.col_of(k) < a.cols() && a.position(k) >= 0, "entries are in range");
    require(k == 0 || a.position(k - 1) < a.position(k), "entries ascend");
  }
  if (sparse) require_round_trip(a, Format::matrix_market);
  a = to_structure(c.file, std::move(a), Structure::dense);
  if (a.entries() > 4096) return;
  require_round_trip(a, Format::npy);
  if (a.shape.rank == 2 && !is_complex(a.type()))
    require_round_trip(a, a.entries() % 2 == 0 ? Format::csv : Format::text);
}

void examine_all(const Case& c, const std::unique_ptr<Entries>& entries) {
  while (entries->next()) examine(c, entries->read(c.bound_for));
}

void fuzz_table(Case& c) {
  constexpr Format formats[] = {Format::csv, Format::tsv, Format::text};
  const TableOptions options[] = {{},
                                  {.missing = 0},
                                  {.header = true},
                                  {.header = false, .row_labels = true},
                                  {.delimiter = ';', .thousands = '.'},
                                  {.thousands = ' ', .missing = -1, .columns = "3,1-2"},
                                  {.decimal = ',', .skip_lines = 1, .skip_footer = 1}};
  TableReading reading;
  Contents table = read_table(*c.in, formats[c.bytes.size() % 3], options[c.bytes.size() % 7], c.bound_for, reading);
  require(reading.titles >= 0, "the header is one of the rows above the data");
  examine(c, std::move(table));
}

/// The arrays follow each other with no zip around them, whose checksums would stop most changes.
void fuzz_scipy_sparse(Case& c) {
  constexpr const char* formats[] = {"csr", "csc", "bsr", "coo", "dia"};
  const bool has_coords = c.choose(2) == 1;
  examine(c, from_scipy_arrays(c.file, formats[(c.bytes.size() / 8) % 5],
                               [&](const std::string& name) -> std::optional<Contents> {
                                 if (name == "coords" && !has_coords) return std::nullopt;
                                 return read_npy(*c.in);
                               }));
}

/// Whatever path an entry has, it gets the input itself: no file is ever opened.
void fuzz_scp(Case& c) {
  std::stringbuf archive(c.bytes);
  examine_all(c, open_scp(*c.in, [&](const File& /*entry*/, const std::string& /*path*/) {
                archive.pubseekpos(0, std::ios_base::in);
                return c.open(archive, true);
              }));
}

void (*chosen_target)(Case&) = nullptr;

}  // namespace
}  // namespace gable::detail::io

using namespace gable::detail::io;

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** argv) {
  const std::map<std::string, void (*)(Case&)> targets = {
      {"matrix_market", [](Case& c) { examine(c, read_matrix_market(*c.in, c.bound_for)); }},
      {"npy", [](Case& c) { examine(c, read_npy(*c.in)); }},
      {"npz", [](Case& c) { examine_all(c, open_npz(*c.in)); }},
      {"scipy_sparse", fuzz_scipy_sparse},
      {"kaldi", [](Case& c) { examine_all(c, open_kaldi(*c.in, true)); }},
      {"ark", [](Case& c) { examine_all(c, open_ark(*c.in)); }},
      {"scp", fuzz_scp},
      {"table", fuzz_table}};
  const std::string program = **argv;
  chosen_target = targets.at(program.substr(program.rfind('-') + 1));
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  try {
    Case c({data, size});
    chosen_target(c);
  } catch (const gable::FileError& error) {
    require(std::strchr(error.what(), '\n') == nullptr, "a message is one line");
  }
  return 0;
}
