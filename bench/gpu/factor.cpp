// The batched cases time the try_ forms, which like their baselines give each item's status and do not wait.
#include <cmath>
#include <limits>
#include <memory>

#include "harness/case.hpp"
#include "harness/data.hpp"
#include "harness/random.hpp"
#include "harness/vendor.hpp"

namespace gable::bench {
namespace {

// Symmetric, with enough on the diagonal to be positive definite.
template <class T>
Batch<T> positive_definite_items(std::int64_t count, int n, Device device) {
  const auto halves = random_batch<T>(count, n, n, device);
  Batch<T> a = halves + halves.t();
  a.diagonal() += n;
  return a;
}

/// A copy that the vendor's batched routines overwrite, with the items' addresses and room for their reports.
template <class T>
struct VendorItems {
  explicit VendorItems(const Batch<T>& a)
      : copy(a.clone()), info(Vector<int>::zeros(a.count())), pivots(Matrix<int>::zeros(a.count(), a.rows())) {
    std::vector<T*> host(a.count());
    for (std::int64_t k = 0; k < a.count(); ++k) host[k] = copy.data() + k * copy.item_stride();
    addresses = Vector<T*>::from(host);
  }

  Batch<T> copy;
  Vector<int> info;
  Matrix<int> pivots;
  Vector<T*> addresses;
};

template <class T>
double factor_tolerance(int n) {
  return 30 * std::sqrt(n) * std::numeric_limits<T>::epsilon();
}

// Each call gives new factors, in the memory that the last ones gave back; so spoiling those spoils the next.
template <class T, int Rank>
void spoil(Cholesky<T, Rank>& factors) {
  detail::ViewOf<T, Rank>(operand_of(factors.l())) = std::numeric_limits<T>::quiet_NaN();
}

template <class T>
void batched_cholesky(Case& c, int n, int elements = 1 << 26) {
  const int count = elements / (n * n);
  const auto a = positive_definite_items<T>(count, n, c.device());
  VendorItems<T> vendor(a);
  const auto potrf = [&](cublasFillMode_t triangle) {
    return [&, triangle] {
      check(for_type<T>(cusolverDnSpotrfBatched, cusolverDnDpotrfBatched)(
          cusolver(), triangle, n, vendor.addresses.data(), n, vendor.info.data(), count));
    };
  };
  auto factors = try_cholesky(a);
  c.measure({.gable = [&] { factors = {}, factors = try_cholesky(a); },
             .baselines = {{"potrfBatched lower", potrf(CUBLAS_FILL_MODE_LOWER)},
                           {"potrfBatched upper", potrf(CUBLAS_FILL_MODE_UPPER)}},
             .bytes = 2.0 * a.size() * sizeof(T),
             .reset = [&] { vendor.copy.copy_from(a); },
             .prepare = [&] { spoil(factors); },
             .error = [&] { return factors.check(), relative_error(matmul(factors.l(), factors.l().t()), a); },
             .tolerance = factor_tolerance<T>(n)});
}

// The input changes before the checked call, so that factors left from an earlier one would be wrong.
template <class T>
void batched_lu(Case& c, int n, int elements = 1 << 26) {
  const int count = elements / (n * n);
  auto a = random_batch<T>(count, n, n, c.device());
  VendorItems<T> vendor(a);
  BatchLu<T> factors;
  const auto getrf = [&] {
    check(for_type<T>(cublasSgetrfBatched, cublasDgetrfBatched)(cublas(), n, vendor.addresses.data(), n,
                                                                vendor.pivots.data(), vendor.info.data(), count));
  };
  const auto error = [&] {
    const auto order = factors.permutation();
    const Matrix<std::int64_t> rows = order + n * row_index(order);
    const auto product = matmul(factors.l(), factors.u());
    return relative_error(product.reshaped(rows.size(), n), gather_rows(a.reshaped(rows.size(), n), rows.flat()));
  };
  c.measure({.gable = [&] { factors = {}, factors = try_lu(a); },
             .baselines = {{"getrfBatched", getrf}},
             .bytes = 2.0 * a.size() * sizeof(T),
             .reset = [&] { vendor.copy.copy_from(a); },
             .prepare = [&] { a *= -1; },
             .error = error,
             .tolerance = factor_tolerance<T>(n)});
}

template <class T>
void batched_solve(Case& c, int n, int cols) {
  const int count = (1 << 26) / (n * n);
  const auto a = positive_definite_items<T>(count, n, c.device());
  auto b = random_batch<T>(count, n, cols, c.device());
  const auto factors = lu(a);
  Batch<T> x;
  c.measure({.gable = [&] { x = factors.solve(b); },
             .bytes = (a.size() + 2.0 * b.size()) * sizeof(T),
             .prepare = [&] { b *= -1; },
             .error = [&] { return relative_error(matmul(a, x), b); },
             .tolerance = factor_tolerance<T>(n)});
}

template <class T>
void large_cholesky(Case& c, int n) {
  const auto items = positive_definite_items<T>(1, n, c.device());
  const MatrixView<const T> a = items[0];
  auto copy = a.clone();
  auto info = Vector<int>::zeros(1);

  const auto potrf = [&](cublasFillMode_t triangle) -> Job {
    int size = 0;
    check(for_type<T>(cusolverDnSpotrf_bufferSize, cusolverDnDpotrf_bufferSize)(cusolver(), triangle, n, copy.data(), n,
                                                                                &size));
    return [&, triangle, size, work = std::make_shared<Vector<T>>(Vector<T>::uninitialized(size))] {
      check(for_type<T>(cusolverDnSpotrf, cusolverDnDpotrf)(cusolver(), triangle, n, copy.data(), n, work->data(), size,
                                                            info.data()));
    };
  };
  auto factors = cholesky(a);
  c.measure(
      {.gable = [&] { factors = {}, factors = cholesky(a); },
       .baselines = {{"potrf lower", potrf(CUBLAS_FILL_MODE_LOWER)}, {"potrf upper", potrf(CUBLAS_FILL_MODE_UPPER)}},
       .flops = std::pow(n, 3) / 3,
       .reset = [&] { copy.copy_from(a); },
       .prepare = [&] { spoil(factors); },
       .error = [&] { return relative_error(matmul(factors.l(), factors.l().t()), a); },
       .tolerance = factor_tolerance<T>(1)});
}

const Register factor_cases[] = {{"gpu/batched/cholesky8", [](Case& c) { batched_cholesky<float>(c, 8); }},
                                 {"gpu/batched/cholesky32", [](Case& c) { batched_cholesky<float>(c, 32); }},
                                 {"gpu/batched/lu8", [](Case& c) { batched_lu<float>(c, 8); }},
                                 {"gpu/cholesky", [](Case& c) { large_cholesky<float>(c, 8192); }},
                                 {"near/gpu/batched/cholesky3", [](Case& c) { batched_cholesky<float>(c, 3); }},
                                 {"near/gpu/batched/cholesky7", [](Case& c) { batched_cholesky<float>(c, 7); }},
                                 {"near/gpu/batched/cholesky16", [](Case& c) { batched_cholesky<float>(c, 16); }},
                                 {"near/gpu/batched/cholesky31", [](Case& c) { batched_cholesky<float>(c, 31); }},
                                 {"near/gpu/batched/cholesky8_f64", [](Case& c) { batched_cholesky<double>(c, 8); }},
                                 {"near/gpu/batched/cholesky32_f64", [](Case& c) { batched_cholesky<double>(c, 32); }},
                                 {"near/gpu/batched/cholesky48", [](Case& c) { batched_cholesky<float>(c, 48); }},
                                 {"near/gpu/batched/cholesky128", [](Case& c) { batched_cholesky<float>(c, 128); }},
                                 {"near/gpu/batched/cholesky160", [](Case& c) { batched_cholesky<float>(c, 160); }},
                                 {"near/gpu/batched/cholesky64_f64", [](Case& c) { batched_cholesky<double>(c, 64); }},
                                 {"near/gpu/batched/lu48", [](Case& c) { batched_lu<float>(c, 48); }},
                                 {"near/gpu/batched/lu9", [](Case& c) { batched_lu<float>(c, 9); }},
                                 {"near/gpu/batched/lu16", [](Case& c) { batched_lu<float>(c, 16); }},
                                 {"near/gpu/batched/lu32", [](Case& c) { batched_lu<float>(c, 32); }},
                                 {"near/gpu/batched/lu8_f64", [](Case& c) { batched_lu<double>(c, 8); }},
                                 {"near/gpu/batched/lu32_f64", [](Case& c) { batched_lu<double>(c, 32); }},
                                 {"near/gpu/batched/solve8_k1", [](Case& c) { batched_solve<float>(c, 8, 1); }},
                                 {"near/gpu/batched/solve8_k8", [](Case& c) { batched_solve<float>(c, 8, 8); }},
                                 {"near/gpu/batched/solve32_k1", [](Case& c) { batched_solve<float>(c, 32, 1); }},
                                 {"near/gpu/batched/solve32_k32", [](Case& c) { batched_solve<float>(c, 32, 32); }},
                                 {"near/gpu/cholesky/odd", [](Case& c) { large_cholesky<float>(c, 8191); }},
                                 {"near/gpu/cholesky/2000", [](Case& c) { large_cholesky<float>(c, 2000); }},
                                 {"near/gpu/cholesky/f64", [](Case& c) { large_cholesky<double>(c, 8192); }}};

template <class T>
Register::Body draw_factorization(Draw& draw) {
  const auto n = static_cast<int>(draw.size(2, 128)), elements = static_cast<int>(draw.size(1 << 18, 1 << 26));
  const bool pivots = draw.chance(0.5);
  draw.note("{}{}_count{}", pivots ? "lu" : "cholesky", n, elements / (n * n));
  return [=](Case& c) { pivots ? batched_lu<T>(c, n, elements) : batched_cholesky<T>(c, n, elements); };
}

const RandomFamily random_factor_family("factor", [](Draw& draw) {
  return draw.in_double() ? draw_factorization<double>(draw) : draw_factorization<float>(draw);
});

}  // namespace
}  // namespace gable::bench
