#include <gable/random.hpp>

#include <cmath>
#include <filesystem>

#include "files.hpp"

namespace gable::test {
namespace {

class Kaldi : public Parsing {
 protected:
  static std::string size(std::int32_t n) { return '\4' + raw(n); }
  const std::string binary{"\0B", 2};
  const std::string matrix = "FM " + size(2) + size(3) + raw(1.F, 2.F, 3.F, 4.F, 5.F, 6.F);
  const Rows expected = {{1, 2, 3}, {4, 5, 6}};
};

TEST_F(Kaldi, ReadsTextAndBinaryObjects) {
  EXPECT_EQ(read("a.mat", binary + matrix), expected);
  EXPECT_EQ(read("a.txt", " [\r\n  1 2 3 \r\n  4 5 6 ]\r\n"), expected);
  EXPECT_EQ(read("a.mat", "[ 1 2 3; 4 5 6]"), expected);
  EXPECT_EQ(read("a.mat", binary + "DV " + size(2) + raw(1.0, 2.0)), (Rows{{1, 2}}));
  EXPECT_EQ(read("a.mat", " [ ]\n"), Rows{});
}

TEST_F(Kaldi, APackedMatrixIsSymmetricUnlessATriangleIsAskedFor) {
  for (const std::string& bytes : {binary + "FP " + size(2) + raw(1.F, 2.F, 3.F), std::string(" [\n1 \n2 3 ]\n")}) {
    EXPECT_EQ(read("a.mat", bytes), (Rows{{1, 2}, {2, 3}}));
    EXPECT_EQ(load<SymmetricPacked<float>>(at("a.mat")).rows(), 2);
    EXPECT_EQ(rows_of(load<TriangularPacked<double>>(at("a.mat")).to_dense()), (Rows{{1, 0}, {2, 3}}));
  }
}

TEST_F(Kaldi, DecodesEachCompression) {
  using Code = std::uint16_t;
  EXPECT_EQ(read("a.mat", binary + "CM2 " + raw(-1.F, 65535.F, 1, 2, Code{0}, Code{700})), (Rows{{-1, 699}}));
  EXPECT_EQ(read("a.mat", binary + "CM3 " + raw(-1.F, 510.F, 2, 1) + "\1\xff"), (Rows{{1}, {509}}));
  const std::string percentiles = raw(Code{0}, Code{128}, Code{640}, Code{703});
  EXPECT_EQ(read("a.mat", binary + "CM " + raw(0.F, 65535.F, 4, 1) + percentiles + "\x20\x40\x41\xc1"),
            (Rows{{64}, {128}, {132}, {641}}));
}

TEST_F(Kaldi, CompressesToAByteForEachElement) {
  for (const std::int64_t rows : {5, 200}) {
    const Matrix<float> a = Generator(1).normal<float>(rows, 13);
    save(at("a.mat"), a, {.kaldi_compress = true});
    EXPECT_LT(std::filesystem::file_size(at("a.mat")), 150 + a.size() * (rows > 8 ? 1 : 2));
    EXPECT_TRUE(allclose(load<Matrix<float>>(at("a.mat")), a, 0, rows > 8 ? 0.04 : 1e-4));
  }
  EXPECT_ERROR(FileError, save(at("a.mat"), Matrix<float>::full(2, 2, NAN), {.kaldi_compress = true}), "NaN");
  EXPECT_EQ(load<Matrix<float>>(at("a.mat")).rows(), 200);
}

TEST_F(Kaldi, ReadsAndWritesInTheMiddleOfAModel) {
  for (const bool text : {false, true}) {
    std::stringstream model;
    model << (text ? "" : binary) << "<Weights> ";
    save(model, Matrix<float>::from_rows({{1, 2, 3}, {4, 5, 6}}),
         {.format = Format::kaldi, .text = text, .embedded = true});
    model << "<Bias> ";
    const std::string bias_key = '@' + std::to_string(static_cast<int>(model.tellp()) + text);
    save(model, Vector<double>::from({7}), {.format = Format::kaldi, .text = text, .embedded = true});
    model << "</Model> ";
    EXPECT_EQ(model.str().find(matrix) == 12, !text);
    EXPECT_EQ(read("final.mdl", model.str(), {.key = bias_key}), (Rows{{7}}));

    std::string token;
    std::getline(model, token, ' ');
    EXPECT_EQ(rows_of(load<Matrix<double>>(model, {.format = Format::kaldi})), expected);
    EXPECT_EQ(std::getline(model, token, ' ') ? token : "", "<Bias>");
  }
}

TEST_F(Kaldi, VectorsOfIntegersAreReadAndWrittenAsKaldisAlignmentsAre) {
  const std::vector<std::vector<int>> vectors = {{-1, 16777217}, {}, {7}};
  const std::string forms[] = {
      "0 " + binary + size(2) + size(-1) + size(16777217) + "1 " + binary + size(0) + "2 " + binary + size(1) + size(7),
      "0 -1 16777217 \n1 \n2 7 \n"};
  for (const bool text : {false, true}) {
    ArchiveWriter writer(at("a.ark"), {.text = text, .index = at("a.scp")});
    for (int k = 0; k < 3; ++k) writer.save(std::to_string(k), Vector<int>::from(vectors[k]));
    writer.close();
    EXPECT_EQ(bytes_in(at("a.ark")), forms[text]);
    for (const std::string& path : {at("a.ark"), at("a.scp"), file("b.ark", "0 -1 16777217\r\n1\r\n2 7")}) {
      std::vector<std::vector<int>> found;
      for (ArchiveReader reader(path); reader.next();) found.push_back(reader.load<Vector<int>>().to_vector());
      EXPECT_EQ(found, vectors) << path;
    }
    for (const std::vector<int>& values : vectors) {
      save(at("a.vec"), Vector<int>::from(values), {.text = text});
      EXPECT_EQ(load<Vector<int>>(at("a.vec")).to_vector(), values);
    }
  }
  save(at("a.vec"), Vector<std::int64_t>::from({5}));
  EXPECT_EQ(bytes_in(at("a.vec")), binary + size(1) + size(5));
  save(at("a.vec"), Vector<std::int64_t>::from({3000000000}));
  EXPECT_EQ(bytes_in(at("a.vec")), binary + "DV " + size(1) + raw(3e9));
}

TEST_F(Kaldi, InAModelIntegersHaveNoWidthsBetweenThem) {
  for (const bool text : {false, true}) {
    std::stringstream model;
    save(model, Vector<int>::from({5, 6}), {.format = Format::kaldi, .text = text, .embedded = true});
    EXPECT_EQ(model.str(), text ? " [ 5 6 ]\n" : size(2) + raw(5, 6));
    EXPECT_EQ(load<Vector<int>>(model, {.format = Format::kaldi}).to_vector(), (std::vector{5, 6}));
  }
}

TEST_F(Kaldi, NamesThePlaceOfAFault) {
  EXPECT_TRUE(refused("a.mat", " [\n 1 2\n 3 ]\n", {"line 3", "1 number, not 2"}));
  EXPECT_TRUE(refused("a.mat", " [\n 1 2\n 3 x ]\n", {"line 3", "'x'"}));
  EXPECT_TRUE(refused("a.mat", " [\n 1 2\n", {"truncated", "line 1"}));
  EXPECT_TRUE(refused("a.mat", " [ 1 ] [ 2 ]", {"more data"}));
  EXPECT_TRUE(refused("a.mat", binary + "FM " + size(2000000000) + size(2000000000), {"byte 15", "truncated"}));
  EXPECT_TRUE(refused("a.mat", binary + "FV " + size(-1), {"negative"}));
  EXPECT_TRUE(refused("a.mat", "MATLAB 5.0 MAT-file", {"MATLAB's own"}));
  EXPECT_TRUE(refused("a.ark", "utt " + binary + size(1) + size(1) + size(7), {"'utt'", "posteriors"}));
  EXPECT_TRUE(refused("a.ark", "utt " + binary + size(2) + size(1), {"'utt'", "truncated"}));
  EXPECT_TRUE(refused("a.ark", "utt 1 2.5\n", {"line 1", "'2.5'", "int32"}));
  EXPECT_TRUE(refused("a.ark", "utt 1 2 ; 3\n", {"line 1", "';'"}));
  const std::string entry = "utt " + binary + matrix;
  for (std::size_t cut = 1; cut < entry.size(); ++cut) EXPECT_TRUE(refused("a.ark", entry.substr(0, cut), {})) << cut;
}

TEST_F(Kaldi, AnArchiveStreamsInConstantMemory) {
  const auto entry = [](int k) { return Matrix<float>::full(200 + k % 90, 40, static_cast<float>(k)); };
  const std::size_t cap = memory_usage().limit;
  trim_memory();
  set_memory_limit(memory_usage().reserved + (std::size_t{4} << 20));
  ArchiveWriter writer(at("a.ark"));
  for (int k = 0; k < 400; ++k) writer.save("utt" + std::to_string(k), entry(k));
  writer.close();
  int k = 0;
  for (ArchiveReader reader(at("a.ark")); reader.next(); ++k) {
    EXPECT_EQ(reader.key(), "utt" + std::to_string(k));
    if (k % 7 != 0) continue;
    EXPECT_TRUE(same_bits(reader.load<Matrix<float>>(), entry(k)));
    EXPECT_ERROR(FileError, reader.load<Matrix<float>>(), "once");
  }
  set_memory_limit(cap);
  EXPECT_EQ(k, 400);
}

TEST_F(Kaldi, AScriptHasOffsetsAndRanges) {
  file("a.ark", "utt " + binary + matrix);
  EXPECT_EQ(read("a.scp", "utt a.ark:4\r\n"), expected);
  EXPECT_EQ(read("a.scp", "utt " + at("a.ark") + ":4[1:1]\n"), (Rows{{4, 5, 6}}));
  EXPECT_EQ(read("a.scp", "utt a.ark:4[:,1:2]\n"), (Rows{{2, 3}, {5, 6}}));
  EXPECT_EQ(read("a.scp", "utt a.ark:4[1:4,0:0]\n"), (Rows{{4}}));
  EXPECT_TRUE(refused("a.scp", "\nutt a.ark:4[0:5]\n", {"line 2", "'0:5'"}));
  EXPECT_TRUE(refused("a.scp", "utt a.ark:4[:,0:3]\n", {"'0:3'"}));
  EXPECT_TRUE(refused("a.scp", "utt a.ark:4000\n", {"a.ark", "past the end"}));
  EXPECT_TRUE(refused("a.scp", "utt absent.ark:4\n", {"absent.ark", "line 1"}));
}

TEST_F(Kaldi, AScriptsCommandIsNeverRun) {
  for (const char* ending : {" |", "|[0:1]"}) {
    EXPECT_TRUE(refused("a.scp", "utt touch " + at("ran") + ending + '\n', {"line 1", "shell command"}));
  }
  EXPECT_FALSE(std::filesystem::exists(at("ran")));
}

TEST_F(Kaldi, RefusesToWriteWhatKaldiCannotRead) {
  const auto one = Vector<float>::from({1});
  EXPECT_ERROR(FileError, save(at("a.ark"), one), "needs a key");
  EXPECT_ERROR(FileError, save(at("a.ark"), one, {.key = "two words"}), "'two words'");
  EXPECT_ERROR(FileError, save(at("a.mat"), Matrix<float>::zeros(0, 3)), "0x3", "`lossy");
}

}  // namespace
}  // namespace gable::test
