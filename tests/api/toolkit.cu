#include <gable/interop/mdspan.hpp>
#include <gable/interop/thrust.hpp>

#include "common.hpp"

namespace user {

TEST(Api, Mdspan) {
  auto a = counting().to(cpu);
  const gb::Mdspan<double, 2> span = gb::to_mdspan(a.t(), gb::host);
  EXPECT(span.stride(1) == 2);
  EXPECT_HOLDS(gb::from_mdspan(span, cpu), 1, 3, 2, 4);
}

using ThrustVector = thrust::device_vector<double>;
static_assert(same<decltype(gb::from_thrust(std::declval<ThrustVector&>())), gb::VectorView<double>>);
static_assert(same<decltype(gb::from_thrust(std::declval<const ThrustVector&>())), gb::VectorView<const double>>);

TEST(Api, Thrust) {
  auto a = counting();
  if (a.device().is_cpu()) {
    EXPECT_THROW(gb::to_thrust(a), gb::DeviceError);
    return;
  }
  const gb::ThrustRange<double> range = gb::to_thrust(a);
  EXPECT(range.begin() == range.first && range.end() == range.last);
  EXPECT_HOLDS(gb::from_thrust(range.begin(), 4, a.device()), 1, 2, 3, 4);
}

}  // namespace user
