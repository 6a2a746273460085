// Runs netlib's CBLAS testers on Gable. They exit with 0 whatever they find, and a routine that the adapter lacked
// would fall through to the reference BLAS, so each test reads their report and the loader's.
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "support/support.hpp"

namespace gable::test {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

/// The folder above bin/.
fs::path bundle_root() { return fs::read_symlink("/proc/self/exe").parent_path().parent_path(); }

/// netlib's input, with only `routines` switched on. Error exits are off, since Gable throws and has no xerbla.
void write_input(const fs::path& original, const Names& routines, const std::string& path) {
  std::ifstream in(original);
  std::ofstream out(path);
  for (std::string line; std::getline(in, line);) {
    if (line.find("ERROR EXITS") != std::string::npos) line[0] = 'F';
    const std::size_t name_end = line.find(' ');
    if (line.starts_with("cblas_") && std::ranges::count(routines, line.substr(0, name_end)) == 0) {
      line[line.find('T', name_end)] = 'F';
    }
    out << line << '\n';
  }
}

/// Replaces the child process with the tester.
void become_tester() {
  setenv("LD_PRELOAD", (bundle_root() / "lib/libgable-cblas.so").c_str(), 1);
  setenv("LD_LIBRARY_PATH", (bundle_root() / "netlib").c_str(), 1);
  setenv("LD_DEBUG", "bindings", 1);
  setenv("LD_DEBUG_OUTPUT", "bindings", 1);
  ASSERT_EQ(chdir(getenv("NETLIB_FOLDER")), 0);
  ASSERT_NE(freopen("input", "r", stdin), nullptr);
  const fs::path tester = bundle_root() / "netlib" / getenv("NETLIB_TESTER");
  execl(tester.c_str(), tester.c_str(), nullptr);
  FAIL() << "cannot run " << tester;
}

/// The lines of the loader's log that bind a CBLAS symbol.
Names cblas_bindings(const std::string& folder) {
  Names lines;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().stem() != "bindings") continue;
    std::ifstream in(entry.path());
    for (std::string line; std::getline(in, line);) {
      if (line.find("`cblas_") != std::string::npos) lines.push_back(line);
    }
  }
  return lines;
}

bool has_line(const Names& lines, Words words) {
  return std::ranges::any_of(lines, [&](const std::string& line) { return static_cast<bool>(mentions(line, words)); });
}

Names lines_of(const std::string& text) {
  Names lines;
  std::istringstream in(text);
  for (std::string line; std::getline(in, line);) lines.push_back(line);
  return lines;
}

void expect_passed(const std::string& routine, int level, const std::string& report) {
  if (level == 1) {
    // The verdict is on the line after the name, which is in capitals.
    std::string name = routine.substr(0, routine.find("_sub"));
    for (char& letter : name) letter = static_cast<char>(std::toupper(letter));
    const Names lines = lines_of(report.substr(std::min(report.find(name), report.size())));
    EXPECT_TRUE(lines.size() > 1 && mentions(lines[1], {"PASS"})) << routine << " in\n" << report;
    return;
  }
  // There is one verdict for each layout, though the complex testers of level 2 do not say which.
  const Names lines = lines_of(report);
  const auto is_verdict = [&](const std::string& line) {
    return static_cast<bool>(mentions(line, {routine + ' ', "PASSED THE", "COMPUTATIONAL TESTS"}));
  };
  EXPECT_TRUE(has_line(lines, {"COLUMN-MAJOR AND ROW-MAJOR"})) << report;
  EXPECT_EQ(std::ranges::count_if(lines, is_verdict), 2) << routine << " in\n" << report;
}

/// In `names`, ? stands for the letter of the type, and % for that of a complex type's parts.
void run_tester(char precision, int level, Names names) {
  for (std::string& name : names) {
    std::ranges::replace(name, '?', precision);
    std::ranges::replace(name, '%', precision == 'c' ? 's' : 'd');
    name.insert(0, "cblas_");
  }
  const TemporaryFolder folder;
  const std::string digit = std::to_string(level), tester = std::string("x") + precision + "cblat" + digit;
  write_input(level == 1 ? "/dev/null" : bundle_root() / "netlib" / (precision + ("in" + digit)), names,
              folder / "input");
  const Outcome outcome = run_in_child(become_tester, {"NETLIB_FOLDER=" + folder.path(), "NETLIB_TESTER=" + tester});
  ASSERT_EQ(outcome.status, 0) << outcome.output;
  for (const char* alarm : {"FAIL", "FATAL", "SUSPECT", "*****"}) {
    EXPECT_EQ(outcome.output.find(alarm), std::string::npos) << outcome.output;
  }

  const Names bindings = cblas_bindings(folder.path());
  for (const std::string& name : names) {
    expect_passed(name, level, outcome.output);
    EXPECT_TRUE(has_line(bindings, {tester + " [0] to ", "libgable-cblas.so", '`' + name + '\''})) << name;
  }
  EXPECT_FALSE(has_line(bindings, {"libgable.so", "libblas.so"})) << "Gable itself used the reference BLAS";
}

const Names level_1 = {"?dot", "?nrm2", "?asum", "i?amax", "?scal", "?axpy", "?copy"};
const Names level_2 = {"?gemv", "?symv", "?trmv", "?trsv", "?ger",  "?syr",
                       "?syr2", "?spmv", "?spr",  "?spr2", "?tpmv", "?tpsv"};
const Names level_3 = {"?gemm", "?symm", "?trmm", "?trsm", "?syrk", "?syr2k"};

TEST(Netlib, PassesLevel1InFloat) { run_tester('s', 1, level_1); }
TEST(Netlib, PassesLevel1InDouble) { run_tester('d', 1, level_1); }
TEST(Netlib, PassesLevel2InFloat) { run_tester('s', 2, level_2); }
TEST(Netlib, PassesLevel2InDouble) { run_tester('d', 2, level_2); }
TEST(Netlib, PassesLevel3InFloat) { run_tester('s', 3, level_3); }
TEST(Netlib, PassesLevel3InDouble) { run_tester('d', 3, level_3); }

const Names complex_level_1 = {"?dotc_sub", "?dotu_sub", "%?nrm2", "%?asum", "i?amax",
                               "?scal",     "?%scal",    "?axpy",  "?copy"};
const Names complex_level_2 = {"?gemv", "?hemv", "?trmv", "?trsv", "?gerc", "?geru", "?her", "?her2"};
const Names complex_level_3 = {"?gemm", "?hemm", "?symm", "?trmm", "?trsm", "?herk", "?syrk", "?her2k", "?syr2k"};

TEST(Netlib, PassesLevel1InComplexFloat) { run_tester('c', 1, complex_level_1); }
TEST(Netlib, PassesLevel1InComplexDouble) { run_tester('z', 1, complex_level_1); }
TEST(Netlib, PassesLevel2InComplexFloat) { run_tester('c', 2, complex_level_2); }
TEST(Netlib, PassesLevel2InComplexDouble) { run_tester('z', 2, complex_level_2); }
TEST(Netlib, PassesLevel3InComplexFloat) { run_tester('c', 3, complex_level_3); }
TEST(Netlib, PassesLevel3InComplexDouble) { run_tester('z', 3, complex_level_3); }

}  // namespace
}  // namespace gable::test
