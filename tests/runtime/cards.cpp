// Cards and settings other than those that the tests run on.
#include <gable/detail/tuning.hpp>

#include <sched.h>

#include "gpu/cuda/target.hpp"
#include "support/support.hpp"

namespace gable::test {
namespace {

TEST(Cards, OneThatTheCompilerDoesNotKnowGetsThePtxOfAnEarlierOne) {
  constexpr int cuda_12_8[] = {50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 89, 90, 100, 101, 120};
  const auto target = [&](int capability) { return detail::gpu::target_for(capability, cuda_12_8).value(); };
  EXPECT_EQ(target(89).architecture, "sm_89");
  EXPECT_EQ(target(90).architecture, "sm_90a");
  EXPECT_EQ(target(103).architecture, "compute_101");
  EXPECT_EQ(target(121).architecture, "compute_120");
  EXPECT_EQ(target(121).compute_capability, 120);
  EXPECT_FALSE(detail::gpu::target_for(70, std::span(cuda_12_8).subspan(8)));
}

TEST(Cards, OneThatIsPassedOverKeepsItsNumberAndSaysWhy) {
  if (!on_emulator()) GTEST_SKIP() << "only the emulator has such a card";
  const auto body = [] {
    EXPECT_EQ(default_device().name(), "cuda:1");
    EXPECT_EQ(Device::parse("cuda"), default_device());
    EXPECT_ERROR(DeviceError, Device::parse("cuda:0"), "too old");
    EXPECT_TRUE(mentions(backends().front().problem, {"too old"}));
    EXPECT_EQ(sum(Vector<float>::full(3, 2)).value(), 6);
  };
  EXPECT_TRUE(passes_in_child(body, {"GABLE_EMULATOR_DEVICES=old,new", "GABLE_DEVICE"}));
}

TEST(TuningTables, AFieldThatNoTableHasIsRefused) {
  EXPECT_ERROR(ArgumentError, detail::override_tuning("sparse.staged.thread", 1), "sparse.staged.thread");
}

TEST(Threads, FollowOpenBlasAndOpenMpUnlessGableIsTold) {
  const auto count = [](std::vector<std::string> variables) {
    variables.insert(variables.begin(), {"GABLE_THREADS", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"});
    return run_in_child([] { std::printf("%d", cpu_threads()); }, variables).output;
  };
  cpu_set_t allowed;
  ASSERT_EQ(sched_getaffinity(0, sizeof allowed, &allowed), 0);
  const std::string cores = std::to_string(CPU_COUNT(&allowed));
  EXPECT_EQ(count({}), cores);
  EXPECT_EQ(count({"OMP_NUM_THREADS=1,4"}), "1");
  EXPECT_EQ(count({"OMP_NUM_THREADS=2", "OPENBLAS_NUM_THREADS=1"}), "1");
  EXPECT_EQ(count({"OMP_NUM_THREADS=9999", "OPENBLAS_NUM_THREADS=0"}), cores);
  EXPECT_EQ(count({"OPENBLAS_NUM_THREADS=1", "GABLE_THREADS=3"}), "3");
}

}  // namespace
}  // namespace gable::test
