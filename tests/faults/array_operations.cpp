#include <complex>
#include <filesystem>
#include <sstream>

#include "faults/operations.hpp"

namespace gable::test {
namespace {

/// `x` goes to a file that exists already, and comes back. No draft of it may stay behind.
template <class Loaded, class X>
void through_file(Trial& t, const char* name, const X& x) {
  const TemporaryFolder folder;
  const std::string path = folder / name;
  save(path, x);
  t.run([&] {
    save(path, x);
    return load<Loaded>(path);
  });
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

void dense_file(Trial& t, const char* name) { through_file<Matrix<float>>(t, name, t.matrix(9, 7).t()); }
void sparse_file(Trial& t, const char* name) { through_file<CsrMatrix<float>>(t, name, t.sparse(20, {-3, 0, 1})); }

void record_and_replay(Trial& t) {
  const auto a = t.matrix(37, 21);
  const auto x = t.vector(21), y = t.vector(37);
  t.run([&] {
    Graph::record([&] { y.view() = matmul(a, x) / norm(a); }).replay();
    synchronize();
  });
}

}  // namespace

Operations array_operations() {
  return {
      {"Factories",
       [](Trial& t) {
         t.run([&] {
           return Matrix<float>(Matrix<float>::identity(9) + Matrix<float>::zeros(9, 9) * Vector<float>::full(9, 2));
         });
       }},
      {"Resize",
       [](Trial& t) {
         auto a = t.matrix(9, 7).clone();
         t.run([&]() -> const Matrix<float>& {
           a.resize(11, 5);
           return a;
         });
       }},
      {"ToTheHost",
       [](Trial& t) {
         const auto a = t.matrix(37, 21);
         t.run([&] { return a.t().to(Device::cpu()); });
       }},
      {"FromTheHost",
       [](Trial& t) {
         const auto a = t.matrix(37, 21);
         const auto b = t.matrix(21, 37).to(Device::cpu());
         t.run([&] { a.copy_from(b.t()); });
       }},
      {"Pinned",
       [](Trial& t) {
         const auto a = t.matrix(37, 21);
         t.run([&] { return a.t().to({.memory = Memory::pinned}); });
       }},
      {"Structs",
       [](Trial& t) {
         struct Triple {
           float x, y, z;
         };
         t.run([&] { return Vector<Triple>::full(70, {1, 2, 3}).to_vector().back().z; });
       }},
      {"Elements",
       [](Trial& t) {
         const auto x = t.vector(5), y = t.vector(9);
         t.run([&] { x[3] += sum(y); });
       }},
      {"Printing",
       [](Trial& t) {
         const auto a = t.matrix(30, 30);
         t.run([&] {
           std::ostringstream out;
           out.exceptions(std::ios::badbit);
           out << a;
           return static_cast<double>(out.tellp());
         });
       }},
      {"Expression",
       [](Trial& t) {
         const auto a = t.matrix(67, 35);
         const auto x = t.vector(35);
         t.run([&] { a.view() = sigmoid(a * a + x) - mean(a, Per::row); });
       }},
      {"ShortLines",
       [](Trial& t) {
         const auto a = t.matrix(135, 3);
         t.run([&] { return Vector<float>(sum(a, Per::row)); });
       },
       {{"fused.many_lines", 1}}},
      {"ShortSoftmax",
       [](Trial& t) {
         const auto a = t.matrix(1501, 3);
         t.run([&] { a.view() = softmax(a, Per::row); });
       },
       {{"fused.many_lines", 1}}},
      {"ColumnCumsum",
       [](Trial& t) {
         const auto a = t.matrix(19, 135);
         t.run([&] { a.view() = cumsum(a, Per::col); });
       },
       {{"fused.whole_columns", 0}}},
      {"Overlap",
       [](Trial& t) {
         const auto a = t.matrix(67, 67);
         t.run([&] { a.view() += a.t(); });
       }},
      {"DeepExpression",
       [](Trial& t) {
         const auto x = t.vector(70);
         t.run([&] {
           Expr<float> e = x + 1;
           for (int k = 0; k < 150; ++k) e = e * x;
           x.view() = e;
         });
       }},
      {"Reductions",
       [](Trial& t) {
         const auto x = t.vector(40001);
         t.run([&] { return (norm(x) + max(x) * variance(x)).value(); });
       }},
      {"ColumnSums",
       [](Trial& t) {
         const auto a = t.matrix(3001, 35);
         t.run([&] { return Vector<float>(sum(a, Per::col)); });
       }},
      {"Argmax",
       [](Trial& t) {
         const auto a = t.matrix(67, 35);
         t.run([&] { return static_cast<double>(argmax(a).row()); });
       }},
      {"Softmax",
       [](Trial& t) {
         const auto a = t.matrix(7, 301);
         t.run([&] { a.view() = log_softmax(a, Per::row); });
       }},
      {"ColumnSoftmax",
       [](Trial& t) {
         const auto a = t.matrix(21, 135);
         t.run([&] { a.view() = softmax(a, Per::col); });
       }},
      {"SumsInFloats",
       [](Trial& t) {
         const auto a = t.matrix(135, 21);
         t.run([&] { return Vector<float>(sum(a, Per::col)); });
       },
       {{"fused.float_sums", 1}}},
      {"LongSoftmax",
       [](Trial& t) {
         const auto x = t.vector(40001);
         t.run([&] { x.view() = softmax(x); });
       }},
      {"Cumsum",
       [](Trial& t) {
         const auto x = t.vector(40001);
         t.run([&] { x.view() = cumsum(x); });
       }},
      {"MeanAndVariance",
       [](Trial& t) {
         const auto a = t.matrix(301, 21);
         t.run([&] {
           const auto [centre, spread] = mean_and_variance(a, Per::col);
           a.view() = (a - centre) / sqrt(spread);
         });
       }},
      {"SeveralOutputs",
       [](Trial& t) {
         const auto a = t.matrix(35, 35), b = t.matrix(35, 35);
         t.run([&] { assign(std::tuple(a.view(), b.view()), a + b.t(), a / mean(b > 0)); });
       }},
      {"SumRanges",
       [](Trial& t) {
         const auto a = t.matrix(3, 3001);
         const auto i = t.indices(5, 1000);
         t.run([&] { return sum_ranges(a, i, 3 * i, Per::row); });
       }},
      {"ComplexExpression",
       [](Trial& t) {
         const auto a = t.matrix<std::complex<float>>(35, 35);
         t.run([&] { a.view() = a.adjoint() / norm(a); });
       }},
      {"HalfExpression",
       [](Trial& t) {
         const auto a = t.matrix<half>(35, 21);
         t.run([&] { a.view() -= mean(a, Per::row); });
       }},
      {"Random",
       [](Trial& t) {
         const auto x = t.vector(301);
         t.run([&] { x.view() = Generator(1).normal(x); });
       }},
      {"Permutation", [](Trial& t) { t.run([&] { return Generator(1).permutation(9001); }); }},
      {"Gather",
       [](Trial& t) {
         const auto a = t.matrix(37, 21);
         const auto i = t.indices(37, 37);
         t.run([&] { gather_rows(a, i, a); });
       }},
      {"GatherColumns",
       [](Trial& t) {
         const auto a = t.matrix(37, 21);
         const auto i = t.indices(9, 21);
         t.run([&] { return gather_cols(a, i); });
       }},
      {"ScatterRows",
       [](Trial& t) {
         const auto a = t.matrix(9, 21), b = t.matrix(301, 21);
         const auto i = t.indices(301, 9);
         t.run([&] { scatter_add_rows(b, i, a); });
       }},
      {"ScatterElements",
       [](Trial& t) {
         const auto x = t.vector(9), y = t.vector(3001);
         const auto i = t.indices(3001, 9);
         t.run([&] { scatter_add(y, i, x); });
       }},
      {"StreamScope",
       [](Trial& t) {
         const auto x = t.vector(40001);
         t.run([&] {
           const StreamScope scope(Stream::create());
           return norm(x).value();
         });
       }},
      {"Graph", record_and_replay},
      {"NpyFile", [](Trial& t) { dense_file(t, "a.npy"); }},
      {"CsvFile", [](Trial& t) { dense_file(t, "a.csv.gz"); }},
      {"KaldiFile", [](Trial& t) { dense_file(t, "a.mat"); }},
      {"MarketFile", [](Trial& t) { sparse_file(t, "a.mtx"); }},
      {"NpzFile", [](Trial& t) { sparse_file(t, "a.npz"); }},
      {"PackedFile",
       [](Trial& t) {
         const auto p = SymmetricPackedView<float>::wrap(t.packed(9));
         const TemporaryFolder folder;
         const std::string path = folder / "a.mtx";
         t.run([&] {
           save(path, p);
           return load<SymmetricPacked<float>>(path).to_dense();
         });
       }},
  };
}

}  // namespace gable::test
