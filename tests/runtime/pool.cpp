#include <random>
#include <thread>

#include "support/support.hpp"

namespace gable::test {
namespace {

constexpr int64_t mebibyte = 1 << 20;

using Bytes = Vector<std::byte>;

/// The pool as a new process finds it.
testing::AssertionResult passes_with_new_pool(void (*body)()) {
  return passes_in_child(body, {"GABLE_POOL", "GABLE_CHECK"});
}

TEST(Pool, TakesMemoryAsNeededKeepsItAndTrims) {
  EXPECT_TRUE(passes_with_new_pool([] {
    EXPECT_EQ(memory_usage().reserved, 0);
    auto a = Bytes::uninitialized(8 * mebibyte);
    const std::byte* address = a.data();
    EXPECT_EQ(memory_usage().used, 8 * mebibyte);
    a = Bytes();
    EXPECT_EQ(memory_usage().used, 0);
    a = Bytes::uninitialized(3 * mebibyte);
    EXPECT_EQ(a.data(), address);
    EXPECT_EQ(memory_usage().reserved, 8 * mebibyte);
    a = Bytes();
    trim_memory();
    EXPECT_EQ(memory_usage().reserved, 0);
    EXPECT_EQ(memory_usage().peak, 8 * mebibyte);
  }));
}

TEST(Pool, KeepsUnderItsCapAndRecovers) {
  EXPECT_TRUE(passes_with_new_pool([] {
    set_memory_limit(10 * mebibyte);
    auto a = Bytes::full(6 * mebibyte, std::byte{7});
    EXPECT_ERROR(MemoryError, Bytes::zeros(6 * mebibyte), "6.0 MiB", "limit of 10.0 MiB", default_device().name());
    EXPECT_FALSE(Bytes::try_uninitialized(6 * mebibyte));
    EXPECT_EQ(a[6 * mebibyte - 1].value(), std::byte{7});
    a = Bytes();
    // The free segment is too small, and must go to make room.
    EXPECT_TRUE(Bytes::try_uninitialized(10 * mebibyte));
    EXPECT_EQ(memory_usage().reserved, 10 * mebibyte);
    set_memory_limit(no_memory_limit);
    EXPECT_TRUE(Bytes::try_uninitialized(12 * mebibyte));
  }));
}

TEST(Pool, GrowingArraysDoNotPileUp) {
  EXPECT_TRUE(passes_with_new_pool([] {
    for (int size = 2; size <= 64; size += 2) Bytes::uninitialized(size * mebibyte);
    EXPECT_LE(memory_usage().reserved, 4 * memory_usage().peak);
  }));
}

TEST(Pool, CanBeTurnedOff) {
  const auto body = [] {
    Bytes::zeros(100);
    EXPECT_EQ(memory_usage().reserved, 0);
  };
  EXPECT_TRUE(passes_in_child(body, {"GABLE_POOL=0"}));
}

TEST(Pool, ThreadsOnTheirOwnStreamsNeverShareABlock) {
  const std::size_t before = memory_usage().used;
  const auto churn = [](int mark) {
    const StreamScope scope(mark % 2 == 0 ? Stream::create() : Stream::per_thread());
    std::minstd_rand random(mark);
    std::vector<Vector<int>> held(8);
    for (int round = 0; round < 100; ++round) {
      Vector<int>& slot = held[random() % held.size()];
      ASSERT_EQ(slot.to_vector(), std::vector(slot.size(), mark));
      slot = Vector<int>::from(std::vector(random() % 3000, mark));
    }
  };
  {
    const std::jthread threads[] = {std::jthread(churn, 1), std::jthread(churn, 2), std::jthread(churn, 4)};
  }
  EXPECT_EQ(memory_usage().used, before);
}

}  // namespace
}  // namespace gable::test
