#include <numeric>

#include "harness/case.hpp"
#include "harness/data.hpp"
#include "harness/vendor.hpp"

namespace gable::bench {
namespace {

/// A matrix, and distinct elements scattered over it.
struct Scattered {
  static constexpr std::int64_t side = 1024;
  static constexpr int count = 1000;

  static std::int64_t row(int k) { return k * 389 % side; }
  static std::int64_t col(int k) { return k * k % side; }
  float* address(int k) { return a.data() + row(k) * side + col(k); }

  /// How far the matrix is from `rest` everywhere, plus k at element k.
  double error(float rest) const {
    std::vector<float> left = a.to_vector();
    for (int k = 0; k < count; ++k) left[row(k) * side + col(k)] -= static_cast<float>(k);
    return std::accumulate(left.begin(), left.end(), 0.0,
                           [&](double sum, float x) { return sum + std::abs(x - rest); });
  }

  Matrix<float> a = Matrix<float>::zeros(side, side);
};

void copy_one_and_wait(float* to, const float* from, cudaMemcpyKind direction) {
  check(cudaMemcpyAsync(to, from, sizeof(float), direction, cudaStreamPerThread));
  check(cudaStreamSynchronize(cudaStreamPerThread));
}

const Register element_write_case("gpu/element/write", [](Case& c) {
  Scattered s;
  const Job baseline = [&] {
    for (int k = 0; k < s.count; ++k) {
      const auto x = static_cast<float>(k);
      copy_one_and_wait(s.address(k), &x, cudaMemcpyHostToDevice);
    }
  };
  const Job writes = [&] {
    for (int k = 0; k < s.count; ++k) s.a(s.row(k), s.col(k)) = static_cast<float>(k);
  };
  c.measure({.gable = writes,
             .baselines = {{"copy, wait", baseline}},
             .clock = Clock::host,
             .operations = s.count,
             .prepare = [&] { s.a = 0; },
             .error = [&] { return s.error(0); }});
});

const Register element_add_case("gpu/element/add", [](Case& c) {
  Scattered s;
  const Job baseline = [&] {
    for (int k = 0; k < s.count; ++k) {
      float x = 0;
      copy_one_and_wait(&x, s.address(k), cudaMemcpyDeviceToHost);
      x += static_cast<float>(k);
      copy_one_and_wait(s.address(k), &x, cudaMemcpyHostToDevice);
    }
  };
  const Job updates = [&] {
    for (int k = 0; k < s.count; ++k) s.a(s.row(k), s.col(k)) += static_cast<float>(k);
  };
  c.measure({.gable = updates,
             .baselines = {{"two copies, two waits", baseline}},
             .clock = Clock::host,
             .operations = s.count,
             .prepare = [&] { s.a = 3; },
             .error = [&] { return s.error(3); }});
});

const Register element_read_case("gpu/element/read", [](Case& c) {
  constexpr int reads = 100;
  auto x = random_vector<float>(reads, c.device());
  std::vector<float> seen(reads);
  const Job baseline = [&] {
    for (int k = 0; k < reads; ++k) copy_one_and_wait(&seen[k], x.data() + k, cudaMemcpyDeviceToHost);
  };
  const Job gable = [&] {
    for (int k = 0; k < reads; ++k) seen[k] = x[k];
  };
  c.measure({.gable = gable,
             .baselines = {{"copy, wait", baseline}},
             .clock = Clock::host,
             .operations = reads,
             .prepare = [&] { seen.assign(reads, 1); },
             .error = [&] { return seen != x.to_vector(); }});
});

void allocation_case(Case& c) {
  constexpr std::int64_t bytes = 4 << 20;
  constexpr int rounds = 1000;
  // The vendor's pool is at its best when it keeps what is freed.
  cudaMemPool_t pool = nullptr;
  std::uint64_t keep_all = UINT64_MAX;
  check(cudaDeviceGetDefaultMemPool(&pool, c.device().index()));
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_all));
  cudaStream_t stream = current_stream().native();
  const Job baseline = [&] {
    for (int k = 0; k < rounds; ++k) {
      void* data = nullptr;
      check(cudaMallocAsync(&data, bytes, stream));
      check(cudaFreeAsync(data, stream));
    }
  };
  const Job gable = [&] {
    for (int k = 0; k < rounds; ++k) Vector<std::byte>::uninitialized(bytes);
  };
  std::size_t used = 0;
  c.measure({.gable = gable,
             .baselines = {{"cudaMallocAsync", baseline}},
             .clock = Clock::host,
             .operations = rounds,
             .prepare = [&] { used = memory_usage().used; },
             .error = [&] { return memory_usage().used != used || memory_usage().reserved < used + bytes; }});
}

const Register allocate_case("gpu/memory/allocate", allocation_case);
const Register allocate_in_scope_case("near/gpu/memory/allocate/scope", [](Case& c) {
  const StreamScope scope(Stream::create());
  allocation_case(c);
});

}  // namespace
}  // namespace gable::bench
