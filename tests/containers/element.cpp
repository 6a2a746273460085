#include <complex>
#include <sstream>
#include <thread>

#include "support/support.hpp"

namespace gable::test {
namespace {

struct Version {
  short first, second, third;
  friend auto operator<=>(const Version&, const Version&) = default;
};

template <class E>
concept Reads = requires { static_cast<float>(std::declval<E>()); };
template <class E>
concept Writes =
    requires { std::declval<E>() = 1; } || requires { std::declval<E>() += 1; } || requires { ++std::declval<E>(); };
template <class E>
concept TakesRemainder = requires { std::declval<E>() %= 2; };

static_assert(Reads<Element<float>> && Writes<Element<float>> && Reads<Element<const float>>);
static_assert(!Reads<Element<float>&> && !Writes<Element<float>&>, "a named proxy is not a saved value");
static_assert(!Writes<Element<const float>> && !std::is_assignable_v<Element<const float>, Element<const float>>);
static_assert(!std::is_assignable_v<Element<float>, Element<float>&>);
static_assert(TakesRemainder<Element<int>> && !TakesRemainder<Element<float>>);

TEST(Element, ReadsWritesAndChains) {
  auto a = Matrix<float>::zeros(2, 3);
  a(0, 1) = a(1, 2) = 5;
  (a(0, 0) = 1) += 2;
  a(1, 0) = std::as_const(a)(0, 0);
  a(1, 1) = a(1, 1);
  EXPECT_TRUE(equals(a, Reference::from_rows({{3, 5, 0}, {3, 0, 5}})));
  const float read = a(0, 1);
  EXPECT_EQ(read, 5);
  EXPECT_ERROR(IndexError, a(2, 0), "2x3");
  EXPECT_ERROR(IndexError, a(0, -1), "-1");
}

// A read watches for bytes to change, so some of these look as if they had not yet come.
TEST(Element, ReadsEveryValueOfEachByte) {
  std::vector<std::int32_t> values;
  for (std::uint32_t byte = 0; byte < 256; ++byte) {
    for (const std::uint32_t places : {0x01010101, 0x01, 0x01000000}) values.push_back(static_cast<int>(byte * places));
  }
  const auto v = Vector<std::int32_t>::from(values);
  for (int64_t i = 0; i < v.size(); ++i) ASSERT_EQ(v[i].value(), values[i]);
}

TEST(Element, IsMadeFromARawPointer) {
  auto v = Vector<double>::zeros(2);
  Element{v.data() + 1} = 4;
  Element(v.data(), v.device()) -= Element{v.data() + 1};
  EXPECT_EQ(v.to_vector(), (std::vector<double>{-4, 4}));
}

TEST(Element, ReachesAnyMemoryThroughAPointerAndFromANewThread) {
  for (const Memory memory : {Memory::device, Memory::managed, Memory::pinned}) {
    auto v = Vector<double>::zeros(2, {.memory = memory});
    std::jthread([&] { Element{v.data() + 1} = 0.1; }).join();
    v *= 2;
    Element{v.data()} = 0.3;
    EXPECT_EQ(v.to_vector(), (std::vector{0.3, 0.2}));
  }
}

/// Applies each operator to an element and to a plain variable, between neighbours that must not change.
template <class T, class U>
void expect_builtin_results(T start, U operand) {
  auto v = Vector<T>::from({1, 1, 1});
  const auto other = Vector<U>::from({operand});
  T plain{};
#define GABLE_EXPECT_BUILTIN(op)                                  \
  (v[1] = plain = start) op operand;                              \
  plain op operand;                                               \
  EXPECT_EQ(v.to_vector(), (std::vector<T>{1, plain, 1})) << #op; \
  (v[1] = start) op other[0];                                     \
  EXPECT_EQ(v[1].value(), plain) << #op " an element"
  GABLE_EXPECT_BUILTIN(=);
  GABLE_EXPECT_BUILTIN(+=);
  GABLE_EXPECT_BUILTIN(-=);
  GABLE_EXPECT_BUILTIN(*=);
  GABLE_EXPECT_BUILTIN(/=);
  if constexpr (std::is_integral_v<T> && std::is_integral_v<U>) {
    GABLE_EXPECT_BUILTIN(%=);
    GABLE_EXPECT_BUILTIN(&=);
    GABLE_EXPECT_BUILTIN(|=);
    GABLE_EXPECT_BUILTIN(^=);
    GABLE_EXPECT_BUILTIN(<<=);
    GABLE_EXPECT_BUILTIN(>>=);
  }
#undef GABLE_EXPECT_BUILTIN
}

TEST(Element, CompoundAssignmentsAgreeWithTheBuiltInOnes) {
  expect_builtin_results(1.1F, 0.3);
  expect_builtin_results(-1001, 0.5);
  expect_builtin_results(-1001, 7U);
  expect_builtin_results(std::uint8_t{250}, 7);
  expect_builtin_results(~std::uint64_t{5}, short{3});
}

TEST(Element, IncrementsAndDividesByZero) {
  auto v = Vector<int>::from({5, 5, 5});
  ++(++v[0]);
  v[1]--;
  v[2] /= 0;
  EXPECT_EQ(v.to_vector(), (std::vector<int>{7, 4, 0}));
}

TEST(Element, TakesAScalar) {
  auto v = Vector<float>::from({1, 2, 3});
  v[0] = sum(v);
  v[1] *= Scalar<double>(2);
  EXPECT_EQ(v.to_vector(), (std::vector<float>{6, 4, 3}));
}

TEST(Element, ComparesPrintsAndSwaps) {
  auto v = Vector<float>::from({1.5, 2});
  EXPECT_TRUE(v[0] < v[1] && v[1] == 2 && 1 <= v[0] && v[0] != v[1]);
  swap(v[0], v[1]);
  swap(v[0], v[0]);
  std::ostringstream text;
  text << v[0] << ' ' << std::as_const(v)[1];
  EXPECT_EQ(text.str(), "2 1.5");
}

TEST(Element, CrossesDevicesAsANumber) {
  auto here = Vector<float>::from({1, 2});
  auto on_host = Vector<double>::from({10, 20}, Device::cpu());
  here[0] += on_host[1];
  on_host[0] = here[0];
  EXPECT_EQ(on_host[0].value(), 21);
}

TEST(Element, ServesStructsAndComplexNumbers) {
  auto v = Vector<Version>::zeros(3);
  v[0] = v[1] = {1, 2, 3};
  swap(v[1], v[2]);
  EXPECT_EQ(v.to_vector(), (std::vector<Version>{{1, 2, 3}, {}, {1, 2, 3}}));
  EXPECT_TRUE(v[0] == v[2] && v[1] < v[0] && v[1] != v[0] && Version{} == v[1] && v[0] > Version{});

  auto z = Vector<std::complex<float>>::full(1, {1, 2});
  z[0] *= std::complex<float>(0, 1);
  EXPECT_TRUE(z[0] == std::complex<float>(-2, 1));
}

}  // namespace
}  // namespace gable::test
