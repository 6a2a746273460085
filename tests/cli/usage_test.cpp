#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <thread>

#include "command.hpp"

namespace gable::test {
namespace {

/// What does not compute is tested once, not on each device.
class Files : public Command {
  void SetUp() override {
    if (on_gpu()) GTEST_SKIP() << "the same on every device";
  }
};

TEST_F(Files, HelpAndVersionSucceed) {
  EXPECT_TRUE(mentions(gable({"--help"}).out, {"devices", "info", "show", "convert", "multiply", "solve", "--json"}));
  EXPECT_TRUE(mentions(gable({"solve", "--help"}).out, {"--tolerance", "--max-iterations"}));
  const Ran version = gable({"--version"});
  EXPECT_TRUE(succeeded(version));
  EXPECT_TRUE(version.out.starts_with("gable "));
}

TEST_F(Files, WrongUsageExitsWithTwo) {
  EXPECT_TRUE(failed(gable({}), 2, {"command"}));
  EXPECT_TRUE(failed(gable({"invert"}), 2, {"invert"}));
  EXPECT_TRUE(failed(gable({"info"}), 2, {"FILE"}));
  EXPECT_TRUE(failed(gable({"multiply", "a.csv", "b.csv"}), 2, {"--output"}));
  EXPECT_TRUE(failed(gable({"convert", "a.csv", "b.npy", "--dtype", "half"}), 2, {"half", "float32"}));
  EXPECT_TRUE(failed(gable({"convert", "poisson:2", "-"}), 2, {"--format"}));
  EXPECT_TRUE(failed(gable({"solve", "poisson:x"}), 2, {"poisson:64"}));
  EXPECT_TRUE(failed(gable({"solve", "poisson:2", "--tolerance", "nan"}), 2, {"--tolerance"}));
  EXPECT_TRUE(failed(gable({"--device", "abacus", "devices"}), 2, {"abacus"}));
}

TEST_F(Files, FailureIsOneLineAndExitsWithOne) {
  EXPECT_TRUE(failed(gable({"info", at("absent\n.mtx")}), 1, {"absent", "No such file"}));
  EXPECT_TRUE(failed(gable({"info", file("a.csv", "1,2\n3,\033[2J\n")}), 1, {"a.csv", "line 2, column 2", "\\x1b"}));
  EXPECT_TRUE(failed(gable({"solve", "poisson:2", "--device", "cuda:99"}), 1, {"cuda"}));
}

TEST_F(Command, DevicesSaysWhyABackEndIsAbsent) {
  const nlohmann::json report = gable({"devices", "--json"}).json();
  EXPECT_EQ(report["default"], default_device().name());
  ASSERT_EQ(report["devices"].size(), devices().size());
  EXPECT_EQ(report["devices"].back()["name"], "cpu");
  for (const auto& backend : report["backends"]) EXPECT_NE(backend["available"], !backend.value("problem", "").empty());
}

TEST_F(Files, InfoGivesShapeAndTotals) {
  const nlohmann::json dense = gable({"info", file("a.csv", "3e200,0,0\n0,4e200,0\n"), "--json"}).json();
  EXPECT_EQ(dense["rows"], 2);
  EXPECT_EQ(dense["cols"], 3);
  EXPECT_EQ(dense["entries"], 6);
  EXPECT_DOUBLE_EQ(dense["sum"], 7e200);
  EXPECT_DOUBLE_EQ(dense["frobenius"], 5e200);
  const nlohmann::json sparse = gable({"--json", "info", "poisson:2"}).json();
  EXPECT_EQ(sparse["entries"], 8 * 4);
  EXPECT_EQ(sparse["sum"], 8 * 3);
  EXPECT_EQ(gable({"info", file("b.csv", "1,-inf\n"), "--json"}).json()["sum"], "-inf");
}

TEST_F(Files, InfoNeedsNoMemoryForEmptyRows) {
  const std::string path =
      file("a.mtx", "%%MatrixMarket matrix coordinate real general\n900000000000 5 1\n900000000000 2 7\n");
  EXPECT_EQ(gable({"info", path, "--json"}).json()["sum"], 7);
  EXPECT_TRUE(failed(gable({"convert", path, at("a.npy")}), 1, {"900000000000x5", "memory"}));
  EXPECT_TRUE(failed(gable({"solve", path}), 1, {"900000000000x5", "memory"}));
}

TEST_F(Files, NoCommandTakesMemoryForAShapeThatIsOnlyClaimed) {
  const auto claim = [&](const char* shape) {
    return file("a.mtx", std::string("%%MatrixMarket matrix coordinate real general\n") + shape + " 1\n1 1 1\n");
  };
  EXPECT_TRUE(failed(gable({"convert", claim("1000000000 1"), at("b.npz")}), 1, {"--max-bytes"}));
  EXPECT_TRUE(failed(gable({"convert", claim("20000 20000"), at("b.npy")}), 1, {"--max-bytes"}));
  for (const int ranks : {0, has_mpi() ? 2 : 0}) {
    for (const char* shape : {"1000000000 1", "1 1000000000", "20000 19000"})
      EXPECT_TRUE(
          failed(gable({"solve", claim(shape), "--method", "qr"}, {.ranks = ranks}), 1, {"a.mtx", "--max-bytes"}))
          << shape;
  }
  const std::string wide = claim("1 1000000000");
  EXPECT_TRUE(failed(gable({"multiply", wide, wide, "--transpose-a", "-o", at("b.mtx")}), 1, {"--max-bytes"}));
  EXPECT_TRUE(failed(gable({"convert", claim("100 100"), at("b.npy"), "--max-bytes", "1k"}), 1, {"1024 bytes"}));
  EXPECT_TRUE(succeeded(gable({"convert", claim("100 100"), at("b.npy"), "--max-bytes", "1MiB"})));
}

TEST_F(Files, InfoAndConvertSayHowATableWasRead) {
  const std::string bare = file("a.csv", "0,1,2,\n,,,\n3,4,5,\n");
  for (const Ran& ran : {gable({"info", bare}), gable({"convert", bare, at("a.npy")})})
    EXPECT_TRUE(mentions(ran.out, {"','", "none; the data starts at line 1", "1 empty row", "1 empty last column"}));
  EXPECT_TRUE(mentions(gable({"convert", bare, "-", "--format", "csv"}).err, {"1 empty row"}));

  const std::string full = file("b.csv", "skipped\nResults\n\n# a note\n;x;y\na;1,5;2 # first\n\nb;3;4\n");
  const nlohmann::json expected = {{"delimiter", ";"},
                                   {"decimal", ","},
                                   {"header", ";x;y"},
                                   {"first_line", 6},
                                   {"passed_over",
                                    {{"skipped_lines", 1},
                                     {"titles", 1},
                                     {"comments", 2},
                                     {"blank_lines", 2},
                                     {"empty_rows", 0},
                                     {"empty_columns", 0},
                                     {"label_columns", 1},
                                     {"other_columns", 0}}}};
  EXPECT_EQ(gable({"info", full, "--skip-lines", "1", "--json"}).json()["table"], expected);
  EXPECT_EQ(gable({"convert", full, at("b.npy"), "--skip-lines", "1", "--json"}).json()["table"], expected);
  EXPECT_EQ(gable({"convert", at("b.npy"), at("c.npy")}).out, "");
}

TEST_F(Files, ConvertKeepsKaldisIntegersAndLongOnes) {
  const std::string ark = file("a.ark", "utt 1 2 \n");
  EXPECT_TRUE(succeeded(gable({"convert", ark, at("a.npz")})));
  EXPECT_EQ(gable({"info", at("a.npz"), "--key", "utt", "--json"}).json()["dtype"], "int32");
  EXPECT_EQ(gable({"convert", at("a.npz"), "-", "--format", "ark", "--text"}).out, text_of(ark));
  const std::string table = file("a.csv", "9007199254740993\n");
  EXPECT_TRUE(failed(gable({"convert", table, at("a.npy")}), 1, {"line 1, column 1", "--dtype int64"}));
  EXPECT_TRUE(succeeded(gable({"convert", table, at("a.npy"), "--dtype", "int64"})));
  EXPECT_TRUE(failed(gable({"convert", at("a.npy"), at("b.csv")}), 1, {"9007199254740993", "--dtype int64"}));
  EXPECT_EQ(gable({"convert", at("a.npy"), "-", "--format", "csv", "--dtype", "int64"}).out, text_of(table));
}

TEST_F(Files, ConvertKeepsTheFilesOwnRealType) {
  const auto converted = [&](const auto& array, std::vector<std::string> options = {}) {
    save(at("in.npy"), array);
    options.insert(options.begin(), {"convert", at("in.npy"), at("out.npy")});
    EXPECT_TRUE(succeeded(gable(options)));
    return gable({"info", at("out.npy"), "--json"}).json()["dtype"];
  };
  EXPECT_EQ(converted(Vector<float>::from({1, 2})), "float32");
  EXPECT_EQ(converted(Vector<std::int32_t>::from({1, 2})), "float64");
  EXPECT_EQ(converted(Vector<double>::from({1, 2}), {"--dtype", "int32"}), "int32");
}

TEST_F(Files, ConvertRefusesALossUnlessAsked) {
  const std::string in = file("in.mtx", "%%MatrixMarket matrix array complex general\n1 1\n1.5 2\n");
  const std::string out = file("out.csv", "old");
  EXPECT_TRUE(failed(gable({"convert", in, out}), 1, {"1.5+2i", "--lossy"}));
  EXPECT_EQ(text_of(out), "old");
  EXPECT_TRUE(succeeded(gable({"convert", in, out, "--lossy"})));
  EXPECT_EQ(text_of(out), "1.5\n");
}

TEST_F(Files, ADashIsAStandardStream) {
  const Ran npy = gable({"convert", "-", "-", "--format", "csv", "--output-format", "npy"}, {"1,2\n3,4.5\n"});
  EXPECT_EQ(gable({"convert", "-", "-", "--format", "npy", "--output-format", "tsv"}, {npy.out}).out, "1\t2\n3\t4.5\n");
  EXPECT_EQ(gable({"convert", file("a.txt", "1 2\n"), "-", "--format", "csv"}).out, "1,2\n");
  EXPECT_TRUE(failed(gable({"info", "-", "--format", "csv"}, {"1,2\n3\n"}), 1, {"standard input", "line 2"}));
}

TEST_F(Files, KeysChooseAndListEntries) {
  const std::string ark = file("a.ark", "one [ 1 2 ]\ntwo [\n 3\n 4 ]\n");
  EXPECT_EQ(gable({"info", ark}).out, "one\ntwo\n");
  EXPECT_EQ(gable({"info", ark, "--key", "two", "--json"}).json()["sum"], 7);
  EXPECT_TRUE(failed(gable({"convert", ark, at("b.npy")}), 1, {"'one'", "--key"}));
  EXPECT_TRUE(succeeded(gable({"convert", ark, at("b.npz")})));
  EXPECT_EQ(gable({"info", at("b.npz"), "--json"}).json()["keys"], nlohmann::json({"one", "two"}));
  EXPECT_TRUE(
      succeeded(gable({"convert", file("c.csv", "5,6\n"), at("c.ark"), "--key", "three", "--index", at("c.scp")})));
  EXPECT_EQ(gable({"convert", at("c.scp"), "-", "--format", "csv", "--key", "three"}).out, "5,6\n");
}

TEST_F(Files, ShowDrawsDenseAndSparseMatrices) {
  EXPECT_TRUE(mentions(gable({"show", file("a.csv", "1.25,2\n3,4\n")}).out, {"2x2 float64", "1.25"}));
  const std::string path = file("a.mtx", "%%MatrixMarket matrix coordinate pattern general\n2 3 3\n1 2\n1 3\n2 1\n");
  EXPECT_EQ(gable({"show", path}).out, "2x3 float64, 3 entries\n│ · ● ● │\n│ ● · · │\n");
  EXPECT_TRUE(mentions(gable({"show", "poisson:8"}).out, {"512x512", "⠀"}));
  EXPECT_TRUE(succeeded(gable({"show", path, "-o", at("a.svg")})));
  EXPECT_TRUE(mentions(text_of(at("a.svg")), {"viewBox='0 0 3 2'", "d='M1 0h2v1h-2zM0 1h1v1h-1z'", "</svg>"}));
}

TEST_F(Files, AFullDiskLeavesTheOldFile) {
  const std::string out = file("out.mtx", "old");
  rlimit old{};
  getrlimit(RLIMIT_FSIZE, &old);
  const rlimit small{1 << 16, old.rlim_max};
  setrlimit(RLIMIT_FSIZE, &small);
  const Ran ran = gable({"convert", "poisson:20", out});
  setrlimit(RLIMIT_FSIZE, &old);
  EXPECT_TRUE(failed(ran, 1, {"out.mtx", "cannot write"}));
  EXPECT_EQ(text_of(out), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(at("")), {}), 1);
}

TEST_F(Files, ALongReadShowsProgressOnlyOnATerminal) {
  const std::string pipe = at("slow.csv");
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  const auto read_slowly = [&](const Streams& streams) {
    const std::jthread feeder([&] {
      std::ofstream out(pipe);
      out << "1,2\n" << std::flush;
      std::this_thread::sleep_for(std::chrono::milliseconds(400));
      out << "3,4\n";
    });
    return gable({"info", pipe}, streams);
  };
  EXPECT_EQ(read_slowly({}).err, "");

  const int screen = posix_openpt(O_RDWR | O_NOCTTY);
  if (screen < 0 || unlockpt(screen) != 0) GTEST_SKIP() << "there are no pseudo-terminals";
  const int terminal = open(ptsname(screen), O_WRONLY | O_NOCTTY);
  EXPECT_TRUE(succeeded(read_slowly({.error = terminal})));
  close(terminal);
  std::string shown;
  for (char c = 0; read(screen, &c, 1) == 1;) shown += c;
  close(screen);
  EXPECT_TRUE(mentions(shown, {"reading", "slow.csv", "MB"}));
  EXPECT_TRUE(shown.ends_with("\r\033[K"));
}

}  // namespace
}  // namespace gable::test
