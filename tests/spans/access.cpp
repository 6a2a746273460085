#include <gable/span.hpp>

#include <gtest/gtest.h>

#include "spans/grid.hpp"

namespace gable::test {
namespace {

using IntMatrix = MatrixSpan<int, Host>;
using IntVector = VectorSpan<int, Host>;

TEST(MatrixSpan, ElementsFollowTheStrides) {
  Ints memory = offsets(40);
  const IntMatrix m(memory.data(), 3, 4, 11, 2);
  EXPECT_EQ(m.size(), 12);
  EXPECT_EQ(m(2, 3), 28);
  EXPECT_EQ(m[1][2], 15);
  EXPECT_EQ(m.at(std::size_t{1}, short{1}), 13);
  EXPECT_EQ(m.front(), 0);
  EXPECT_EQ(m.back(), 28);
  m[2][0] = -1;
  EXPECT_EQ(memory[22], -1);
}

TEST(MatrixSpan, PartsShowTheSameMemory) {
  Ints memory = offsets(15);
  const IntMatrix m(memory.data(), 3, 4, 5, 1);
  EXPECT_EQ(listed(m.row(1)), (Ints{5, 6, 7, 8}));
  EXPECT_EQ(listed(m.col(2)), (Ints{2, 7, 12}));
  EXPECT_EQ(listed(m.diagonal()), (Ints{0, 6, 12}));
  EXPECT_EQ(listed(m.block(1, 1, 2, 2)), (Ints{6, 7, 11, 12}));
  EXPECT_EQ(listed(m.block(1, 1, 2, 2).t()), (Ints{6, 11, 7, 12}));
  EXPECT_TRUE(m.block(3, 4, 0, 0).empty());
}

TEST(MatrixSpan, KeepsItsColumnsWithNoRows) {
  const IntMatrix m(nullptr, 0, 7);
  EXPECT_EQ(m.cols(), 7);
  EXPECT_TRUE(m.col(6).empty());
  EXPECT_EQ(m.begin(), m.end());
  EXPECT_EQ(m.t().rbegin(), m.t().rend());
}

TEST(MatrixSpan, RefusesWhatIsOutside) {
  Ints memory = offsets(12);
  const IntMatrix m(memory.data(), 3, 4);
  EXPECT_THROW(m.at(3, 0), IndexError);
  EXPECT_THROW(m.at(0, -1), IndexError);
  EXPECT_THROW(m.row(3), IndexError);
  EXPECT_THROW(m.col(-1), IndexError);
  EXPECT_THROW(m.block(2, 0, 2, 1), IndexError);
  EXPECT_THROW(m.block(1, 0, INT64_MAX, 1), IndexError);
  EXPECT_THROW(IntMatrix(memory.data(), -1, 4), ArgumentError);
}

TEST(VectorSpan, MovesOnAndBackAndTruncates) {
  Ints memory = offsets(12);
  IntVector v(memory.data(), 6, 2);
  EXPECT_EQ(listed(v.segment(1, 3)), (Ints{2, 4, 6}));
  EXPECT_EQ(listed(v.first(2)), (Ints{0, 2}));
  EXPECT_EQ(listed(v + 4), (Ints{8, 10}));
  EXPECT_EQ(listed(v + 4 - 1), (Ints{6, 8, 10}));
  v += 6;
  EXPECT_TRUE(v.empty());
  v -= 1;
  EXPECT_EQ(v.front(), 10);
  EXPECT_THROW(v + 2, IndexError);
  EXPECT_THROW(v.first(2), IndexError);
  EXPECT_THROW(v.at(1), IndexError);
}

TEST(Span, AssignmentAndSwapRebindAndMoveNoElement) {
  Ints memory = offsets(6);
  IntMatrix a(memory.data(), 1, 2), b(memory.data() + 2, 2, 2);
  swap(a, b);
  EXPECT_EQ(listed(a), (Ints{2, 3, 4, 5}));
  EXPECT_EQ(listed(b), (Ints{0, 1}));
  a = b;
  EXPECT_EQ(a.rows(), 1);
  EXPECT_EQ(memory, offsets(6));
}

TEST(Span, ReadOnlyGivesStructsByValue) {
  struct Particle {
    double mass;
    char tag;
  };
  Particle particles[] = {{1.5, 'a'}, {2.5, 'b'}};
  const auto span = VectorSpan<Particle, Host>(particles, 2).read_only();
  EXPECT_EQ(span[1].tag, 'b');
  EXPECT_EQ(span.rbegin()->mass, 2.5);
  EXPECT_EQ((span + 1).front().mass, 2.5);
}

TEST(Span, NarrowIndicesAreCheckedOnce) {
  Ints memory = offsets(15);
  const auto narrow = IntMatrix(memory.data() + 10, 3, 4, -5, 1).with_index<std::int32_t>();
  EXPECT_EQ(listed(narrow.col(1)), (Ints{11, 6, 1}));
  const std::int64_t most = INT32_MAX;
  EXPECT_EQ(IntVector(nullptr, most).with_index<std::int32_t>().size(), most);
  EXPECT_THROW(IntVector(nullptr, most + 1).with_index<std::int32_t>(), ArgumentError);
  EXPECT_THROW(IntVector(nullptr, 3, -most).with_index<std::int32_t>(), ArgumentError);
  EXPECT_THROW(IntMatrix(nullptr, 2'000'000, 1280).with_index<std::int32_t>(), ArgumentError);
  EXPECT_THROW(IntMatrix(nullptr, 65536, 65536, 0, 0).with_index<std::int32_t>(), ArgumentError);
}

}  // namespace
}  // namespace gable::test
