#include <complex>
// tests/exchange has NumPy itself write every type and order. These are the files that it never would.
#include "files.hpp"

namespace gable::test {
namespace {

class Numpy : public Parsing {
 protected:
  static std::string npy(const std::string& descr, const std::string& shape, const std::string& data,
                         const char* fortran = "False") {
    const std::string header = "{'descr': " + descr + ", 'fortran_order': " + fortran + ", 'shape': " + shape + "}\n";
    return std::string("\x93NUMPY\1\0", 8) + raw(static_cast<std::uint16_t>(header.size())) + header + data;
  }
};

TEST_F(Numpy, BothStorageOrdersGiveTheSameMatrix) {
  const Rows expected = {{1, 2, 3}, {4, 5, 6}};
  EXPECT_EQ(read("a.npy", npy("'|u1'", "(2, 3)", "\1\2\3\4\5\6")), expected);
  EXPECT_EQ(read("a.npy", npy("\"i1\"", "(2L,3L,)", "\1\4\2\5\3\6", "True")), expected);
}

TEST_F(Numpy, RanksFitTheOwnerOrAreRefused) {
  const std::string column = file("a.npy", npy("'<i4'", "(2, 1)", raw(1, 2)));
  EXPECT_EQ(load<Vector<int>>(column).to_vector(), (std::vector{1, 2}));
  EXPECT_EQ(load<Batch<int>>(column).count(), 1);
  EXPECT_EQ(read("a.npy", npy("'<i4'", "()", raw(7))), (Rows{{7}}));
  EXPECT_EQ(read("a.npy", npy("'<i4'", "(2,)", raw(1, 2))), (Rows{{1, 2}}));
  EXPECT_ERROR(FileError, load<Vector<int>>(file("a.npy", npy("'<i4'", "(2, 2)", raw(1, 2, 3, 4)))), "2x2", "vector");
  EXPECT_TRUE(refused("a.npy", npy("'<i4'", "(2, 1, 1)", raw(1, 2)), {"2x1x1", "matrix"}));
  EXPECT_TRUE(refused("a.npy", npy("'<i4'", "(1, 1, 1, 1)", raw(1)), {"4 dimensions"}));
}

TEST_F(Numpy, RefusesWhatIsNotNumbers) {
  EXPECT_TRUE(refused("a.npy", npy("'|O'", "(1,)", "\x80\x04."), {"pickled"}));
  EXPECT_TRUE(refused("a.npy", npy("[('x', '<f8')]", "(1,)", raw(1.0)), {"structured"}));
  EXPECT_TRUE(refused("a.npy", npy("'<M8[s]'", "(1,)", raw(1.0)), {"<M8[s]"}));
  EXPECT_TRUE(refused("a.npy", npy("'<f8'", "(-1,)", ""), {"malformed"}));
  EXPECT_TRUE(refused("a.npy", "1,2\n", {"NUMPY"}));
}

TEST_F(Numpy, RefusesEveryTruncationAndTrailingData) {
  const std::string whole = npy("'<f8'", "(2,)", raw(1.0, 2.0));
  for (std::size_t size = 6; size < whole.size(); ++size)
    EXPECT_TRUE(refused("a.npy", whole.substr(0, size), {"truncated"}));
  EXPECT_TRUE(refused("a.npy", whole + whole, {"more data"}));
}

TEST_F(Numpy, TakesNoMemoryOnAHeadersWord) {
  const std::string boast = npy("'<f8'", "(20000, 10000)", raw(1.0));
  const std::size_t cap = memory_usage().limit;
  trim_memory();
  set_memory_limit(memory_usage().reserved + (std::size_t{16} << 20));
  EXPECT_TRUE(refused("a.npy", boast, {"truncated", "1600000000 bytes"}));
  std::istringstream stream(boast);
  EXPECT_ERROR(FileError, load<Matrix<double>>(stream, {.format = Format::npy}), "truncated");
  set_memory_limit(cap);
  EXPECT_TRUE(refused("a.npy", npy("'<f8'", "(4294967296, 4294967296)", ""), {"truncated"}));
}

TEST_F(Numpy, ArraysFollowEachOtherInAStream) {
  std::istringstream stream(npy("'<i4'", "(1,)", raw(1)) + npy("'<i4'", "(1,)", raw(2)));
  for (const int expected : {1, 2}) EXPECT_EQ(load<Vector<int>>(stream, {}).to_vector()[0], expected);
}

TEST_F(Numpy, KeepsHalvesAndWidensBfloat16) {
  const auto halves = load<Vector<half>>(file("a.npy", npy("'>f2'", "(2,)", std::string("\x3e\x00\x80\x01", 4))));
  EXPECT_EQ(cast<float>(halves).to_vector(), (std::vector{1.5F, -0x1p-24F}));
  const auto wide = Vector<bfloat16>::from({0x1p100, 3});
  for (const char* name : {"b.npy", "b.npz", "b.csv", "b.mtx"}) {
    save(at(name), halves);
    EXPECT_TRUE(same_bits(load<Vector<half>>(at(name)), halves)) << name;
    save(at(name), wide);
    EXPECT_TRUE(same_bits(load<Vector<bfloat16>>(at(name)), wide)) << name;
    EXPECT_ERROR(FileError, load<Vector<half>>(at(name)), "float16 cannot hold");
  }
  EXPECT_TRUE(mentions(bytes_in(at("b.npy")), {"'<f4'"}));
}

TEST_F(Numpy, ComplexArraysComeBackToTheBit) {
  using Z = std::complex<float>;
  const auto a = Matrix<Z>::from_rows({{{0.1F, 2}, 3}, {{0, -1e-40F}, {4, 5}}});
  for (const char* name : {"a.npy", "a.npz", "a.mtx"}) {
    save(at(name), a.adjoint());
    EXPECT_TRUE(same_bits(load<Matrix<Z>>(at(name)), Matrix<Z>(a.adjoint()))) << name;
  }
}

TEST_F(Numpy, AnArchiveHasKeysAndChecksums) {
  ArchiveWriter writer(at("a.npz"));
  writer.save("first", Vector<double>::from({1.5}));
  EXPECT_ERROR(FileError, writer.save("first", Vector<double>::zeros(1)), "twice");
  writer.save("second", Vector<double>::from({2.5}));
  writer.close();
  std::string bytes = bytes_in(at("a.npz"));
  EXPECT_EQ(read("b.npz", bytes, {.key = "second"}), (Rows{{2.5}}));
  EXPECT_TRUE(refused("b.npz", bytes, {"'first'", "'second'", "`key"}));
  EXPECT_TRUE(refused("b.npz", bytes, {"'third'"}, {.key = "third"}));
  EXPECT_TRUE(refused("b.npz", bytes.substr(0, bytes.size() / 2), {"truncated"}));
  bytes[bytes.find(raw(2.5))] ^= 1;
  EXPECT_TRUE(refused("b.npz", bytes, {"second.npy", "CRC"}, {.key = "second"}));
}

}  // namespace
}  // namespace gable::test
