// Files that other people's tools wrote, against the shapes and checksums that NumPy, SciPy and Kaldi gave for them.
#include <complex>

#include "files.hpp"

namespace gable::test {
namespace {

using Z = std::complex<double>;

struct Checksums {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t entries = 0;
  long double real = 0;
  long double imaginary = 0;
  long double squares = 0;
  long double sizes = 0;
  long double weighted = 0;

  void add(std::int64_t row, Z z) {
    ++entries;
    real += z.real();
    imaginary += z.imag();
    squares += std::norm(z);
    sizes += std::abs(z);
    weighted += static_cast<long double>(row + 1) * z.real();
  }
};

Checksums sparse_checksums(const std::string& path) {
  const auto a = load<CsrMatrix<Z>>(path);
  Checksums sums{a.rows(), a.cols()};
  for (const auto& entry : a.to_triplets()) sums.add(entry.row, entry.value);
  return sums;
}

template <class T>
Checksums dense_checksums(const std::string& path, const std::string& key) {
  const auto a = load<Batch<T>>(path, {.key = key});
  Checksums sums{a.count() * a.rows(), a.cols()};
  for (const Z z : a.to_vector()) sums.add(sums.entries / sums.cols, z);
  return sums;
}

void expect_close(long double actual, const std::string& text, long double tolerance) {
  const double expected = std::stod(text);
  if (std::isfinite(expected)) {
    EXPECT_LE(std::abs(actual - expected), std::isfinite(tolerance) ? tolerance : 0) << actual << " is not " << text;
  } else {
    EXPECT_TRUE(std::isnan(expected) ? std::isnan(actual) : actual == expected) << actual << " is not " << text;
  }
}

TEST_F(Parsing, MatchesOrRefusesEveryPublicFile) {
  DATA_OR_SKIP(list, "EXPECTED.tsv");
  std::ifstream lines(list);
  std::string line;
  std::getline(lines, line);
  int count = 0;
  for (; std::getline(lines, line); ++count) {
    SCOPED_TRACE(line);
    std::string fields[11];
    std::istringstream cells(line);
    for (std::string& field : fields) std::getline(cells, field, '\t');
    const auto& [name, key, rows, cols, entries, real, imaginary, frobenius, sizes, weighted, note] = fields;
    const std::string path = find_data(name);
    ASSERT_NE(path, "");
    if (rows == "-") {
      EXPECT_ERROR(FileError, load<Batch<double>>(path), name, name.ends_with(".npy") ? "structured" : "`key");
      continue;
    }
    const std::string wanted = key == "-" ? "" : key;
    // Kaldi reads its text as float.
    const Checksums sums = entries != "-"             ? sparse_checksums(path)
                           : note.starts_with("text") ? dense_checksums<float>(path, wanted)
                                                      : dense_checksums<Z>(path, wanted);
    EXPECT_EQ(std::to_string(sums.rows), rows);
    EXPECT_EQ(std::to_string(sums.cols), cols);
    EXPECT_EQ(sums.entries, entries == "-" ? sums.rows * sums.cols : std::stoll(entries));
    const long double tolerance = 1e-13 * sums.sizes;
    expect_close(sums.real, real, tolerance);
    expect_close(sums.imaginary, imaginary, tolerance);
    expect_close(std::sqrt(sums.squares), frobenius, tolerance);
    expect_close(sums.sizes, sizes, tolerance);
    expect_close(sums.weighted, weighted, tolerance * sums.rows);
  }
  EXPECT_GT(count, 0);
}

TEST_F(Parsing, WritesKaldisOwnAlignmentsBackToTheByte) {
  DATA_OR_SKIP(path, "kaldi/ali.ark");
  ArchiveWriter writer(at("copy.ark"));
  for (ArchiveReader reader(path); reader.next();) writer.save(reader.key(), reader.load<Vector<std::int32_t>>());
  writer.close();
  EXPECT_EQ(bytes_in(at("copy.ark")), bytes_in(path));
}

}  // namespace
}  // namespace gable::test
