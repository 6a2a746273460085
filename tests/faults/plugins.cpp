#include <filesystem>
#include <fstream>

#include "support/support.hpp"

namespace gable::test {
namespace {

namespace fs = std::filesystem;

/// What a new process says is wrong with CUDA. It must go on without.
std::string problem_with_cuda(std::vector<std::string> variables) {
  const auto body = [] {
    EXPECT_NE(default_device().kind(), Device::Kind::cuda);
    EXPECT_EQ(sum(Vector<float>::full(3, 2)).value(), 6);
    const std::string problem = backends().front().problem;
    EXPECT_ERROR(DeviceError, Device::parse("cuda"), problem);
    std::fputs(problem.c_str(), stdout);
  };
  variables.emplace_back("GABLE_DEVICE");
  const Outcome outcome = run_in_child(body, variables);
  EXPECT_EQ(outcome.status, 0) << outcome.output;
  return outcome.output;
}

TEST(PlugIns, OneThatIsNotThisReleasesIsNamedAndLeftOut) {
  const fs::path libraries = fs::read_symlink("/proc/self/exe").parent_path() / "../lib";
  const TemporaryFolder folder;
  const std::string plugin = folder / "libgable-cuda.so";
  const auto problem = [&] {
    std::string said = problem_with_cuda({"GABLE_PLUGIN_DIR=" + folder.path()});
    fs::remove(plugin);
    return said;
  };
  fs::create_symlink(libraries / "libgable-stale.so", plugin);
  EXPECT_TRUE(mentions(problem(), {plugin, "version 0.0.1", "the library is"}));
  std::ofstream(plugin) << "not a library";
  EXPECT_TRUE(mentions(problem(), {plugin, "cannot be loaded"}));
}

TEST(PlugIns, HidingEveryCardLeavesTheCpu) {
  if (!on_real_gpu()) GTEST_SKIP() << "there is no card to hide";
  EXPECT_TRUE(mentions(problem_with_cuda({"CUDA_VISIBLE_DEVICES="}), {"device"}));
}

}  // namespace
}  // namespace gable::test
