// The reductions of cards that are slow with doubles, on whichever GPU there is.
#include "expr/shapes.hpp"
#include "support/sparse.hpp"

namespace gable::test {
namespace {

class FloatSums : public testing::Test {
 protected:
  void SetUp() override {
    if (!on_gpu()) GTEST_SKIP() << "the CPU adds in double";
  }

  /// They are float's nearest to what doubles give, or its neighbour.
  static void expect_accuracy_of_doubles(const Matrix<float>& a) {
    const Matrix<double> wide = cast<double>(a.to(Device::cpu()));
    for (const Per per : {Per::row, Per::col}) {
      const auto expect = [](const Vector<float>& actual, const Vector<double>& expected) {
        const std::vector<float> values = actual.to_vector();
        for (int64_t i = 0; i < expected.size(); ++i) {
          const auto rounded = static_cast<float>(expected.data()[i]);
          ASSERT_TRUE(values[i] == rounded || std::nextafter(values[i], rounded) == rounded)
              << values[i] << " for " << rounded;
        }
      };
      expect(sum(a, per), sum(wide, per));
      expect(mean(a, per), mean(wide, per));
      expect(norm(a, per), norm(wide, per));
      expect(variance(a, per), variance(wide, per));
      expect(logsumexp(a, per), logsumexp(wide, per));
    }
  }

 private:
  Tuning in_floats_{"fused.float_sums", 1};
};

TEST_F(FloatSums, AreAsAccurateAsThoseInDouble) {
  const Matrix<float> noise = Generator(1).normal<float>(12, on_emulator() ? 3000 : 300000);
  expect_accuracy_of_doubles(noise + 5);
  expect_accuracy_of_doubles(noise + 1e4F);
  expect_accuracy_of_doubles((noise + 9) * 1e-30F);
  expect_accuracy_of_doubles((noise + 9) * 1e17F);
}

TEST_F(FloatSums, KeepWhatCancelsAndWhatOverflows) {
  EXPECT_EQ(sum(Vector<float>::from({1e8F, 1, -1e8F, 0.5F})).value(), 1.5F);
  EXPECT_EQ(mean(Vector<float>::full(64, 3e38F)).value(), 3e38F);
  EXPECT_EQ(norm(Vector<float>::from({1e20F, 1, 1, 0})).value(), 1e20F);
  EXPECT_EQ(sum(Vector<float>::from({1, HUGE_VALF, 2, 3})).value(), HUGE_VALF);
  EXPECT_TRUE(std::isnan(variance(Vector<float>::from({NAN, 1, 2, 3})).value()));
}

}  // namespace
}  // namespace gable::test
