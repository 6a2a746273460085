#include <gable/interop/mdspan.hpp>

#include "support/support.hpp"

namespace gable::test {
namespace {

TEST(Mdspan, ShowsABlockInPlace) {
  auto a = Matrix<float>::from_rows({{1, 2, 3}, {4, 5, 6}}, Device::cpu());
  const auto m = to_mdspan(a.block(0, 1, 2, 2).t(), host);
  EXPECT_EQ(m.extent(0), 2);
  EXPECT_EQ(m(0, 1), 5);
  m(1, 0) = 9;
  EXPECT_TRUE(equals(a, Reference::from_rows({{1, 2, 9}, {4, 5, 6}})));
  static_assert(std::is_same_v<decltype(to_mdspan(std::as_const(a), host)), Mdspan<const float, 2>>);
}

TEST(Mdspan, BecomesAViewInItsOwnLayout) {
  double numbers[] = {1, 2, 3, 4, 5, 6};
  const detail::md::mdspan<double, detail::md::extents<int, 2, 3>, detail::md::layout_left> m(numbers);
  EXPECT_TRUE(equals(from_mdspan(m, Device::cpu()), Reference::from_rows({{1, 3, 5}, {2, 4, 6}})));
}

TEST(Mdspan, CarriesABatchThereAndBack) {
  const SampleBatch<float> a(2, 3, 4, Arrangement::strided);
  const auto back = from_mdspan(on_gpu() ? to_mdspan(a, gpu) : to_mdspan(a, host), a.device());
  EXPECT_EQ(back.data(), a.data());
  EXPECT_TRUE(equals(back, a.initial()));
}

TEST(Mdspan, RefusesNegativeStridesAndTheWrongSpace) {
  const auto v = Vector<float>::zeros(3, Device::cpu());
  EXPECT_ERROR(ArgumentError, to_mdspan(v.reversed(), host), "to_mdspan", "-1");
  EXPECT_ERROR(DeviceError, to_mdspan(v, gpu), "cpu");
}

}  // namespace
}  // namespace gable::test
