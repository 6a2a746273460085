#include <optional>
#include <thread>

#include "support/support.hpp"

namespace gable::test {
namespace {

TEST(StreamScope, MovesOnlyItsThreadAndNests) {
  if (!on_gpu()) GTEST_SKIP() << "the CPU's streams are all alike";
  const Stream mine = Stream::create();
  EXPECT_EQ(current_stream().native().handle, nullptr);
  {
    const StreamScope outer(mine);
    std::jthread([] { EXPECT_EQ(current_stream().native().handle, nullptr); }).join();
    {
      const StreamScope inner;
      EXPECT_TRUE(current_stream() == Stream::per_thread() && current_stream() != mine);
    }
    EXPECT_TRUE(current_stream() == mine);
  }
  EXPECT_EQ(current_stream().native().handle, nullptr);
}

TEST(StreamScope, KeepsItsStreamAliveAndMayEndOutOfOrder) {
  auto v = Vector<float>::full(100, 1);
  std::optional<StreamScope> first(Stream::create()), second(Stream::create());
  const Stream inner = current_stream();
  v += 1;
  first.reset();
  EXPECT_TRUE(current_stream() == inner);
  v += 1;
  second.reset();
  EXPECT_EQ(v[99].value(), 3);
}

}  // namespace
}  // namespace gable::test
