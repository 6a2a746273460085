#include <gable/detail/refusal.hpp>

#include <algorithm>
#include <cmath>

#include "faults/heap.hpp"
#include "faults/operations.hpp"

namespace gable::test {

const Operations& all_operations() {
  static const Operations all = [] {
    Operations rows;
    for (const auto part :
         {array_operations, ordering_operations, product_operations, factor_operations, sparse_operations}) {
      for (Operation& row : part()) rows.push_back(std::move(row));
    }
    return rows;
  }();
  return all;
}

// NOLINTNEXTLINE(readability-identifier-naming): GoogleTest's name
void PrintTo(const Operation& operation, std::ostream* out) { *out << operation.name; }

namespace {

/// The `nth` allocation from now fails.
class Refusal final : public Shortage {
 public:
  Refusal(int64_t (*refuse)(int64_t), int64_t nth) : refuse_(refuse), nth_(nth) {}

  void begin() override { refuse_(nth_); }
  void end() noexcept override { missed_ = refuse_(0) > 0 || missed_; }
  bool explains(const std::exception& error) const override {
    return refuse_ == refuse_new ? dynamic_cast<const std::bad_alloc*>(&error) != nullptr : Shortage::explains(error);
  }

  /// Whether the call made fewer allocations.
  bool missed() const { return missed_; }

 private:
  int64_t (*refuse_)(int64_t);
  int64_t nth_;
  bool missed_ = false;
};

/// The pool is capped at `room` bytes more than the operands take.
class Cap final : public Shortage {
 public:
  explicit Cap(std::size_t room) : room_(room) {}

  void begin() override { set_memory_limit(memory_usage().used + room_); }
  void end() noexcept override { set_memory_limit(no_memory_limit); }

 private:
  std::size_t room_;
};

class EachOperation : public testing::TestWithParam<Operation> {
 protected:
  void SetUp() override {
    for (const auto& [name, value] : GetParam().tuning) detail::override_tuning(name, value);
    expected_ = GetParam().results();
  }
  void TearDown() override { detail::reset_tuning(); }

  const Results& expected() const { return expected_; }

  /// Whether the shortage made the call throw. Either way, it ends with the usual bits and leaks nothing.
  bool throws_under(Shortage& shortage) const {
    const std::size_t used = memory_usage().used;
    bool threw = false;
    {
      Trial trial({.shortage = &shortage});
      GetParam().body(trial);
      EXPECT_TRUE(agree(trial.results(), expected_));
      threw = trial.threw();
    }
    EXPECT_EQ(memory_usage().used, used);
    return threw;
  }

  void refuse_each_in_turn(int64_t (*refuse)(int64_t)) const {
    for (int64_t nth = 1; !HasFailure(); ++nth) {
      SCOPED_TRACE(testing::Message() << "allocation " << nth);
      Refusal refusal(refuse, nth);
      const bool threw = throws_under(refusal);
      EXPECT_NE(threw, refusal.missed());
      if (!threw) return;
    }
  }

 private:
  Results expected_;
};

// One plain call, for a sanitizer to watch.
TEST_P(EachOperation, GivesFiniteNumbers) {
  EXPECT_FALSE(expected().empty());
  for (const Reference& result : expected()) {
    EXPECT_TRUE(std::ranges::all_of(result, [](Wide x) { return std::isfinite(x); }));
  }
}

TEST_P(EachOperation, SurvivesTheRefusalOfEachAllocation) { refuse_each_in_turn(detail::refuse_allocation); }

TEST_P(EachOperation, SurvivesTheRefusalOfEachNew) {
  if (on_gpu()) GTEST_SKIP() << "the vendor's own code would be refused too";
  refuse_each_in_turn(refuse_new);
}

TEST_P(EachOperation, SurvivesACappedPool) {
  for (std::size_t room = 0; !HasFailure(); room = 16 * room + 1024) {
    SCOPED_TRACE(testing::Message() << room << " bytes of room");
    ASSERT_LT(room, std::size_t{1} << 32);
    if (Cap cap(room); !throws_under(cap)) return;
  }
}

TEST_P(EachOperation, GivesTheSameOffAlignment) {
  if (on_emulator()) GTEST_SKIP() << "each kernel would be compiled again";
  const bool coarse = std::string_view(GetParam().name).starts_with("Half") || GetParam().name == std::string("Tf32");
  EXPECT_TRUE(agree(GetParam().results({.misaligned = true}), expected(), coarse ? 2e-3 : 2e-5));
}

INSTANTIATE_TEST_SUITE_P(, EachOperation, testing::ValuesIn(all_operations()), testing::PrintToStringParamName());

}  // namespace
}  // namespace gable::test
