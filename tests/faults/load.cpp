#include <malloc.h>

#include <random>
#include <thread>

#include "faults/operations.hpp"

// The threads meet only by starting and joining, which the thread sanitizer sees even in a test built without it.
namespace gable::test {
namespace {

constexpr int crowd = 16;

/// Runs `work(thread)` on 16 threads: on the stream that all share, or each in a scope of its own.
void on_many_threads(bool own_streams, const std::function<void(int)>& work) {
  const std::size_t used = memory_usage().used;
  std::vector<std::jthread> threads(crowd);
  for (int thread = 0; thread < crowd; ++thread) {
    threads[thread] = std::jthread([&, thread] {
      std::optional<StreamScope> scope;
      if (own_streams) scope.emplace(thread % 2 == 0 ? Stream::create() : Stream::per_thread());
      work(thread);
    });
  }
  threads.clear();
  EXPECT_EQ(memory_usage().used, used);
}

void expect_the_bits_of_one_thread(bool own_streams) {
  const Operations& operations = all_operations();
  // Only a card gives each thread the whole table. Elsewhere two threads take each row, which keeps the test quick.
  const std::size_t step = on_real_gpu() ? 1 : crowd / 2;
  std::vector<Results> expected(operations.size());
  const auto is_taken = [&](std::size_t k) { return !on_emulator() || operations[k].tuning.empty(); };
  for (std::size_t k = 0; k < operations.size(); ++k) {
    if (is_taken(k)) expected[k] = operations[k].results();
  }
  on_many_threads(own_streams, [&](int thread) {
    for (std::size_t turn = 0; turn < operations.size(); turn += step) {
      const std::size_t k = (turn + thread / 2) % operations.size();
      EXPECT_TRUE(!is_taken(k) || agree(operations[k].results(), expected[k])) << operations[k].name;
    }
  });
}

TEST(SixteenThreads, RunEveryOperationOnOneStream) { expect_the_bits_of_one_thread(false); }
TEST(SixteenThreads, RunEveryOperationOnTheirOwnStreams) { expect_the_bits_of_one_thread(true); }

TEST(SixteenThreads, ReadTheSameArraysFactorsAndExpressions) {
  Trial operands({});
  const auto a = operands.dominant(35);
  const auto x = operands.vector(35);
  const auto factors = cholesky(a);
  const auto& s = operands.sparse(35, {-9, 0, 1});
  const auto large = Vector<float>::full(on_emulator() ? 1 << 10 : 1 << 20, 1);
  const Scalar<float> total = sum(large);
  const auto shifted = x + total;
  const auto read_all = [&] {
    return Results{factors.solve(x), matmul(s.t(), x), matmul(a, x), Vector<float>(shifted / sum(large))};
  };
  const Results expected = read_all();
  for (const bool own_streams : {false, true}) {
    on_many_threads(own_streams, [&](int thread) {
      for (int round = 0; round < 4; ++round) {
        EXPECT_TRUE(agree(read_all(), expected));
        EXPECT_EQ(total.value(), large.size());
        if (thread == round) trim_memory();
      }
    });
  }
}

/// Sixteen calls on arrays of a new shape. Each array lives until a later round takes its place.
class MixedWork {
 public:
  static constexpr int calls_in_round = 16;

  void round() {
    const int64_t m = size(), n = size();
    Matrix<float>& a = kept_[random_() % kept_.size()];
    a = Matrix<float>::full(m, n, 1);
    auto x = Vector<float>::zeros(n);
    x += 2;
    const auto y = matmul(a, x);
    Matrix<float> b = a.t() * y;
    b = softmax(b, Per::row);
    const auto c = matmul(a, b);
    a.resize(m + 1, n);
    a(m, 0) = 1;
    auto p = SymmetricPacked<float>::zeros(n);
    spr(1, x, p);
    const auto items = Batch<float>::identity(m, 3);
    const auto squares = matmul(items, items);
    const auto z = matmul(mesh_, Matrix<float>::full(mesh_.cols(), 4 * (1 + n % 3), 1));
    if (++rounds_ % 64 == 0) rarer_calls(c, n);
  }

 private:
  int64_t size() { return 2 + static_cast<int64_t>(random_() % 39); }

  /// Those that wait, throw, or make streams, graphs and patterns.
  static void rarer_calls(const Matrix<float>& c, int64_t n) {
    const StreamScope scope(Stream::create());
    EXPECT_NEAR(sum(c).value(), n * c.rows(), 1e-3 * n * c.rows());
    EXPECT_THROW(cholesky(Matrix<float>::zeros(3, 3)), NumericalError);
    const auto s = poisson<float>(2 + n % 3);
    auto x = Vector<float>::zeros(s.rows());
    EXPECT_TRUE(cg(s, Vector<float>::full(s.rows(), 1), x).converged);
    Graph::record([&] { x /= norm(x); }).replay();
  }

  std::minstd_rand random_{1};
  std::array<Matrix<float>, 64> kept_;
  CsrMatrix<float> mesh_ = poisson<float>(3);
  int64_t rounds_ = 0;
};

std::size_t heap_in_use() {
  const auto heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

TEST(Load, AMillionCallsOnChangingShapesKeepMemoryFlat) {
  if (on_emulator()) GTEST_SKIP() << "too slow to emulate";
  const std::size_t used = memory_usage().used;
  {
    MixedWork work;
    const auto call = [&](int times) {
      for (int made = 0; made < times; made += MixedWork::calls_in_round) work.round();
      synchronize();
    };
    call(200'000);  // which loads every kernel that these shapes take
    const std::size_t heap = heap_in_use(), reserved = memory_usage().reserved;
    call(800'000);
    // One smallest block lost in each round would be 1.6 MB.
    EXPECT_LE(heap_in_use(), heap + (512 << 10));
    EXPECT_LE(memory_usage().reserved, reserved);
  }
  EXPECT_EQ(memory_usage().used, used);
}

}  // namespace
}  // namespace gable::test
