#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "common.hpp"
#include "support/large.hpp"

namespace gable::test {
namespace {

TEST(Gemm, TakesAnyMixOfViews) {
  by_choice_and_by_vendor([] {
    for (const Arrangement a : vendor_arrangements()) {
      for (const Arrangement b : vendor_arrangements()) {
        for (const Arrangement c : vendor_arrangements()) {
          check_gemm<float>({7, 5, 9, a, b, c, 0.5});
          check_gemm<double>({4, 6, 3, a, b, c, 0});
        }
      }
    }
  });
}

TEST(Gemm, TakesEverySmallShape) {
  by_choice_and_by_vendor([] {
    for (const int64_t m : {0, 1, 2, 33}) {
      for (const int64_t n : {0, 1, 2, 17}) {
        for (const int64_t k : {0, 1, 2, 130}) {
          check_gemm<float>({m, n, k, padded, col_major, row_major, 0});
          if (!on_emulator()) check_gemm<double>({m, n, k, col_major, padded, padded, -2});
        }
      }
    }
  });
}

TEST(Gemm, TakesInputsWithZeroStrides) {
  SampleVector<float> row(5);
  SampleMatrix<float> b(5, 3);
  const auto a = MatrixView<float>::wrap(row.data(), 4, 5, 0, 1);
  EXPECT_TRUE(matches(matmul(a, b), product(1, a, b)));
}

TEST(Gemm, CopiesNoViewThatTheVendorTakes) {
  // In a new process, so that the peak is this test's.
  EXPECT_TRUE(passes_in_child([] {
    const Tuning tuning{{"dense.method", by_vendor}};
    const SampleMatrix<float> a(300, 200, padded), b(200, 100, col_major), c(300, 100, offset);
    const SampleVector<float> x(200, padded), y(300, padded);
    const std::size_t before = memory_usage().peak;
    gemm(1, a, b, 0, c);
    gemm(1, b.t(), a.t(), 1, c.t());
    gemv(1, a, x, 0, y);
    gemm(1, a.block(0, 0, 300, 100), b.block(0, 0, 100, 100), 0, a.block(0, 100, 300, 100));
    EXPECT_EQ(memory_usage().peak, before);
    gemm(1, c, b.block(0, 0, 100, 100), 0, c);
    EXPECT_GT(memory_usage().peak, before);
  }));
}

TEST(Gemm, ReadsInputsBeforeWritingOverThem) {
  SampleMatrix<double> a(20, 20), b(20, 20);
  gemm(1, a, b, 0, b);
  EXPECT_TRUE(matches(b, product(1, a, b.initial())));
  gemm(1, a.t(), a, 2, a);
  EXPECT_TRUE(matches(a, product(1, a.initial().t(), a.initial(), 2, a.initial())));
  const Reference before = a, column = a.col(3);
  gemv(1, a, a.col(3), 0, a.row(5));
  EXPECT_TRUE(matches(a.row(5), product(1, before, column.t())));
}

TEST(Gemm, TakesFactorsFromTheDevice) {
  SampleMatrix<float> a(9, 4), b(4, 6), c(9, 6), d(all_of(not_a_number, 1, 9, 6));
  gemm(on_device(2.0F), a, b, on_device(-0.5), c);
  EXPECT_TRUE(matches(c, product(2, a, b, -0.5, c.initial())));
  gemm(3, a, b, on_device(0.0F), d);
  EXPECT_TRUE(matches(d, product(3, a, b)));
}

TEST(Gemm, ReadsNoInputWhenAlphaIsZero) {
  const auto a = Matrix<float>::full(2, 2, not_a_number);
  auto c = Matrix<float>::from_rows({{1, 2}, {3, 4}});
  gemm(0, a, a, 2, c);
  EXPECT_TRUE(equals(c, Reference::from_rows({{2, 4}, {6, 8}})));
}

TEST(Gemm, KeepsEveryBitOfAFloat) {
  for (const auto& [m, n] : {std::pair(256, 256), std::pair(1 << 14, 8)}) {
    const auto a = Matrix<float>::full(m, n, 1 + 0x1p-20F);
    EXPECT_TRUE(same_bits(matmul(a, Matrix<float>::identity(n)), a));
  }
}

TEST(Gemm, SplitsSizesPastTheVendorsIndices) {
  const Tuning tuning{{"dense.method", by_vendor}, {"dense.largest_index", 7}};
  for (const Arrangement how : vendor_arrangements()) {
    check_gemm<float>({20, 16, 23, how, how, how, 0.5});
    if (on_emulator()) continue;
    check_gemm<double>({3, 30, 15, how, row_major, col_major, 0});
    check_gemm<double>({25, 1, 4, how, how, how, 1});
  }
}

TEST(Gemm, ReachesPastTwoBillionElements) {
  if (on_emulator()) GTEST_SKIP() << "the emulated GPU is too small";
  const LargeTurn turn;
  // Only the elements in use are ever touched, so on the CPU this takes a few pages.
  constexpr int64_t stride = (int64_t{1} << 31) + 8, size = stride + 3;
  void* pages = mmap(nullptr, size * 4, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  ASSERT_NE(pages, MAP_FAILED);
  auto memory = Vector<float>::uninitialized(on_gpu() ? size : 0);
  float* data = on_gpu() ? memory.data() : static_cast<float*>(pages);
  const auto a = MatrixView<float>::wrap(data, 2, 3, stride, 1);
  a.copy_from(Matrix<float>::from_rows({{1, 2, 3}, {4, 5, 6}}));
  EXPECT_TRUE(equals(matmul(a, a.t()), Reference::from_rows({{14, 32}, {32, 77}})));
  const auto items = BatchView<float>::wrap(data, 2, 1, 3, stride, 3, 1);
  EXPECT_TRUE(equals(matmul(items, items.t()).to(Device::cpu()), [] {
    Reference squares(2, 1, 1);
    squares[0] = 14;
    squares[1] = 77;
    return squares;
  }()));
  munmap(pages, size * 4);
}

TEST(Gemm, RefusesBadArgumentsBeforeWriting) {
  SampleMatrix<float> a(3, 4), b(5, 2), c(3, 2);
  SampleVector<float> x(5), y(3);
  EXPECT_ERROR(ShapeError, gemm(1, a, b, 0, c), "gemm", "3x4", "5x2");
  EXPECT_ERROR(ShapeError, gemm(1, a, a.t(), 0, c), "gemm", "3x2");
  EXPECT_ERROR(ShapeError, gemv(1, a, x, 0, y), "gemv", "3x4", "5");
  EXPECT_ERROR(ShapeError, matmul(a, b), "matmul", "3x4", "5x2");
  EXPECT_ERROR(ShapeError, matmul(a, x), "matmul");
  const auto folded = MatrixView<float>::wrap(c.data(), 3, 3, 1, 1);
  EXPECT_ERROR(ArgumentError, gemm(1, a, a.t(), 0, folded), "gemm", "overlaps itself");
  if (on_gpu()) {
    const auto elsewhere = b.block(0, 0, 4, 2).to(Device::cpu());
    EXPECT_ERROR(DeviceError, gemm(1, a, elsewhere, 0, c), "gemm", "cpu", default_device().name());
  }
  EXPECT_TRUE(equals(c, c.initial()));
  EXPECT_TRUE(equals(y, y.initial()));
}

TEST(Gemm, RunsOnEachThreadsOwnStream) {
  const Tuning tuning{{"dense.method", by_vendor}};
  const SampleMatrix<float> a(90, 70), b(70, 80);
  std::vector<Matrix<float>> results(6);
  // In two waves, so that the second takes over the handles of the first.
  for (const int first : {0, 3}) {
    std::vector<std::jthread> threads;
    for (int i = first; i < first + 3; ++i) {
      threads.emplace_back([&, i] {
        const StreamScope scope(Stream::create());
        const Matrix<float> scaled = a * i;
        results[i] = matmul(scaled, b);
      });
    }
  }
  for (int i = 0; i < 6; ++i) EXPECT_TRUE(matches(results[i], product(i, a, b))) << i;
}

TEST(Gemm, CanBeRecordedInAGraph) {
  if (on_emulator()) GTEST_SKIP() << "the emulated GPU borrows the CPU's BLAS, which runs at once";
  by_choice_and_by_vendor([] {
    const SampleMatrix<float> a(5000, 13), b(13, 7), gram(13, 13), c(13, 7);
    const Graph graph = Graph::record([&] {
      syrk(1, a.t(), 0, gram);
      gemm(1, gram, b, 0, c);
    });
    EXPECT_TRUE(equals(c, c.initial()));
    graph.replay();
    EXPECT_TRUE(matches(gram, product(1, a.initial().t(), a)));
    EXPECT_TRUE(matches(c, product(1, gram, b)));
  });
}

TEST(Gemm, WorksInAForkedChild) {
  if (on_gpu()) GTEST_SKIP() << "a GPU cannot be used after fork";
  EXPECT_TRUE(passes_in_child([] {
    set_cpu_threads(2);
    const auto a = Matrix<float>::full(300, 300, 1), b = Matrix<float>::full(300, 300, 2);
    const auto is_right = [&] { return static_cast<float>(matmul(a, b)(299, 299)) == 600; };
    ASSERT_TRUE(is_right());
    if (fork() == 0) _exit(is_right() ? 0 : 1);
    int status = -1;
    wait(&status);
    EXPECT_EQ(status, 0);
    EXPECT_TRUE(is_right());
  }));
}

TEST(Gemm, LetsAStaticOutliveMain) {
  EXPECT_TRUE(passes_in_child([] {
    detail::override_tuning("dense.method", by_vendor);
    static const struct Late {
      Matrix<float> a = Matrix<float>::full(8, 8, 1), b = Matrix<float>::full(8, 8, 2);
      // By now cuBLAS has destroyed what it set up on first use.
      bool can_multiply = !on_real_gpu();
      ~Late() {
        if (can_multiply && static_cast<float>(matmul(a, b)(7, 7)) != 16) _exit(1);
      }
    } late;
    EXPECT_EQ(static_cast<float>(matmul(late.a, late.b)(0, 0)), 16);
  }));
}

TEST(Gemv, TakesAnyViewAndNeverReadsYForABetaOfZero) {
  by_choice_and_by_vendor([] {
    for (const Arrangement of_a : vendor_arrangements()) {
      for (const Arrangement how : vendor_arrangements()) {
        SCOPED_TRACE(testing::Message() << of_a << " " << how);
        SampleMatrix<float> a(37, 21, of_a);
        SampleVector<float> x(21, how), y(all_of(not_a_number, 1, 1, 37), how);
        gemv(2, a, x, 0, y);
        EXPECT_TRUE(matches(y, product(2, a, x.initial().t())));
        gemv(1, a.t(), y, -1, x);
        EXPECT_TRUE(matches(x, product(1, y, a, -1, x.initial())));
        EXPECT_TRUE(matches(matmul(a, x), product(1, a, Reference(x).t())));
      }
    }
  });
}

}  // namespace
}  // namespace gable::test
