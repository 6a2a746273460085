#include <gable/interop/eigen.hpp>

#include "support/support.hpp"

namespace gable::test {
namespace {

template <class X>
concept GoesToEigen = requires { to_eigen(std::declval<X>()); };
template <class X>
concept ComesFromEigen = requires { from_eigen(std::declval<X>()); };

static_assert(GoesToEigen<Matrix<float>&> && GoesToEigen<MatrixView<float>> && !GoesToEigen<Matrix<float>>);
static_assert(ComesFromEigen<Eigen::MatrixXf&> && !ComesFromEigen<Eigen::MatrixXf>);

TEST(Eigen, MapsEveryArrangementInPlace) {
  if (on_gpu()) {
    const auto a = Matrix<float>::zeros(2, 2);
    EXPECT_ERROR(DeviceError, to_eigen(a), a.device().name());
    return;
  }
  for (const Arrangement how : arrangements) {
    SCOPED_TRACE(how);
    const SampleMatrix<float> a(Reference::from_rows({{1, 2, 3}, {4, 5, 6}}), how);
    EXPECT_EQ(to_eigen(a)(1, 0), 4);
    EXPECT_EQ(to_eigen(a.col(2)).sum(), 9);
    to_eigen(a).row(0) *= 2;
    EXPECT_TRUE(equals(a, Reference::from_rows({{2, 4, 6}, {4, 5, 6}})));
  }
}

TEST(Eigen, MatricesBlocksAndRowsBecomeViews) {
  Eigen::MatrixXf m{{1, 2, 3}, {4, 5, 6}};
  EXPECT_TRUE(equals(from_eigen(std::as_const(m)), Reference::from_rows({{1, 2, 3}, {4, 5, 6}})));
  EXPECT_TRUE(equals(from_eigen(m.transpose()), Reference::from_rows({{1, 4}, {2, 5}, {3, 6}})));
  EXPECT_EQ(from_eigen(m.row(1)).to_vector(), (std::vector<float>{4, 5, 6}));
  from_eigen(m.block(0, 1, 2, 2)) = 0;
  EXPECT_EQ(m.sum(), 5);
  static_assert(std::is_same_v<decltype(from_eigen(std::as_const(m))), MatrixView<const float>>);
}

}  // namespace
}  // namespace gable::test
