#include <thread>

#include "support/support.hpp"

namespace gable::test {
namespace {

TEST(Graph, RunsNothingUntilReplayedAndThenReadsTheArraysAsTheyAre) {
  auto x = Vector<float>::from({1, 2, 3}), y = Vector<float>::zeros(3);
  Scalar<float> total;
  const Graph graph = Graph::record([&] {
    const Vector<float> squares = x * x;
    y += squares;
    y[0] += x[2];
    total = sum(y);
  });
  EXPECT_EQ(y.to_vector(), (std::vector<float>{0, 0, 0}));
  graph.replay();
  EXPECT_EQ(total.value(), 17);
  x = 1;
  {
    const StreamScope scope(Stream::create());
    graph.replay();
  }
  EXPECT_EQ(y.to_vector(), (std::vector<float>{6, 5, 10}));
  EXPECT_EQ(total.value(), 21);
}

TEST(Graph, KeepsItsTemporariesForAsLongAsItLives) {
  auto y = Vector<float>::zeros(1000);
  const std::size_t before = memory_usage().used;
  {
    Vector<float> escaped;
    const Graph graph = Graph::record([&, step = Vector<float>::full(1000, 1)] {
      for (int k = 0; k < 50; ++k) y += Vector<float>(step * 2);
      escaped = y.clone();
    });
    escaped = Vector<float>();
    if (!checking_mode()) {
      EXPECT_LT(memory_usage().used - before, 5 * 4096) << "released temporaries serve again";
    }
    const auto first = Vector<float>::full(1000, -1), second = Vector<float>::full(1000, -1);
    graph.replay();
    EXPECT_EQ(y.to_vector(), std::vector<float>(1000, 100));
    EXPECT_EQ(first.to_vector(), std::vector<float>(1000, -1));
    EXPECT_TRUE(same_bits(first, second));
  }
  EXPECT_EQ(memory_usage().used, before);
}

TEST(Graph, ReducesOverManyBlocksAtEachReplay) {
  auto x = Vector<float>::zeros(1 << 18);
  Scalar<float> total;
  const Graph graph = Graph::record([&] { total = sum(x += 1); });
  for (int round = 1; round <= 3; ++round) {
    graph.replay();
    EXPECT_EQ(total.value(), round << 18);
  }
}

TEST(Graph, IsOneLaunchWhileItOnlyWritesAScalar) {
  auto x = Vector<float>::zeros(2);
  Scalar<float> total, rate(1);
  int calls = 0;
  const Graph graph = Graph::record([&] {
    ++calls;
    total = sum(x += rate);
  });
  std::vector<Scalar<float>> history;
  for (int round = 0; round < 2; ++round) {
    graph.replay();
    history.push_back(total);
    history.push_back(total / 2);
  }
  EXPECT_EQ(calls, on_gpu() ? 1 : 2);
  EXPECT_EQ(std::vector<float>(history.begin(), history.end()), (std::vector<float>{2, 1, 4, 2}));
  rate = Scalar<float>(10);
  graph.replay();
  EXPECT_EQ(total.value(), 24);
}

TEST(Graph, AccumulatesInAScalarThatMayBeReset) {
  const auto a = Vector<float>::from({1, 2});
  Scalar<float> total(100), last;
  const Graph adding = Graph::record([&] { total += sum(a); }), writing = Graph::record([&] { last = sum(a); });
  EXPECT_EQ(total.value(), 100);
  for (int epoch = 0; epoch < 2; ++epoch) {
    total = last = Scalar<float>(0);
    for (int k = 0; k < 3; ++k) adding.replay();
    writing.replay();
    EXPECT_EQ(total.value(), 9);
    EXPECT_EQ(last.value(), 3);
  }
}

TEST(Graph, DrawsNewRandomNumbersAtEachReplay) {
  Generator random(5), twin(5);
  auto x = Vector<float>::zeros(8), fixed = Vector<float>::zeros(8);
  const Graph graph = Graph::record([&] {
    x = random.uniform(x);
    fixed = Generator(5).uniform(x);
  });
  EXPECT_EQ(random.position(), 0);
  for (int round = 0; round < 3; ++round) {
    graph.replay();
    EXPECT_EQ(x.to_vector(), twin.uniform(x).to_vector());
    EXPECT_EQ(fixed.to_vector(), Generator(5).uniform(x).to_vector());
  }
}

TEST(Graph, FollowsOwnersThatGetNewStorage) {
  const auto a = Matrix<float>::from_rows({{2, 0}, {0, 3}});
  auto x = Vector<float>::zeros(2), y = Vector<float>::zeros(2);
  auto sums = sum(a, Per::row);
  const Graph power = Graph::record([&] { x = matmul(a, x); }), exchange = Graph::record([&] { swap(x += 1, y); });
  const Graph growth = Graph::record([&] { sums = sum(a * sums, Per::row); });
  x = 1;
  for (int round = 0; round < 2; ++round) power.replay(), growth.replay();
  EXPECT_EQ(x.to_vector(), (std::vector<float>{4, 9}));
  EXPECT_EQ(sums.to_vector(), (std::vector<float>{8, 27}));
  for (int round = 0; round < 3; ++round) exchange.replay();
  EXPECT_EQ(x.to_vector(), (std::vector<float>{1, 1}));
  EXPECT_EQ(y.to_vector(), (std::vector<float>{6, 11}));
}

TEST(Graph, AWaitWhileRecordingThrowsAndLeavesTheDeviceUsable) {
  if (!on_gpu()) GTEST_SKIP() << "nothing waits on the CPU";
  auto v = Vector<float>::from({1, 2});
  const std::size_t before = memory_usage().used;
  EXPECT_ERROR(DeviceError, Graph::record([&] { (v += 1)[0].value(); }), "element read", "recording");
  EXPECT_ERROR(DeviceError, Graph::record([&] { sum(v).value(); }), "recording");
  EXPECT_ERROR(DeviceError, Graph::record([] { synchronize(); }), "synchronize", "recording");
  EXPECT_ERROR(DeviceError, Graph::record([] { Vector<float>::from({1}); }), "recording");
  EXPECT_ERROR(DeviceError, Graph::record([] { const StreamScope scope; }), "StreamScope");
  EXPECT_ERROR(DeviceError, Graph::record([] { Graph::record([] {}); }), "Graph::record");
  EXPECT_EQ(current_stream().native().handle, nullptr);
  EXPECT_EQ(memory_usage().used, before);
  EXPECT_EQ(v.to_vector(), (std::vector<float>{1, 2}));
}

TEST(Graph, ABadIndexInAReplayIsThrownAtTheNextWait) {
  const auto x = Vector<float>::from({1, 2});
  auto indices = Vector<int>::from({5});
  Vector<float> picked;
  const Graph graph = Graph::record([&] { picked = gather(x, indices); });
  EXPECT_ERROR(IndexError, (graph.replay(), synchronize()), "gather", "5");
  indices[0] = 1;
  graph.replay();
  EXPECT_EQ(picked[0].value(), 2);
}

TEST(Graph, ASparseMatrixFirstUsedInARecordingAlsoWorksOutsideIt) {
  const auto s = CsrMatrix<float>::from_triplets(2, 2, {{0, 0, 1}, {0, 1, 2}, {1, 1, 3}});
  const auto x = Vector<float>::from({1, 10});
  auto y = Vector<float>::zeros(2);
  const Graph graph = Graph::record([&] {
    gemv(1, s, x, 0, y);
    gemv(1, s.t(), x, 1, y);
  });
  EXPECT_EQ(matmul(s.t(), x).to_vector(), (std::vector<float>{1, 32}));
  graph.replay();
  EXPECT_EQ(y.to_vector(), (std::vector<float>{22, 62}));
}

TEST(Graph, TakesInOtherGraphsAndPinnedTransfers) {
  auto staged = Vector<float>::full(4, 1, {.memory = Memory::pinned});
  auto v = Vector<float>::zeros(4);
  const Graph doubling = Graph::record([&] { v += v; });
  const Graph whole = Graph::record([&] {
    v.copy_from(staged);
    doubling.replay();
    doubling.replay();
    staged.copy_from(v);
  });
  whole.replay();
  staged.span(host)[0] = 3;
  whole.replay();
  EXPECT_EQ(staged.to_vector(), (std::vector<float>{12, 16, 16, 16}));
}

TEST(Graph, OtherThreadsWorkOnWhileOneRecords) {
  auto v = Vector<float>::zeros(1);
  const Graph graph = Graph::record([&] {
    v[0] += 1;
    std::jthread([] {
      const StreamScope scope(Stream::create());
      EXPECT_EQ(Vector<float>::full(1 << 20, 5)[7].value(), 5);
      trim_memory();
    }).join();
  });
  std::jthread([&] { graph.replay(); }).join();
  EXPECT_EQ(v[0].value(), 1);
}

TEST(Graph, MovesAndMayBeEmpty) {
  Graph graph;
  EXPECT_ERROR(ArgumentError, graph.replay(), "no recording");
  graph = Graph::record([] {});
  graph.replay();
}

}  // namespace
}  // namespace gable::test
