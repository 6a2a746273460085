// Small files that claim much, and large arrays that are really there.
#include <zlib.h>

#include "files.hpp"

namespace gable::test {
namespace {

class Limit : public Parsing {
 protected:
  static constexpr const char* banner = "%%MatrixMarket matrix coordinate real general\n";

  /// A gzip file of `head`, and then `mebibytes` of `unit` over and over. Each part is a member of its own.
  static std::string bomb(const std::string& head, const std::string& unit, int mebibytes) {
    std::string block;
    while (block.size() < 1 << 20) block += unit;
    std::string bytes = gzip(head);
    for (const std::string member = gzip(block); mebibytes-- > 0;) bytes += member;
    return bytes;
  }

 private:
  static std::string gzip(std::string text) {
    z_stream stream{};
    deflateInit2(&stream, Z_BEST_COMPRESSION, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
    std::string packed(deflateBound(&stream, text.size()), '\0');
    stream.next_in = reinterpret_cast<Bytef*>(text.data());
    stream.avail_in = text.size();
    stream.next_out = reinterpret_cast<Bytef*>(packed.data());
    stream.avail_out = packed.size();
    EXPECT_EQ(deflate(&stream, Z_FINISH), Z_STREAM_END);
    packed.resize(stream.total_out);
    deflateEnd(&stream);
    return packed;
  }
};

TEST_F(Limit, AShapeThatIsOnlyClaimedIsRefused) {
  const std::string tall = file("tall.mtx", banner + std::string("1000000000 1000000000 1\n1 1 1\n"));
  EXPECT_ERROR(FileError, load<CsrMatrix<double>>(tall), "tall.mtx", "512 MiB", "`max_bytes");
  EXPECT_TRUE(refused("a.mtx", banner + std::string("20000 20000 1\n1 1 1\n"), {"20000x20000", "`max_bytes"}));
  EXPECT_ERROR(FileError, load<CsrMatrix<double>>(file("a.csv", "# empty matrix: 1000000000x0\n")), "`max_bytes");
  std::istringstream stream(bytes_in(tall));
  EXPECT_ERROR(FileError, load<CsrMatrix<double>>(stream, {}), "`max_bytes");
}

TEST_F(Limit, DataThatInflatesTooFarIsRefusedInEachFormat) {
  const std::string npy = "{'descr': '<f8', 'fortran_order': False, 'shape': (16384, 16384)}\n";
  const std::string npy_head = std::string("\x93NUMPY\1\0", 8) + raw(static_cast<std::uint16_t>(npy.size())) + npy;
  const std::string zero(1, '\0');
  EXPECT_TRUE(refused("a.npy.gz", bomb(npy_head, zero, 2048), {"`max_bytes"}));
  EXPECT_TRUE(refused("a.ark.gz", bomb(std::string("a \0BFV \4", 8) + raw(1 << 29), zero, 2048), {"`max_bytes"}));
  EXPECT_TRUE(refused("a.mtx.gz", bomb("%%MatrixMarket matrix array real general\n32768 32768\n", "0\n", 2048),
                      {"`max_bytes"}));
  EXPECT_TRUE(refused("a.csv.gz", bomb("", "0,0\n", 2048), {"inflates", "`max_bytes"}));
  EXPECT_TRUE(refused("b.csv.gz", bomb("", "0,0\n", 160), {"the table", "`max_bytes"}));
}

TEST_F(Limit, ADenseCopyOfARealSparseMatrixIsAllowed) {
  constexpr int n = 8200;
  save(at("a.mtx.gz"), CsrMatrix<double>::identity(n));
  const auto a = load<Matrix<double>>(at("a.mtx.gz"));
  EXPECT_GT(a.size() * sizeof(double), 512 << 20);
  EXPECT_TRUE(a(n - 1, n - 1) == 1);
}

TEST_F(Limit, MaxBytesTakesThePlaceOfTheDefault) {
  const std::string path = file("a.mtx", banner + std::string("8200 8200 1\n8200 1 7\n"));
  EXPECT_ERROR(FileError, load<Matrix<double>>(path), "`max_bytes");
  const auto a = load<Matrix<double>>(path, {.max_bytes = 1 << 30});
  EXPECT_TRUE(a(8199, 0) == 7);
  EXPECT_EQ(load<CsrMatrix<float>>(file("b.mtx", banner + std::string("10000000 5 1\n1 1 1\n"))).rows(), 10000000);
}

}  // namespace
}  // namespace gable::test
