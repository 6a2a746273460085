#include <gable/detail/profile.hpp>

#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <thread>

#include "support/support.hpp"
#include "support/tuning.hpp"

namespace gable::test {
namespace {

namespace fs = std::filesystem;

void use_one_kernel_twice() {
  auto v = Vector<float>::zeros(1);
  (v[0] += 2) *= 3;
  EXPECT_EQ(v[0].value(), 6);
  std::printf("compiled %ld, loaded %ld", event_count(detail::Event::compilation),
              event_count(detail::Event::cache_load));
}

/// What a new process says of where its kernel came from.
std::string origin_of_kernel(const std::vector<std::string>& variables, void (*body)() = use_one_kernel_twice) {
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
  for (const std::uintmax_t size : {fs::file_size(entry) / 2, std::uintmax_t{0}}) {
    fs::resize_file(entry, size);
    EXPECT_EQ(origin_of_kernel(variables), "compiled 1, loaded 0");
  }
}

// The first call runs dry twice: up to the screen's verdict, and then through the closer look.
void solve_twice() {
  Matrix<float> a = Matrix<float>::identity(150);
  a(0, 1) = a(1, 0) = 1;
  a(1, 1) = 1 + 0x1p-19F;
  const auto b = Vector<float>::full(150, 1);
  const Vector<float> first = solve(a, b);
  const auto compiled = event_count(detail::Event::compilation);
  const Vector<float> second = solve(a, b);
  EXPECT_EQ(event_count(detail::Event::compilation), compiled);
  std::vector<float> expected(150, 1);
  expected[1] = 0;
  EXPECT_EQ(first.to_vector(), expected);
  EXPECT_EQ(second.to_vector(), expected);
  std::printf("solved");
}

TEST(KernelCache, AJobThatIsRehearsedOnAnEmptyOneGivesItsUsualResult) {
  if (!on_gpu()) GTEST_SKIP() << "the CPU compiles nothing";
  const TemporaryFolder folder;
  EXPECT_EQ(origin_of_kernel({"GABLE_CACHE_DIR=" + folder.path()}, solve_twice), "solved");
}

TEST(KernelCache, ADryRunGivesTheVendorNoUnwrittenAddresses) {
  if (!on_gpu()) GTEST_SKIP() << "the CPU compiles nothing";
  const auto by_batched_lu = [] {
    const Tuning no_team("items.lu_alone", 0);
    auto a = Batch<float>::zeros(4, 40, 40);
    a = cast<float>(row_index(a) == col_index(a)) * 2;
    EXPECT_EQ(determinant(a).to_vector(), std::vector<float>(4, 0x1p40F));
  };
  const TemporaryFolder folder;
  EXPECT_TRUE(passes_in_child(by_batched_lu, {"GABLE_CACHE_DIR=" + folder.path()}));
}

TEST(KernelCache, SixteenProcessesStartOnAnEmptyOne) {
  if (!on_gpu()) GTEST_SKIP() << "the CPU compiles nothing";
  const TemporaryFolder folder;
  const std::vector<std::string> variables{"GABLE_CACHE_DIR=" + folder / "new/cache"};
  std::vector<std::jthread> starters(16);
  for (std::jthread& starter : starters) {
    starter = std::jthread([&] {
      const std::string origin = origin_of_kernel(variables);
      EXPECT_TRUE(origin == "compiled 1, loaded 0" || origin == "compiled 0, loaded 1") << origin;
    });
  }
  starters.clear();
  EXPECT_EQ(std::distance(fs::directory_iterator(folder / "new/cache"), {}), 1);
  EXPECT_EQ(origin_of_kernel(variables), "compiled 0, loaded 1");
}

TEST(KernelCache, AReadOnlyOneIsReadAndAFullOneKeepsNoPartOfAnEntry) {
  if (!on_gpu()) GTEST_SKIP() << "the CPU compiles nothing";
  const TemporaryFolder folder;
  std::vector<std::string> variables{"GABLE_CACHE_DIR=" + folder.path()};
  ASSERT_EQ(origin_of_kernel(variables), "compiled 1, loaded 0");
  const fs::path entry = fs::directory_iterator(folder.path())->path();
  variables.push_back("ROOM=" + std::to_string(fs::file_size(entry) - 1));

  const auto as_plain_user = [] {  // root would write anyway
    __user_cap_header_struct self{_LINUX_CAPABILITY_VERSION_3, 0};
    __user_cap_data_struct none[2]{};
    ASSERT_EQ(syscall(SYS_capset, &self, none), 0);
    use_one_kernel_twice();
  };
  fs::permissions(folder.path(), fs::perms::owner_write, fs::perm_options::remove);
  EXPECT_EQ(origin_of_kernel(variables, as_plain_user), "compiled 0, loaded 1");
  fs::resize_file(entry, 0);
  EXPECT_EQ(origin_of_kernel(variables, as_plain_user), "compiled 1, loaded 0");
  EXPECT_EQ(fs::file_size(entry), 0);
  fs::permissions(folder.path(), fs::perms::owner_write, fs::perm_options::add);

  fs::remove(entry);
  const auto short_of_room = [] {
    const rlim_t room = std::stoull(std::getenv("ROOM"));
    const rlimit limit{room, room};
    ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &limit), 0);
    use_one_kernel_twice();
  };
  EXPECT_EQ(origin_of_kernel(variables, short_of_room), "compiled 1, loaded 0");
  EXPECT_TRUE(fs::is_empty(folder.path()));
}

TEST(KernelCache, AFolderThatCannotBeWrittenCostsOnlyACompilation) {
  if (!on_gpu()) GTEST_SKIP() << "the CPU compiles nothing";
  const TemporaryFolder folder;
  std::ofstream(folder / "file") << "not a folder";
  EXPECT_EQ(origin_of_kernel({"GABLE_CACHE_DIR=" + folder / "file/cache"}), "compiled 1, loaded 0");
}

}  // namespace
}  // namespace gable::test
