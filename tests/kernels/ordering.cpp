// What waits for what. A kernel holds up a stream, so that a missing or a needless wait shows every time.

#include <cuda_runtime_api.h>

#include <cmath>
#include <latch>
#include <thread>

#include "kernels/launches.hpp"
#include "kernels/on_card.hpp"

namespace gable::test {
namespace {

class Gate {
 public:
  Gate() { cudaHostAlloc(&flag_, sizeof(int), cudaHostAllocDefault); }
  Gate(const Gate&) = delete;
  ~Gate() {
    cudaDeviceSynchronize();
    cudaFreeHost(flag_);
  }

  /// Holds up the current stream.
  void close(int patience_ms) {
    *flag() = 0;
    hold(flag(), patience_ms);
  }
  /// Whether the stream was still held.
  bool open() {
    const bool held = *flag() == 0;
    *flag() = 1;
    return held;
  }

 private:
  volatile int* flag() const { return static_cast<int*>(flag_); }
  void* flag_ = nullptr;
};

/// Runs `body` once to load its kernels and fill the pool, which may wait, and once in earnest.
void rehearse_then_run(const std::function<void(Gate&, int patience_ms)>& body, int patience_ms) {
  Gate gate;
  for (const int patience : {0, patience_ms}) {
    body(gate, patience);
    cudaDeviceSynchronize();
  }
}

TEST_F(OnCard, WritesUpdatesAndPinnedTransfersNeverWait) {
  const auto body = [](Gate& gate, int patience) {
    auto pinned = Vector<float>::full(1 << 18, 1, {.memory = Memory::pinned});
    auto v = Vector<float>::zeros(pinned.size());
    auto voxels = Vector<Voxel>::zeros(2);
    gate.close(patience);
    v.copy_from(pinned);
    v[0] = v[1] = 5;
    v[2] += v[0];
    v[3] *= sum(v.segment(0, 3));
    swap(v[0], v[4]);
    voxels[0] = voxels[1] = {1, 2, 3};
    pinned.copy_from(v);
    EXPECT_TRUE(gate.open() || patience == 0);
    const auto result = pinned.span(host).first(5);
    EXPECT_EQ(std::vector(result.begin(), result.end()), (std::vector<float>{1, 5, 6, 16, 5}));
    EXPECT_EQ(voxels[0].value().z, 3);
  };
  rehearse_then_run(body, 3000);
}

TEST_F(OnCard, OperationsAwaitAKernelThatLetsThemStartEarly) {
  constexpr int64_t n = 64;
  auto v = Vector<float>::zeros(n * n);
  const auto a = v.reshaped(n, n);
  const auto first = Vector<int>::from({0});
  const std::function<float()> reads_of_an_element[] = {
      [&] { return max(v).value(); }, [&] { return Vector<float>(v + 0)[n].value(); },
      [&] { return v[1] *= 1, v[1].value(); }, [&] { return std::sqrt(matmul(a.t(), a).to_vector()[0] / n); },
      [&] { return gather_rows(a, first).to_vector()[0]; }};
  float x = 0;
  for (const auto& read : reads_of_an_element) {
    for (int round = 0; round < 3; ++round) {  // the first loads kernels, which takes longer than the fill
      fill_after_letting_others_start(v.span(gpu), ++x);
      EXPECT_EQ(read(), x);
    }
  }
}

TEST_F(OnCard, AScalarIsNeverWhatItsMemoryHeldBefore) {
  const auto body = [](Gate& gate, int patience) {
    auto v = Vector<float>::full(10, 1);
    for (const bool reads_the_first : {true, false}) {
      v = 1;
      if (const Scalar<float> earlier = sum(v); reads_the_first) {
        EXPECT_EQ(earlier.value(), 10);
      }
      gate.close(patience);
      v = 2;
      EXPECT_EQ(sum(v).value(), 20);
    }
  };
  rehearse_then_run(body, 5);
}

TEST_F(OnCard, AScopeOrdersBothStreamsOnEntryAndExit) {
  const auto body = [](Gate& gate, int patience) {
    auto v = Vector<float>::zeros(1);
    cudaStream_t mine = nullptr;
    cudaStreamCreateWithFlags(&mine, cudaStreamNonBlocking);
    Gate second;
    gate.close(patience);
    v[0] += 1;
    {
      const StreamScope scope(Stream::wrap(mine));
      v[0] *= 10;
      second.close(patience);
      v[0] += 2;
    }
    v[0] *= 10;
    EXPECT_EQ(v[0].value(), 120);
    cudaStreamDestroy(mine);
  };
  rehearse_then_run(body, 50);
}

TEST_F(OnCard, AFreedBlockIsNotReusedBeforeItsWorkIsDone) {
  constexpr int64_t size = 3 << 20;
  for (const bool per_thread : {false, true}) {
    const auto body = [&](Gate& gate, int patience) {
      trim_memory();
      std::latch freed(1), finished(1);
      const float* address = nullptr;
      const StreamScope scope(Stream::create());
      const std::jthread slow([&] {
        const StreamScope own(per_thread ? Stream::per_thread() : Stream::create());
        {
          auto v = Vector<float>::uninitialized(size);
          address = v.data();
          gate.close(patience);
          v = 1;
        }
        freed.count_down();
        finished.wait();
      });
      freed.wait();
      const auto zeros = Vector<float>::zeros(size);
      EXPECT_EQ(zeros.data(), address);
      cudaDeviceSynchronize();
      EXPECT_EQ(max(zeros).value(), 0);
      finished.count_down();
    };
    rehearse_then_run(body, 50);
  }
}

TEST_F(OnCard, PinnedMemoryIsNotHandedToTheHostWhileACopyReadsIt) {
  const auto body = [](Gate& gate, int patience) {
    auto v = Vector<float>::zeros(100);
    {
      const auto ones = Vector<float>::full(100, 1, {.memory = Memory::pinned});
      synchronize();
      gate.close(patience);
      v.copy_from(ones);
    }
    auto next = Vector<float>::uninitialized(100, {.memory = Memory::pinned});
    std::fill_n(next.data(), 100, 2.0F);
    EXPECT_EQ(v.to_vector(), std::vector<float>(100, 1));
  };
  rehearse_then_run(body, 50);
}

}  // namespace
}  // namespace gable::test
