#include <gable/detail/profile.hpp>

#include "support/support.hpp"

namespace gable::test {
namespace {

void use_two_gpus() {
  const Device first = Device::parse("cuda:0"), second = Device::parse("cuda:1");
  const auto kernels_loaded = [] {
    return event_count(detail::Event::compilation) + event_count(detail::Event::cache_load);
  };
  auto here = Matrix<float>::from_rows({{1, 2, 3}, {4, 5, 6}}, first);
  EXPECT_EQ(memory_usage(second).used, 0);

  const std::size_t host_peak = memory_usage(Device::cpu()).peak;
  const auto large = Vector<float>::uninitialized(1 << 16, first);
  EXPECT_EQ(large.to(second).device(), second);
  EXPECT_EQ(memory_usage(Device::cpu()).peak, host_peak);

  auto there = here.t().to(second);
  here(0, 0) += 10;
  const std::int64_t loaded = kernels_loaded();
  there(0, 0) += 20;
  EXPECT_EQ(kernels_loaded(), loaded + 1);
  here.col(1).copy_from(there.row(0));
  EXPECT_EQ(there.to_vector(), (std::vector<float>{21, 4, 2, 5, 3, 6}));
  EXPECT_EQ(here.to_vector(), (std::vector<float>{11, 21, 3, 4, 4, 6}));
  EXPECT_ERROR(DeviceError, here + there.t(), "cuda:0", "cuda:1");

  const StreamScope scope(Stream::create(second));
  EXPECT_NE(current_stream(second).native().handle, nullptr);
  EXPECT_EQ(current_stream(first).native().handle, nullptr);
  set_memory_limit(1 << 20, second);
  EXPECT_ERROR(MemoryError, Vector<float>::uninitialized(1 << 20, second), "cuda:1");
  EXPECT_EQ(Vector<float>::uninitialized(1 << 20, first).device(), first);
}

TEST(SeveralGpus, HaveTheirOwnPoolsStreamsAndKernels) {
  const bool two_cards = default_device().kind() == Device::Kind::cuda && backends().front().devices.size() > 1;
  if (!on_emulator() && !two_cards) GTEST_SKIP() << "it takes two GPUs";
  EXPECT_TRUE(passes_in_child([] { use_two_gpus(); }, {"GABLE_EMULATOR_DEVICES=2"}));
}

TEST(StreamScope, ReturnsTheCountersOfItsReductionsToThePool) {
  if (!on_gpu()) GTEST_SKIP() << "the CPU has no counters";
  const auto ones = Vector<float>::full(1 << 16, 1);
  const std::size_t before = memory_usage().used;
  for (int round = 0; round < 2; ++round) {
    const StreamScope scope(Stream::create());
    EXPECT_EQ(sum(ones).value(), 1 << 16);
    EXPECT_GT(memory_usage().used, before);
  }
  EXPECT_EQ(memory_usage().used, before);
}

}  // namespace
}  // namespace gable::test
