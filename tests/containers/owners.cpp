#include <sstream>

#include "support/support.hpp"

namespace gable::test {
namespace {

/// Three bytes, and no default constructor.
struct Pixel {
  constexpr Pixel(char r, char g, char b) : r(r), g(g), b(b) {}
  friend bool operator==(Pixel, Pixel) = default;
  char r, g, b;
};

std::string printed(const detail::Array& a, int precision = 6) {
  std::ostringstream out;
  out.precision(precision);
  out << a;
  return out.str();
}

TEST(Owner, FactoriesGiveWhatTheyName) {
  EXPECT_TRUE(equals(Matrix<double>::zeros(2, 3), Reference(2, 3)));
  EXPECT_EQ(Vector<int>::full(3, -7).to_vector(), std::vector(3, -7));
  EXPECT_EQ(Batch<float>::identity(2, 2).to_vector(), (std::vector<float>{1, 0, 0, 1, 1, 0, 0, 1}));
  EXPECT_EQ(Vector<bool>::from({true, false}).to_vector(), (std::vector{true, false}));
  EXPECT_TRUE(equals(Matrix<float>::from(2, 1, std::array{1.0F, 2.0F}), Reference::from_rows({{1}, {2}})));
  EXPECT_EQ(Matrix<float>::identity(1).device(), default_device());
}

TEST(Owner, AnyDimensionMayBeZero) {
  auto a = Matrix<float>::full(0, 5, 1);
  EXPECT_EQ(a.cols(), 5);
  EXPECT_EQ(a.t().clone().rows(), 5);
  EXPECT_TRUE(a.col(4).to(Device::cpu()).to_vector().empty());
  EXPECT_EQ(Batch<float>::identity(0, 3).size(), 0);
  a.resize(1, 5);
  EXPECT_TRUE(equals(a, Reference(1, 5)));
}

TEST(Owner, RefusesImpossibleShapes) {
  EXPECT_ERROR(ArgumentError, Matrix<float>::zeros(-1, 2), "-1");
  EXPECT_ERROR(ShapeError, Matrix<float>::from_rows({{1, 2}, {3}}), "from_rows");
  EXPECT_ERROR(ShapeError, Matrix<float>::from(2, 2, {1, 2, 3}), "2x2", "3");
  EXPECT_ERROR(ArgumentError, Matrix<float>::zeros(2, 5, {.stride = 4}), "stride");
  EXPECT_ERROR(Error, Matrix<float>::uninitialized(int64_t{1} << 40, int64_t{1} << 40), "1099511627776");
  EXPECT_ERROR(MemoryError, Matrix<float>::uninitialized(1 << 24, 1 << 24), default_device().name());
}

TEST(Owner, TryingReportsNoRoomButStillRefusesBadArguments) {
  EXPECT_FALSE(Matrix<float>::try_uninitialized(1 << 24, 1 << 24));
  EXPECT_FALSE(Vector<char>::try_uninitialized(default_device().total_memory() + 1, {.memory = Memory::managed}));
  EXPECT_EQ(Batch<float>::try_uninitialized(1, 2, 3).value().size(), 6);
  EXPECT_ERROR(ArgumentError, Vector<float>::try_uninitialized(-1), "-1");
}

TEST(Owner, TakesALayoutAndAStride) {
  auto a = Matrix<float>::from_rows({{1, 2, 3}, {4, 5, 6}}, {.layout = Layout::col_major, .stride = 5});
  EXPECT_EQ(a.row_stride(), 1);
  EXPECT_EQ(a.col_stride(), 5);
  EXPECT_EQ(VectorView<float>::wrap(a.data() + 1, 3, 5).to_vector(), (std::vector<float>{4, 5, 6}));
  EXPECT_EQ(a.clone().col_stride(), 2);
  EXPECT_EQ(zeros_like(a).row_stride(), 1);
  EXPECT_EQ(Vector<float>::zeros(4, {.stride = 3}).stride(), 3);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(a.data()) % 256, 0);
}

TEST(Owner, HoldsAnyTriviallyCopyableType) {
  constexpr Pixel grey(9, 9, 9), red(99, 0, 1);
  auto image = Matrix<Pixel>::full(2, 3, grey, {.stride = 4});
  image.col(2) = red;
  image(1, 0) = image(0, 2);
  const Matrix<Pixel> turned = image.t();
  EXPECT_EQ(turned.to_vector(), (std::vector{grey, red, grey, grey, red, red}));
}

TEST(Owner, ResizeKeepsTheCommonCornerOrNot) {
  auto a = Matrix<float>::from_rows({{1, 2, 3}, {4, 5, 6}}, {.layout = Layout::col_major});
  a.resize(3, 2);
  EXPECT_TRUE(equals(a, Reference::from_rows({{1, 2}, {4, 5}, {0, 0}})));
  EXPECT_EQ(a.row_stride(), 1);
  EXPECT_ERROR(MemoryError, a.resize(1 << 24, 1 << 24));
  EXPECT_EQ(a(1, 1).value(), 5);
  a.resize(2, 2, Resize::zeros);
  EXPECT_TRUE(equals(a, Reference(2, 2)));
  Vector<int> fresh;
  fresh.resize(2);
  EXPECT_EQ(fresh.device(), default_device());
  EXPECT_EQ(fresh.to_vector(), std::vector(2, 0));
}

TEST(Owner, ResizeRemembersTheLayoutThroughThinShapes) {
  auto a = Matrix<float>::zeros(1, 1, {.layout = Layout::col_major});
  a.resize(0, 0);
  a.resize(3, 4);
  EXPECT_EQ(a.col_stride(), 3);
}

TEST(Owner, SwapAndMoveExchangeStorage) {
  auto a = Vector<float>::from({1, 2}), b = Vector<float>::from({3}, Device::cpu());
  const auto first = a.view();
  swap(a, b);
  EXPECT_EQ(a.device(), Device::cpu());
  EXPECT_EQ(b.data(), first.data());
  std::swap(b, b);
  EXPECT_EQ(b.to_vector(), (std::vector<float>{1, 2}));
}

TEST(Owner, ManagedAndPinnedMemoryServeBothSides) {
  for (const Memory memory : {Memory::managed, Memory::pinned}) {
    auto v = Vector<float>::full(1000, 1, {.memory = memory});
    v.span(host)[7] = 5;
    v.prefetch(default_device());
    v *= 2;
    v.segment(0, 10).reversed().prefetch(Device::cpu());
    EXPECT_EQ(v.span(host)[7] + v.span(host).back(), 12);
    if (!on_gpu()) continue;
    EXPECT_EQ(v.span(gpu).data(), v.data());
    EXPECT_EQ(v.clone().memory(), memory);
  }
}

TEST(Owner, GivesNoSpanOfTheWrongSpace) {
  const auto a = Matrix<float>::zeros(2, 2);
  EXPECT_ERROR(DeviceError, on_gpu() ? a.span(host).data() : a.span(gpu).data(), "span", a.device().name());
}

TEST(Printing, ShowsRowsAtTheStreamsPrecisionAndOnlyTheCornersOfALargeArray) {
  EXPECT_EQ(printed(Vector<double>::from({1, 2.71828}), 3), "[   1 2.72]");
  EXPECT_EQ(printed(Matrix<int>::from_rows({{1, 2}, {3, 4}})), "[[1 2]\n [3 4]]");
  auto large = Matrix<float>::zeros(500, 500);
  large(250, 250) = 7;
  large(499, 499) = 8;
  EXPECT_TRUE(mentions(printed(large), {"...", "8]]"}));
  EXPECT_FALSE(mentions(printed(large), {"7"}));
}

}  // namespace
}  // namespace gable::test
