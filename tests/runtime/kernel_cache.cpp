#include <gable/detail/profile.hpp>

#include <filesystem>
#include <fstream>

#include "support/support.hpp"

namespace gable::test {
namespace {

namespace fs = std::filesystem;

/// Uses one kernel twice in a new process, which says where it came from.
std::string origin_of_kernel(const std::vector<std::string>& variables) {
  const auto body = [] {
    auto v = Vector<float>::zeros(1);
    (v[0] += 2) *= 3;
    EXPECT_EQ(v[0].value(), 6);
    std::printf("compiled %ld, loaded %ld", event_count(detail::Event::compilation),
                event_count(detail::Event::cache_load));
  };
  return run_in_child(body, variables).output;
}

TEST(KernelCache, ServesTheNextProcessAndSurvivesDamage) {
  if (!on_gpu()) GTEST_SKIP() << "the CPU compiles nothing";
  const TemporaryFolder caches;
  const std::vector<std::string> variables{"GABLE_CACHE_DIR", "XDG_CACHE_HOME=" + caches.path()};
  ASSERT_EQ(origin_of_kernel(variables), "compiled 1, loaded 0");
  const fs::path entry = fs::directory_iterator(caches / "gable")->path();
  {
    std::fstream file(entry);
    file.seekp(-100, std::ios::end) << "damage";
  }
  EXPECT_EQ(origin_of_kernel(variables), "compiled 1, loaded 0");
  EXPECT_EQ(origin_of_kernel(variables), "compiled 0, loaded 1");
}

TEST(KernelCache, AFolderThatCannotBeWrittenCostsOnlyACompilation) {
  if (!on_gpu()) GTEST_SKIP() << "the CPU compiles nothing";
  const TemporaryFolder folder;
  std::ofstream(folder / "file") << "not a folder";
  EXPECT_EQ(origin_of_kernel({"GABLE_CACHE_DIR=" + folder / "file/cache"}), "compiled 1, loaded 0");
}

}  // namespace
}  // namespace gable::test
