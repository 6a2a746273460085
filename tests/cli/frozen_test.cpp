// The commands, flags, values and JSON keys that docs/command.md names. Scripts rely on them, and more may be added.
#include <set>
#include <sstream>

#include "command.hpp"

namespace gable::test {
namespace {

std::set<std::string> words_of(std::string text) {
  for (char& c : text) c = std::string_view(",|{}:").find(c) == std::string_view::npos ? c : ' ';
  std::set<std::string> words;
  std::istringstream in(text);
  for (std::string word; in >> word;) words.insert(word);
  return words;
}

TEST(Frozen, EachCommandKeepsItsDocumentedFlags) {
  if (on_gpu()) GTEST_SKIP() << "the same on every device";
  const std::string reading =
      " --format mtx npy npz csv tsv txt kaldi ark scp --key --lossy --max-bytes --delimiter --decimal --thousands tab "
      "space"
      " --header --row-labels yes no --missing --columns --skip-lines --skip-footer";
  const std::string writing = " --output-format --compress --text";
  const std::string inexact = " --dtype float16 float32 float64 complex64 complex128";
  const std::string any_type = inexact + " int32 int64 bool";
  const std::pair<std::string, std::string> commands[] = {
      {"--help", "--version --device --json devices info show convert multiply solve"},
      {"devices", ""},
      {"info", any_type + reading},
      {"show", "-o --output" + reading},
      {"convert", "--index" + any_type + reading + writing},
      {"multiply", "-o --output --transpose-a --transpose-b --adjoint-a --adjoint-b" + inexact + reading + writing},
      {"solve",
       "-o --output --tolerance --max-iterations --method auto cg bicgstab gmres cholesky lu qr" + reading + writing}};

  for (const auto& [command, text] : commands) {
    const auto frozen = words_of(text + " -h --help"), listed = words_of(gable({command, "--help"}).out);
    for (const std::string& word : frozen) EXPECT_TRUE(listed.contains(word)) << command << " has lost " << word;
  }
}

TEST_F(Command, FrozenReportsKeepTheirKeys) {
  const std::pair<std::vector<std::string>, std::string> reports[] = {
      {{"--json", "devices"}, "devices backends default"},
      {{"--json", "info", "poisson:2"}, "format storage dtype shape rows cols entries sum frobenius"},
      {{"--json", "info", file("a.csv", "1\n")}, "table"},
      {{"--json", "convert", at("a.csv"), at("a.npy")}, "output format arrays table"},
      {{"--json", "multiply", "poisson:1", "poisson:1", "-o", at("c.mtx")}, "device dtype rows cols seconds"},
      {{"--json", "solve", "poisson:2"}, "device rhs method reason converged iterations residual seconds"},
      {{"--json", "solve", at("a.csv")}, "rcond"}};
  for (const auto& [arguments, keys] : reports) {
    const nlohmann::json report = gable(arguments).json();
    for (const std::string& key : words_of(keys)) EXPECT_TRUE(report.contains(key)) << arguments[1] << ": " << key;
  }
}

}  // namespace
}  // namespace gable::test
