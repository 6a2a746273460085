// Cholesky, LU and their solves.
#include "gpu/vendor_items.hpp"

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
  std::vector<Baseline> baselines = {{"potrfBatched lower", potrf(CUBLAS_FILL_MODE_LOWER)},
                                     {"potrfBatched upper", potrf(CUBLAS_FILL_MODE_UPPER)}};
  int size = 0;
  check(for_type<T>(cusolverDnSpotrf_bufferSize, cusolverDnDpotrf_bufferSize)(cusolver(), CUBLAS_FILL_MODE_LOWER, n,
                                                                              vendor.item(0), n, &size));
  vendor.add_loop(baselines, "potrf", size, [&](std::int64_t k, T* work, int length) {
    check(for_type<T>(cusolverDnSpotrf, cusolverDnDpotrf)(cusolver(), CUBLAS_FILL_MODE_LOWER, n, vendor.item(k), n,
                                                          work, length, vendor.info.data()));
  });
  auto factors = try_cholesky(a);
  c.measure({.gable = [&] { factors = {}, factors = try_cholesky(a); },
             .baselines = baselines,
             .bytes = 2.0 * a.size() * sizeof(T),
             .reset = [&] { vendor.copy.copy_from(a); },
             .prepare = [&] { spoil(factors); },
             .error = [&] { return factors.check(), relative_error(matmul(factors.l(), factors.l().t()), a); },
             .tolerance = factor_tolerance<T>(n)});
}

template <class T>
void getrf_items(VendorItems<T>& a) {
  const auto n = static_cast<int>(a.copy.rows());
  check(for_type<T>(cublasSgetrfBatched, cublasDgetrfBatched)(cublas(), n, a.addresses.data(), n, a.pivots.data(),
                                                              a.info.data(), a.copy.count()));
}

template <class T>
int getrf_workspace(VendorItems<T>& a) {
  const auto n = static_cast<int>(a.copy.rows());
  int size = 0;
  check(for_type<T>(cusolverDnSgetrf_bufferSize, cusolverDnDgetrf_bufferSize)(cusolver(), n, n, a.item(0), n, &size));
  return size;
}

template <class T>
void getrf_item(VendorItems<T>& a, std::int64_t k, T* work) {
  const auto n = static_cast<int>(a.copy.rows());
  check(for_type<T>(cusolverDnSgetrf, cusolverDnDgetrf)(cusolver(), n, n, a.item(k), n, work, a.pivots.data(),
                                                        a.info.data()));
}

// The input changes before the checked call, so that factors left from an earlier one would be wrong.
template <class T>
void batched_lu(Case& c, int n, int elements = 1 << 26) {
  const int count = elements / (n * n);
  auto a = random_batch<T>(count, n, n, c.device());
  VendorItems<T> vendor(a);
  BatchLu<T> factors;
  std::vector<Baseline> baselines = {{"getrfBatched", [&] { getrf_items(vendor); }}};
  vendor.add_loop(baselines, "getrf", getrf_workspace(vendor),
                  [&](std::int64_t k, T* work, int) { getrf_item(vendor, k, work); });
  const auto error = [&] {
    const auto order = factors.permutation();
    const Matrix<std::int64_t> rows = order + n * row_index(order);
    const auto product = matmul(factors.l(), factors.u());
    return relative_error(product.reshaped(rows.size(), n), gather_rows(a.reshaped(rows.size(), n), rows.flat()));
  };
  c.measure({.gable = [&] { factors = {}, factors = try_lu(a); },
             .baselines = baselines,
             .bytes = 2.0 * a.size() * sizeof(T),
             .reset = [&] { vendor.copy.copy_from(a); },
             .prepare = [&] { a *= -1; },
             .error = error,
             .tolerance = factor_tolerance<T>(n)});
}

// Of so many random items a few are nearly singular, so each is judged by its own residual, as in LAPACK's tests.
template <class T>
void batched_inverse(Case& c, int n, int elements = 1 << 26) {
  const int count = elements / (n * n);
  auto a = random_batch<T>(count, n, n, c.device());
  const auto identities = Batch<T>::identity(count, n);
  VendorItems<T> vendor(a), inverses(a);
  std::vector<Baseline> baselines = {{"getrfBatched and getriBatched", [&] {
                                        getrf_items(vendor);
                                        check(for_type<T>(cublasSgetriBatched, cublasDgetriBatched)(
                                            cublas(), n, vendor.addresses.data(), n, vendor.pivots.data(),
                                            inverses.addresses.data(), n, vendor.info.data(), count));
                                      }}};
  vendor.add_loop(baselines, "getrf and getrs", getrf_workspace(vendor), [&](std::int64_t k, T* work, int) {
    getrf_item(vendor, k, work);
    check(cudaMemcpyAsync(inverses.item(k), identities.data(), sizeof(T) * n * n, cudaMemcpyDeviceToDevice));
    check(for_type<T>(cusolverDnSgetrs, cusolverDnDgetrs)(cusolver(), CUBLAS_OP_N, n, n, vendor.item(k), n,
                                                          vendor.pivots.data(), inverses.item(k), n,
                                                          vendor.info.data()));
  });
  auto found = try_inverse(a);
  const auto error = [&] {
    const Vector<T> ratios = max(abs(matmul(a, found.solution) - identities), Per::item) /
                             max(abs(found.solution), Per::item) / std::sqrt(n);
    return sum(found.verdicts != 0) > 1 + count / 10000 ? 1 : max(where(found.verdicts == 0, ratios, T{0})).value();
  };
  c.measure({.gable = [&] { found.solution = Batch<T>(), found = try_inverse(a); },
             .baselines = baselines,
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
                                 {"gpu/items/cholesky512", [](Case& c) { batched_cholesky<float>(c, 512); }},
                                 {"gpu/items/lu128", [](Case& c) { batched_lu<float>(c, 128); }},
                                 {"gpu/items/lu512", [](Case& c) { batched_lu<float>(c, 512); }},
                                 {"gpu/items/inverse64", [](Case& c) { batched_inverse<float>(c, 64); }},
                                 {"near/gpu/items/lu256", [](Case& c) { batched_lu<float>(c, 256); }},
                                 {"near/gpu/items/lu65_f64", [](Case& c) { batched_lu<double>(c, 65); }},
                                 {"near/gpu/items/inverse32", [](Case& c) { batched_inverse<float>(c, 32); }},
                                 {"near/gpu/items/inverse128", [](Case& c) { batched_inverse<float>(c, 128); }},
                                 {"near/gpu/items/inverse256", [](Case& c) { batched_inverse<float>(c, 256); }},
                                 {"near/gpu/items/inverse512", [](Case& c) { batched_inverse<float>(c, 512); }},
                                 {"near/gpu/batched/cholesky3", [](Case& c) { batched_cholesky<float>(c, 3); }},
                                 {"near/gpu/batched/cholesky7", [](Case& c) { batched_cholesky<float>(c, 7); }},
                                 {"near/gpu/batched/cholesky16", [](Case& c) { batched_cholesky<float>(c, 16); }},
                                 {"near/gpu/batched/cholesky31", [](Case& c) { batched_cholesky<float>(c, 31); }},
                                 {"near/gpu/batched/cholesky8_f64", [](Case& c) { batched_cholesky<double>(c, 8); }},
                                 {"near/gpu/batched/cholesky32_f64", [](Case& c) { batched_cholesky<double>(c, 32); }},
                                 {"near/gpu/batched/cholesky48", [](Case& c) { batched_cholesky<float>(c, 48); }},
                                 {"near/gpu/batched/cholesky128", [](Case& c) { batched_cholesky<float>(c, 128); }},
                                 {"gpu/items/cholesky160", [](Case& c) { batched_cholesky<float>(c, 160); }},
                                 {"near/gpu/batched/cholesky64_f64", [](Case& c) { batched_cholesky<double>(c, 64); }},
                                 {"gpu/items/lu48", [](Case& c) { batched_lu<float>(c, 48); }},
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
                                 {"near/gpu/cholesky/4096", [](Case& c) { large_cholesky<float>(c, 4096); }},
                                 {"near/gpu/cholesky/4096_f64", [](Case& c) { large_cholesky<double>(c, 4096); }},
                                 {"near/gpu/cholesky/16384_f64", [](Case& c) { large_cholesky<double>(c, 16384); }},
                                 {"near/gpu/items/inverse20", [](Case& c) { batched_inverse<float>(c, 20); }},
                                 {"near/gpu/items/inverse48_f64", [](Case& c) { batched_inverse<double>(c, 48); }},
                                 {"gpu/large/cholesky_f64", [](Case& c) { large_cholesky<double>(c, 8192); }}};

const bool single_squares_added = [] {
  for (const int n : {64, 128, 256, 384, 512}) {
    const auto name = [&](const char* operation) { return fmt::format("near/gpu/one/{}{}", operation, n); };
    Register(name("cholesky"), [=](Case& c) { batched_cholesky<float>(c, n, n * n); });
    Register(name("lu"), [=](Case& c) { batched_lu<float>(c, n, n * n); });
    Register(name("inverse"), [=](Case& c) { batched_inverse<float>(c, n, n * n); });
  }
  return true;
}();

using SquareCase = void (*)(Case&, int n, int elements);

RandomFamily::Make square_family(SquareCase in_float, SquareCase in_double) {
  return [=](Draw& draw) -> Register::Body {
    const DrawnItems items(draw, 1 << 26);
    return [=, measure = draw.in_double() ? in_double : in_float](Case& c) {
      measure(c, items.n, items.count * items.n * items.n);
    };
  };
}

const RandomFamily random_square_families[] = {
    {"items/cholesky", square_family(batched_cholesky<float>, batched_cholesky<double>)},
    {"items/lu", square_family(batched_lu<float>, batched_lu<double>)},
    {"items/inverse", square_family(batched_inverse<float>, batched_inverse<double>)}};

}  // namespace
}  // namespace gable::bench
