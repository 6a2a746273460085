// Saving under one key of an archive that has others.
#include <filesystem>
#include <thread>

#include "files.hpp"

namespace gable::test {
namespace {

using namespace std::string_literals;
using Keys = std::vector<std::string>;

class Updating : public Parsing {
 protected:
  static Vector<float> filled(std::int64_t size, float value) {
    return Vector<float>::full(size, value, Device::cpu());
  }
  /// As Kaldi writes `filled(1, value)`.
  static std::string entry(const std::string& key, float value) { return key + " \0BFV \4"s + raw(1, value); }

  Keys keys_in(const std::string& name) const {
    Keys keys;
    for (ArchiveReader in(at(name)); in.next();) keys.push_back(in.key());
    return keys;
  }
  Rows at_key(const std::string& name, const std::string& key) const {
    return rows_of(load<Matrix<double>>(at(name), {.key = key}));
  }
  std::int64_t files() const { return std::distance(std::filesystem::directory_iterator(at("")), {}); }
};

TEST_F(Updating, AddsOrReplacesOneKeyAndKeepsTheOthers) {
  for (const char* name : {"a.npz", "a.npz.gz", "a.ark", "a.ark.gz"}) {
    SCOPED_TRACE(name);
    file(name, "");
    save(at(name), filled(1, 1), {.key = "a"});
    save(at(name), filled(1, 2), {.key = "b", .compress = true});
    save(at(name), filled(1, 3), {.key = "c", .text = true});
    save(at(name), filled(2, 4), {.key = "b"});
    EXPECT_EQ(keys_in(name).size(), 3);
    EXPECT_EQ(at_key(name, "a"), (Rows{{1}}));
    EXPECT_EQ(at_key(name, "b"), (Rows{{4, 4}}));
    EXPECT_EQ(at_key(name, "c"), (Rows{{3}}));
    save(at(name), filled(1, 5), {.key = "d", .truncate = true});
    EXPECT_EQ(keys_in(name), Keys{"d"});
  }
  EXPECT_EQ(files(), 4);
}

TEST_F(Updating, CopiesTheOtherEntriesOfAnArkByteForByte) {
  const std::string before = "packed \0BCM3 "s + raw(-1.F, 510.F, 2, 1) + "\1\xff" + "text  [ 1e999 0.10 ]\n";
  const std::string after = "alignment 3 3 4";
  file("a.ark", before + entry("b", 1) + after);
  save(at("a.ark"), filled(1, 2), {.key = "b"});
  EXPECT_EQ(bytes_in(at("a.ark")), before + entry("b", 2) + after);
  save(at("a.ark"), filled(1, 3), {.key = "c"});
  EXPECT_EQ(bytes_in(at("a.ark")), before + entry("b", 2) + after + '\n' + entry("c", 3));
}

TEST_F(Updating, KeepsObjectsThatItCannotRead) {
  const std::string posterior = "\0B\4"s + raw(1) + '\4' + raw(1) + '\4' + raw(7) + '\4' + raw(0.5F);
  for (const std::string& object : {posterior, "[ 7 0.5 ] [ 8 1 ]\n"s, "some words\n"s, "\n0 1 5 6 1,2,3_4\n1\n\n"s,
                                    "\0B<Nnet3Eg> "s, "RIFF\0\0\0\0"s}) {
    SCOPED_TRACE(object);
    const std::string rest = ("first " + object).append("second ").append(object);
    file("a.ark", entry("a", 1) + rest);
    save(at("a.ark"), filled(1, 2), {.key = "b"});
    save(at("a.ark"), filled(1, 3), {.key = "a"});
    const std::string updated = entry("b", 2) + entry("a", 3) + rest;
    EXPECT_EQ(bytes_in(at("a.ark")), updated);
    for (const char* key : {"first", "second"})
      EXPECT_ERROR(FileError, save(at("a.ark"), filled(1, 4), {.key = key}), key, "cannot read");
    EXPECT_EQ(bytes_in(at("a.ark")), updated);
  }
}

TEST_F(Updating, AFailureLeavesTheOldFile) {
  const auto sparse = CsrMatrix<double>::identity(2);
  save(at("sparse.npz"), sparse);
  save(at("dense.npz"), filled(1, 1), {.key = "a"});
  file("junk.npz", "no zip");
  file("cut.ark", entry("a", 1).substr(0, 14));
  file("twice.ark", entry("b", 1) + entry("b", 2));
  file("final.mdl", "<Weights> [ 1 ] <Bias> [ 2 ] ");
  const auto expect_refused = [&](const char* name, const auto& x, const char* key, const char* cause) {
    const std::string old = bytes_in(at(name));
    EXPECT_ERROR(FileError, save(at(name), x, {.key = key}), name, cause);
    EXPECT_EQ(bytes_in(at(name)), old);
  };
  expect_refused("sparse.npz", filled(1, 1), "b", "sparse");
  expect_refused("dense.npz", sparse, "a", "sparse");
  expect_refused("junk.npz", filled(1, 1), "b", "zip");
  expect_refused("cut.ark", filled(1, 1), "b", "truncated");
  expect_refused("twice.ark", filled(1, 1), "b", "twice");
  expect_refused("final.mdl", filled(1, 1), "@10", "model");
  EXPECT_EQ(files(), 6);
}

TEST_F(Updating, AnIndexFollowsItsArchiveAndKeepsItsOtherLines) {
  file("other.ark", entry("other", 9));
  file("a.ark", entry("a", 1) + entry("b", 2));
  file("list.scp", "other other.ark:6\npart a.ark:18[0:0]\nstale a.ark:5\n");
  save(at("a.ark"), filled(3, 4), {.key = "a", .index = at("list.scp")});
  save(at("a.ark"), filled(1, 5), {.key = "c", .index = at("list.scp")});
  EXPECT_EQ(keys_in("list.scp"), (Keys{"other", "part", "a", "b", "c"}));
  for (const auto& [key, value] : {std::pair{"other", 9.0}, {"part", 2}, {"b", 2}, {"c", 5}})
    EXPECT_EQ(at_key("list.scp", key), Rows{{value}}) << key;
  EXPECT_EQ(at_key("list.scp", "a"), (Rows{{4, 4, 4}}));
  EXPECT_ERROR(FileError, save(at("a.ark"), filled(1, 1), {.key = "a", .index = at("./a.ark")}), "archive itself");
}

TEST_F(Updating, TheIndexOfTheSameNameIsCorrectedUnasked) {
  file("a.ark", entry("a", 1) + entry("b", 2));
  file("a.scp", "b a.ark:18\nwave sox a.wav |\n");
  save(at("a.ark"), filled(5, 4), {.key = "a"});
  EXPECT_EQ(bytes_in(at("a.scp")), "b a.ark:34\nwave sox a.wav |\n");
  EXPECT_EQ(at_key("a.scp", "b"), (Rows{{2}}));
}

TEST_F(Updating, WritersOfOneArchiveTakeTurns) {
  for (const char* name : {"a.npz", "a.ark"}) {
    std::vector<std::jthread> threads;
    for (const char letter : {'a', 'b', 'c', 'd'}) {
      threads.emplace_back([=, this] {
        for (const char digit : {'0', '1', '2'}) save(at(name), filled(1, 1), {.key = {letter, digit}});
      });
    }
    threads.clear();
    EXPECT_EQ(keys_in(name).size(), 12) << name;
  }
  EXPECT_EQ(files(), 2);
}

}  // namespace
}  // namespace gable::test
