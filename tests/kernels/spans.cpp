#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include <algorithm>
#include <numeric>

#include "kernels/launches.hpp"
#include "kernels/on_card.hpp"

namespace gable::test {
namespace {

using Ints = std::vector<int>;

TEST_F(OnCard, AKernelWalksASpanInEveryWay) {
  for (const Arrangement how : arrangements) {
    SCOPED_TRACE(how);
    const SampleMatrix<int> m(Reference::from_rows({{0, 1, 2, 3}, {4, 5, 6, 7}, {8, 9, 10, 11}}), how);
    const SampleVector<int> seen(12, how);
    tour(m.span(gpu), seen.span(gpu));
    EXPECT_EQ(seen.to_vector(), (Ints{5, 6, 9, 10, 11, 7, 3, 10, 4, 7, 11, 9}));
  }
}

TEST_F(OnCard, AKernelLoadsStructsReadOnly) {
  const auto voxels = Vector<Voxel>::from({{9, 9, 9}, {1, 2, 3}, {4, 5, -6}});
  auto weights = Vector<int>::zeros(2);
  weigh(voxels.segment(1, 2).span(gpu).read_only().with_index<std::int32_t>(), weights.span(gpu));
  EXPECT_EQ(weights.to_vector(), (Ints{321, -546}));
}

TEST_F(OnCard, ThrustAndCubWorkOnSpansAndSkipThePadding) {
  const SampleMatrix<int> m(301, 77, Arrangement::padded, {.low = -1000, .high = 1000});
  Ints expected = m.to_vector();
  EXPECT_EQ(cub_sum(m.span(gpu)), std::reduce(expected.begin(), expected.end()));
  thrust_sort(m.span(gpu));
  std::ranges::sort(expected);
  EXPECT_EQ(m.to_vector(), expected);
}

TEST_F(OnCard, ThrustsVectorsAndGablesShareMemory) {
  const SampleVector<int> in(100, Arrangement::strided, {.high = 1000}), out(100);
  through_device_vector(in, out);
  EXPECT_TRUE(equals(out, in.initial()));
  EXPECT_ERROR(ArgumentError, through_device_vector(out, in), "to_thrust", "contiguous");
}

TEST_F(OnCard, AnOwnerGoesStraightIntoAVendorCall) {
  const auto a = Matrix<float>::from_rows({{1, 2}, {3, 4}, {5, 6}}, {.layout = Layout::col_major, .stride = 8});
  const auto x = Vector<float>::from({1, 10}, {.stride = 2});
  auto y = Vector<float>::uninitialized(3);
  const float one = 1, zero = 0;
  cublasHandle_t handle = nullptr;
  ASSERT_EQ(cublasCreate(&handle), CUBLAS_STATUS_SUCCESS);
  cublasSgemv_64(handle, CUBLAS_OP_N, a.rows(), a.cols(), &one, a.data(), a.col_stride(), x.data(), x.stride(), &zero,
                 y.data(), y.stride());
  EXPECT_EQ(y.to_vector(), (std::vector<float>{21, 43, 65}));
  cublasDestroy(handle);
}

TEST_F(OnCard, ManagedMemoryGoesWhereItIsPrefetched) {
  const auto v = Vector<float>::zeros(1 << 16, {.memory = Memory::managed});
  for (const Device target : {Device::cpu(), default_device()}) {
    v.reversed().prefetch(target);
    synchronize();
    int place = cudaInvalidDeviceId;
    cudaMemRangeGetAttribute(&place, sizeof place, cudaMemRangeAttributeLastPrefetchLocation, v.data(), 4 * v.size());
    EXPECT_EQ(place, target.is_cpu() ? cudaCpuDeviceId : target.index());
  }
}

TEST_F(OnCard, AGraphHoldsAUsersKernelAndTheVendorsProductOnTheirFirstUse) {
  EXPECT_TRUE(passes_in_child([] {
    constexpr int n = 256;
    auto a = Matrix<float>::full(n, n, 1), b = a.clone(), c = zeros_like(a);
    Scalar<float> corner;
    const Graph graph = Graph::record([&] {
      add_at(a.span(gpu), 0, 0, 2);
      gemm(1, a, b, 1, c);
      corner = max(c);
    });
    graph.replay();
    graph.replay();
    EXPECT_EQ(corner.value(), 2 * n + 6);
    EXPECT_EQ(c(1, 1).value(), 2 * n);
  }));
}

TEST_F(OnCard, CheckingModeReportsAKernelsStrayWrite) {
  const auto body = [] {
    auto a = Matrix<float>::zeros(3, 4, {.stride = 6});
    add_at(a.span(gpu), 3, 0, 1);
    EXPECT_ERROR(MemoryError, check_memory(), "3x4 array of float32", "after its end");
    add_at(a.span(gpu), 2, 4, 1);
    EXPECT_ERROR(MemoryError, check_memory(), "padding after row 2");
  };
  EXPECT_TRUE(passes_in_child(body, {"GABLE_CHECK=1"}));
}

// These stop a kernel on purpose, so they have a name by which a run under a sanitizer can leave them out.
using Faults = OnCard;

TEST_F(Faults, ACheckedSpanStopsTheKernelAndTheNextOperationIsNotBlamed) {
  const auto body = [] {
    auto v = Vector<char>::zeros(5);
    checked_write(v.span(gpu), 4);
    EXPECT_EQ(v[4].value(), 1);
    checked_write(v.span(gpu), 5);
    EXPECT_ERROR(DeviceError, v[0] = 1, "element write", "before it, outside Gable");
  };
  const Outcome outcome = run_in_child(body, {"GABLE_CHECK=1"});
  EXPECT_EQ(outcome.status, 0) << outcome.output;
  EXPECT_TRUE(mentions(outcome.output, {"index 5 is outside a span of 5"}));
}

TEST_F(Faults, AKernelThatKillsTheContextGivesClearErrorsAndACleanExit) {
  const auto body = [] {
    static auto a = Matrix<float>::zeros(3, 4);
    const StreamScope scope(Stream::create());
    const auto pinned = a.to({.memory = Memory::pinned});
    const auto graph = Graph::record([] { a += 1; });
    add_at(a.span(gpu), int64_t{1} << 40, 0, 1);
    EXPECT_ERROR(DeviceError, synchronize(), "cannot use the GPU again", "GABLE_CHECK=1");
    EXPECT_ERROR(DeviceError, sum(a).value(), "cannot use the GPU again");
    EXPECT_ERROR(DeviceError, Vector<float>::zeros(1 << 24), "cannot use the GPU again");
    EXPECT_ERROR(DeviceError, matmul(a, a.t()).to_vector());
    EXPECT_ERROR(DeviceError, (graph.replay(), synchronize()));
    trim_memory();
    EXPECT_EQ(sum(Vector<float>::full(3, 2, Device::cpu())).value(), 6);
  };
  EXPECT_TRUE(passes_in_child(body, {"GABLE_CHECK"}));
}

TEST_F(Faults, CheckingModeBlamesTheOperationThatFailed) {
  const auto body = [] {
    auto* nowhere = reinterpret_cast<float*>(4096);  // NOLINT(performance-no-int-to-ptr)
    EXPECT_ERROR(DeviceError, Element{nowhere} = 1, "element write", "its work on the device failed");
  };
  EXPECT_TRUE(passes_in_child(body, {"GABLE_CHECK=1"}));
}

}  // namespace
}  // namespace gable::test
