#include <algorithm>
#include <cmath>

#include "support/support.hpp"

namespace gable::test {
namespace {

const std::vector<std::string> checked{"GABLE_CHECK=1"};

TEST(CheckingMode, IsSilentOnCorrectWorkAndFillsNewMemoryWithNan) {
  const auto body = [] {
    EXPECT_TRUE(checking_mode());
    EXPECT_TRUE(std::isnan(Vector<float>::uninitialized(3)[2].value()));
    EXPECT_TRUE(std::isnan(Vector<double>::uninitialized(3, {.memory = Memory::pinned})[0].value()));
    auto a = Batch<float>::zeros(2, 3, 5, {.layout = Layout::col_major, .stride = 4});
    const Graph graph = Graph::record([&] { a += Batch<float>::zeros(2, 3, 5, {.stride = 7}) + 1; });
    graph.replay();
    graph.replay();
    EXPECT_EQ(a.to_vector(), std::vector<float>(30, 2));
    check_memory();
  };
  EXPECT_TRUE(passes_in_child(body, checked));
  EXPECT_TRUE(passes_in_child([] { EXPECT_FALSE(checking_mode()); }, {"GABLE_CHECK=0"}));
}

TEST(CheckingMode, NamesTheArrayAndTheSideOnce) {
  const auto body = [] {
    const auto bystander = Vector<float>::zeros(9);
    auto a = Matrix<double>::zeros(3, 4, {.stride = 5});
    Element{a.data() - 4096 / 2} = 0;
    EXPECT_ERROR(MemoryError, check_memory(), "buffer 2", "3x4 array of float64", "before its start, from byte -16384");
    Element{a.data() + 9} += 0;
    EXPECT_ERROR(MemoryError, check_memory(), "3x4", "in the padding after row 1");
    auto v = Vector<char>::zeros(7);
    Element{v.data() + 7} = 0;
    EXPECT_ERROR(MemoryError, check_memory(), "after its end, from byte 7");
    check_memory();
  };
  EXPECT_TRUE(passes_in_child(body, checked));
}

TEST(CheckingMode, ReportsOnRelease) {
  const auto body = [] {
    {
      auto v = Vector<float>::zeros(10);
      Element{v.data() + 10} = 1;
    }
    EXPECT_ERROR(MemoryError, check_memory(), "after its end", "released");
  };
  const Outcome outcome = run_in_child(body, checked);
  EXPECT_EQ(outcome.status, 0) << outcome.output;
  EXPECT_TRUE(mentions(outcome.output, {"on releasing", "10 array of float32", "after its end"}));
}

TEST(CheckingMode, WarnsOnceOfALoopThatReadsAGpuElementByElement) {
  const auto reads_all = [] {
    const auto v = Vector<float>::zeros(300);
    for (int i = 0; i < 300; ++i) v[i].value();
  };
  const std::string warning = run_in_child(reads_all, checked).output;
  EXPECT_EQ(std::ranges::count(warning, '\n'), on_gpu() ? 1 : 0) << warning;
  EXPECT_EQ(static_cast<bool>(mentions(warning, {"one at a time", "to_vector"})), on_gpu());

  const auto reads_between_steps = [] {
    auto v = Vector<float>::zeros(2);
    while (v[0] < 150) v += 1;
  };
  EXPECT_TRUE(passes_in_child(reads_between_steps, checked));
}

}  // namespace
}  // namespace gable::test
