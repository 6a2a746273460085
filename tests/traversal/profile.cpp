#include <gmock/gmock-matchers.h>

#include "support/support.hpp"

namespace gable::test {
namespace {

void add_twice_and_sum() {
  auto a = Matrix<float>::zeros(300, 200);
  for (int i = 0; i < 2; ++i) a += max(a) + 1;
  ASSERT_EQ(sum(a).value(), 3 * 300 * 200);
}

TEST(Profile, GivesEachOperationsCallsAndBandwidthAtExit) {
  const auto [status, output] = run_in_child(add_twice_and_sum, {"GABLE_PROFILE=1"});
  EXPECT_EQ(status, 0);
  const std::string device = default_device().name();
  const std::string figures = " +[0-9.]+ +[0-9.]+ +[0-9.]+\n";
  EXPECT_THAT(output, testing::ContainsRegex("\nassign +" + device + " +2" + figures));
  EXPECT_THAT(output, testing::ContainsRegex("\nsum +" + device + " +1" + figures));
  EXPECT_TRUE(mentions(output, {"GB/s", "compilations: ", on_gpu() ? "host waits: 1\n" : "host waits: 0\n"}));
}

TEST(Profile, PrintsNothingUnasked) { EXPECT_EQ(run_in_child(add_twice_and_sum).output, ""); }

}  // namespace
}  // namespace gable::test
