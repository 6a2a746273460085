#include <gable/interop/dlpack.hpp>
#include <gable/interop/eigen.hpp>

#include "common.hpp"

namespace user {

TEST(Api, Dlpack) {
  DLManagedTensor* const tensor = gb::to_dlpack(counting());
  EXPECT_HOLDS(gb::from_dlpack<gb::MatrixView<const double>>(tensor->dl_tensor), 1, 2, 3, 4);
  gb::ImportedTensor<gb::MatrixView<double>> imported(tensor);
  const auto moved = std::move(imported);
  EXPECT_HOLDS(moved.view(), 1, 2, 3, 4);
  EXPECT(imported.view().empty());  // NOLINT(bugprone-use-after-move)
}

TEST(Api, Eigen) {
  auto a = counting().to(cpu);
  const gb::EigenMatrixMap<double> matrix = gb::to_eigen(a);
  const gb::EigenVectorMap<double> column = gb::to_eigen(a.col(1));
  EXPECT(matrix(1, 0) == 3 && column(1) == 4);
  EXPECT_HOLDS(gb::from_eigen(column), 2, 4);
}

}  // namespace user
