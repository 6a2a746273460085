// What a command does to files that exist.
#include <filesystem>

#include "command.hpp"

namespace gable::test {
namespace {

namespace fs = std::filesystem;

class Overwriting : public Command {
 protected:
  void SetUp() override {
    if (on_gpu()) GTEST_SKIP() << "the same on every device";
  }

  void expect_refused(const std::string& input, const std::vector<std::string>& arguments, int ranks = 0) const {
    const std::string old = text_of(input);
    EXPECT_TRUE(failed(gable(arguments, {.ranks = ranks}), 2, {"also an input"})) << testing::PrintToString(arguments);
    EXPECT_EQ(text_of(input), old);
  }
};

TEST_F(Overwriting, AnOutputThatIsAnInputIsRefusedUnderAnyName) {
  const std::string a = file("a.csv", "2,0\n0,2\n"), b = file("b.csv", "1\n1\n");
  fs::create_symlink("a.csv", at("soft.csv"));
  fs::create_hard_link(a, at("hard.csv"));
  fs::create_symlink("a.csv", at("a.svg"));
  for (const std::string& output : {a, at("./a.csv"), at("soft.csv"), at("hard.csv")}) {
    expect_refused(a, {"solve", a, "-o", output});
    expect_refused(a, {"multiply", output, b, "-o", a});
  }
  expect_refused(b, {"solve", a, b, "-o", b});
  expect_refused(b, {"multiply", a, b, "-o", b});
  expect_refused(a, {"show", a, "-o", at("a.svg")});
  expect_refused(a, {"convert", a, at("c.ark"), "--index", a});
  EXPECT_TRUE(
      failed(gable({"solve", "-", "--format", "csv", "-o", "/proc/self/fd/0"}, {"1\n"}), 2, {"standard input"}));
  if (!has_mpi()) return;
  expect_refused(a, {"solve", a, "-o", at("soft.csv")}, 2);
  expect_refused(b, {"multiply", a, b, "-o", b}, 2);
}

TEST_F(Overwriting, TheArchivesOfAScriptAreInputsToo) {
  const std::string ark = file("a.ark", "one [ 1 ]\ntwo [ 2 ]\n"), scp = file("one.scp", "one a.ark:4\n");
  expect_refused(ark, {"convert", scp, ark});
  expect_refused(ark, {"solve", scp, "-o", ark});
  expect_refused(scp, {"convert", scp, at("b.ark"), "--index", scp});
  if (has_mpi()) expect_refused(ark, {"solve", scp, "-o", ark}, 2);
}

TEST_F(Overwriting, ConvertRewritesAFileOnlyIfNothingIsLost) {
  const std::string npy = at("a.npy");
  save(npy, Vector<double>::from({0.1, 2}));
  expect_refused(npy, {"convert", npy, npy, "--dtype", "float32"});
  expect_refused(npy, {"convert", npy, npy, "--output-format", "csv"});
  save(npy, Vector<double>::from({0.5, 2}));
  EXPECT_TRUE(succeeded(gable({"convert", npy, npy, "--dtype", "float32"})));
  EXPECT_TRUE(mentions(text_of(npy), {"'<f4'"}));
  EXPECT_EQ(load<Vector<double>>(npy).to_vector(), (std::vector{0.5, 2.0}));

  const std::string ark = file("a.ark", "one [ 1 ]\ntwo 2 3\n");
  EXPECT_TRUE(succeeded(gable({"convert", ark, ark, "--index", at("a.scp")})));
  EXPECT_EQ(load<Vector<int>>(at("a.scp"), {.key = "two"}).to_vector(), (std::vector{2, 3}));
  expect_refused(ark, {"convert", ark, ark, "--text"});

  const std::string csv = file("a.csv", "1;2,5\n"), named = file("b.csv", "x,y\n1,2\n");
  expect_refused(csv, {"convert", csv, csv, "--columns", "2"});
  expect_refused(named, {"convert", named, named});
  EXPECT_TRUE(succeeded(gable({"convert", csv, csv})));
  EXPECT_EQ(text_of(csv), "1,2.5\n");
  const std::string mtx = file("a.mtx", "%%MatrixMarket matrix array real general\n% its source\n1 1\n1\n");
  expect_refused(mtx, {"convert", mtx, mtx});
}

TEST_F(Overwriting, AKeyLeavesTheOtherEntriesOfAnOutput) {
  const std::string a = file("a.csv", "2\n");
  for (const std::string& archive : {at("z.npz"), at("z.ark")}) {
    EXPECT_TRUE(succeeded(gable({"convert", a, archive, "--key", "a"})));
    EXPECT_TRUE(succeeded(gable({"multiply", a, a, "-o", archive, "--key", "b"})));
    EXPECT_TRUE(succeeded(gable({"solve", a, "-o", archive, "--key", "c"}, {.ranks = has_mpi() ? 2 : 0})));
    EXPECT_EQ(gable({"info", archive}).out, "a\nb\nc\n");
    EXPECT_EQ(load<Vector<double>>(archive, {.key = "b"}).to_vector(), std::vector{4.0});
  }
  EXPECT_TRUE(failed(gable({"convert", "poisson:2", at("z.npz"), "--key", "d"}), 1, {"sparse", "no key"}));
  EXPECT_EQ(gable({"info", at("z.npz")}).out, "a\nb\nc\n");
  EXPECT_TRUE(succeeded(gable({"convert", a, at("z.ark")})));
  EXPECT_EQ(gable({"info", at("z.ark")}).out, "matrix\n");
}

}  // namespace
}  // namespace gable::test
