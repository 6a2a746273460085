#include <gable/interop/dlpack.hpp>

#include "support/support.hpp"

namespace gable::test {
namespace {

TEST(Dlpack, DescribesAViewAsTheStandardSays) {
  auto a = Matrix<double>::zeros(3, 5);
  DLManagedTensor* managed = to_dlpack(a.block(1, 1, 2, 4).t());
  const DLTensor& t = managed->dl_tensor;
  EXPECT_EQ(static_cast<char*>(t.data) + t.byte_offset, static_cast<void*>(a.data() + 6));
  EXPECT_EQ(t.device.device_type == kDLCPU, !on_gpu());
  EXPECT_EQ((std::vector<int64_t>{t.ndim, t.shape[0], t.shape[1], t.strides[0], t.strides[1]}),
            (std::vector<int64_t>{2, 4, 2, 1, 5}));
  EXPECT_EQ((std::vector<int>{t.dtype.code, t.dtype.bits, t.dtype.lanes}), (std::vector<int>{kDLFloat, 64, 1}));
  managed->deleter(managed);
}

TEST(Dlpack, TellsTheTypesOf16BitsApart) {
  DLManagedTensor* managed = to_dlpack(Vector<half>::full(3, 1.5));
  const ImportedTensor<VectorView<half>> tensor(managed);
  EXPECT_EQ(tensor.view()(2).value(), 1.5);
  EXPECT_EQ((std::vector<int>{managed->dl_tensor.dtype.code, managed->dl_tensor.dtype.bits}),
            (std::vector<int>{kDLFloat, 16}));
  EXPECT_ERROR(ArgumentError, from_dlpack<VectorView<bfloat16>>(managed->dl_tensor), "code 2", "code 4");
}

TEST(Dlpack, AMovedOwnerLivesUntilTheDeleterRuns) {
  const std::size_t before = memory_usage().used;
  {
    const ImportedTensor<BatchView<int>> tensor(to_dlpack(Batch<int>::full(2, 1, 2, 7)));
    EXPECT_GT(memory_usage().used, before);
    EXPECT_EQ(tensor.view().device(), default_device());
    EXPECT_EQ(tensor.view().to_vector(), std::vector<int>(4, 7));
  }
  EXPECT_EQ(memory_usage().used, before);
}

TEST(Dlpack, AnExpressionKeepsAnImportedTensorWhichKeepsItsOwnersStorage) {
  const std::size_t before = memory_usage().used;
  {
    const auto doubled = [] {
      auto x = Vector<int>::full(2, 7);
      const ImportedTensor<VectorView<int>> tensor(to_dlpack(x));
      return 2 * tensor.view();
    }();
    const auto other = Vector<int>::zeros(2);
    EXPECT_EQ(doubled.to_vector(), std::vector<int>(2, 14));
  }
  EXPECT_EQ(memory_usage().used, before);
}

TEST(Dlpack, ReadsOffsetsAndAbsentStridesAndRefusesMismatches) {
  std::uint8_t bytes[] = {0, 1, 2, 3, 4, 5, 6};
  int64_t shape[] = {2, 3};
  DLTensor t{bytes, {kDLCPU, 0}, 2, {kDLUInt, 8, 1}, shape, nullptr, 1};
  using Bytes = MatrixView<const std::uint8_t>;
  EXPECT_EQ(from_dlpack<Bytes>(t).col(1).to_vector(), (std::vector<std::uint8_t>{2, 5}));
  EXPECT_ERROR(ShapeError, from_dlpack<VectorView<std::uint8_t>>(t), "2 dimensions");
  EXPECT_ERROR(ArgumentError, from_dlpack<MatrixView<float>>(t), "bits 8", "bits 32");
  t.device.device_type = kDLVulkan;
  EXPECT_ERROR(DeviceError, from_dlpack<Bytes>(t), "device type 7");
}

}  // namespace
}  // namespace gable::test
