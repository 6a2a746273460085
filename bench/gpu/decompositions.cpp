// Eigenpairs, the SVD, QR and least squares of batches. The input changes before the checked call, so that results left
// from an earlier one would be wrong.
#include "gpu/vendor_items.hpp"

namespace gable::bench {
namespace {

/// The vendor's batched iterations count their workspace in 32 bits, and so get this many items at a time.
constexpr int most_items = 1 << 20;

template <class T>
double orthogonality(const BatchView<const T>& q) {
  return max(abs(matmul(q.t(), q) - Matrix<T>::identity(q.cols()))).value();
}

/// Each item's columns times its row of `values`.
template <class T>
Batch<T> times_values(const BatchView<const T>& vectors, const MatrixView<const T>& values) {
  return vectors * values.reshaped(values.rows(), 1, values.cols());
}

template <class T>
void batched_eigh(Case& c, int n, int count) {
  const auto halves = random_batch<T>(count, n, n, c.device());
  Batch<T> a = halves + halves.t();
  VendorItems<T> vendor(a);
  auto values = Matrix<T>::zeros(count, n);
  constexpr auto job = CUSOLVER_EIG_MODE_VECTOR;
  constexpr auto lower = CUBLAS_FILL_MODE_LOWER;
  constexpr cudaDataType type = cuda_type<T>;
  // It asks for about 265 KB of workspace for each float item, however small.
  const int at_once = std::min(count, 1 << 15);
  const auto batched = with_workspace(
      [&](auto... sizes) {
        return cusolverDnXsyevBatched_bufferSize(cusolver(), solver_parameters(), job, lower, n, type, vendor.item(0),
                                                 n, type, values.data(), type, sizes..., at_once);
      },
      [&](int first, auto... work) {
        return cusolverDnXsyevBatched(cusolver(), solver_parameters(), job, lower, n, type, vendor.item(first), n, type,
                                      values.data(), type, work..., vendor.info.data(),
                                      std::min(count - first, at_once));
      });
  std::vector<Baseline> baselines = {{"XsyevBatched", [&] {
                                        for (int first = 0; first < count; first += at_once) batched(first);
                                      }}};
  int size = 0;
  if (n <= 32) {
    static syevjInfo_t jacobi = create_handle(cusolverDnCreateSyevjInfo);
    check(for_type<T>(cusolverDnSsyevjBatched_bufferSize, cusolverDnDsyevjBatched_bufferSize)(
        cusolver(), job, lower, n, vendor.item(0), n, values.data(), &size, jacobi, std::min(count, most_items)));
    baselines.push_back({"syevjBatched", [&, size, work = std::make_shared<Vector<T>>(Vector<T>::uninitialized(size))] {
                           for (int first = 0; first < count; first += most_items) {
                             check(for_type<T>(cusolverDnSsyevjBatched, cusolverDnDsyevjBatched)(
                                 cusolver(), job, lower, n, vendor.item(first), n, values.data(), work->data(), size,
                                 vendor.info.data(), jacobi, std::min(count - first, most_items)));
                           }
                         }});
  }
  check(for_type<T>(cusolverDnSsyevd_bufferSize, cusolverDnDsyevd_bufferSize)(cusolver(), job, lower, n, vendor.item(0),
                                                                              n, values.data(), &size));
  vendor.add_loop(baselines, "syevd", size, [&](std::int64_t k, T* work, int length) {
    check(for_type<T>(cusolverDnSsyevd, cusolverDnDsyevd)(cusolver(), job, lower, n, vendor.item(k), n, values.data(),
                                                          work, length, vendor.info.data()));
  });

  BatchEigh<T> found;
  const auto error = [&] {
    found.check();
    return orthogonality(found.vectors()) +
           relative_error(matmul(times_values(found.vectors(), found.values()), found.vectors().t()), a);
  };
  c.measure({.gable = [&] { found = {}, found = try_eigh(a); },
             .baselines = baselines,
             .bytes = sizeof(T) * (2.0 * a.size() + values.size()),
             .reset = [&] { vendor.copy.copy_from(a); },
             .prepare = [&] { a *= -1; },
             .error = error,
             .tolerance = factor_tolerance<T>(n)});
}

/// The vendor has a batched routine up to order 32. Above that it has one that is less accurate, which counts only if
/// it is `approximate`, and otherwise loops.
template <class T>
void batched_svd(Case& c, int n, int count, bool approximate = false) {
  auto a = random_batch<T>(count, n, n, c.device());
  VendorItems<T> vendor(a);
  auto u = zeros_like(a), v = zeros_like(a);
  auto values = Matrix<T>::zeros(count, n);
  constexpr auto job = CUSOLVER_EIG_MODE_VECTOR;
  constexpr cudaDataType type = cuda_type<T>;
  static gesvdjInfo_t jacobi = create_handle(cusolverDnCreateGesvdjInfo);
  std::vector<Baseline> baselines;
  int size = 0;
  Vector<T> work;
  if (n <= 32) {
    check(for_type<T>(cusolverDnSgesvdjBatched_bufferSize, cusolverDnDgesvdjBatched_bufferSize)(
        cusolver(), job, n, n, vendor.item(0), n, values.data(), u.data(), n, v.data(), n, &size, jacobi,
        std::min(count, most_items)));
    baselines.push_back({"gesvdjBatched", [&] {
                           for (int first = 0; first < count; first += most_items) {
                             check(for_type<T>(cusolverDnSgesvdjBatched, cusolverDnDgesvdjBatched)(
                                 cusolver(), job, n, n, vendor.item(first), n, values.data(), u.data(), n, v.data(), n,
                                 work.data(), size, vendor.info.data(), jacobi, std::min(count - first, most_items)));
                           }
                         }});
  } else if (approximate) {
    const auto call = [&](auto routine, auto... rest) {
      check(routine(cusolver(), job, n, n, n, vendor.item(0), n, n * n, values.data(), n, u.data(), n, n * n, v.data(),
                    n, n * n, rest..., count));
    };
    call(for_type<T>(cusolverDnSgesvdaStridedBatched_bufferSize, cusolverDnDgesvdaStridedBatched_bufferSize), &size);
    baselines.push_back({"gesvdaStridedBatched", [&, call] {
                           call(for_type<T>(cusolverDnSgesvdaStridedBatched, cusolverDnDgesvdaStridedBatched),
                                work.data(), size, vendor.info.data(), nullptr);
                         }});
  } else {
    check(for_type<T>(cusolverDnSgesvdj_bufferSize, cusolverDnDgesvdj_bufferSize)(
        cusolver(), job, 1, n, n, vendor.item(0), n, values.data(), u.data(), n, v.data(), n, &size, jacobi));
    vendor.add_loop(baselines, "gesvdj", size, [&](std::int64_t k, T* own, int length) {
      check(for_type<T>(cusolverDnSgesvdj, cusolverDnDgesvdj)(cusolver(), job, 1, n, n, vendor.item(k), n,
                                                              values.data(), u.data(), n, v.data(), n, own, length,
                                                              vendor.info.data(), jacobi));
    });
    const auto polar = with_workspace(
        [&](auto... sizes) {
          return cusolverDnXgesvdp_bufferSize(cusolver(), solver_parameters(), job, 1, n, n, type, vendor.item(0), n,
                                              type, values.data(), type, u.data(), n, type, v.data(), n, type,
                                              sizes...);
        },
        [&](std::int64_t k, auto... memory) {
          double perturbation = 0;
          return cusolverDnXgesvdp(cusolver(), solver_parameters(), job, 1, n, n, type, vendor.item(k), n, type,
                                   values.data(), type, u.data(), n, type, v.data(), n, type, memory...,
                                   vendor.info.data(), &perturbation);
        });
    vendor.add_loop(baselines, "gesvdp", 0, [=](std::int64_t k, T* /*own*/, int /*length*/) { polar(k); });
  }
  work = Vector<T>::uninitialized(size);

  BatchSvd<T> found;
  const auto error = [&] {
    found.check();
    return std::max(orthogonality(found.u()), orthogonality(found.v())) +
           relative_error(matmul(times_values(found.u(), found.s()), found.v().t()), a);
  };
  c.measure({.gable = [&] { found = {}, found = try_svd(a); },
             .baselines = baselines,
             .bytes = sizeof(T) * (3.0 * a.size() + values.size()),
             .reset = [&] { vendor.copy.copy_from(a); },
             .prepare = [&] { a *= -1; },
             .error = error,
             .tolerance = factor_tolerance<T>(n)});
}

/// The vendor's batched routine forms no Q.
template <class T>
void batched_qr(Case& c, int n, int count) {
  auto a = random_batch<T>(count, n, n, c.device());
  VendorItems<T> vendor(a), taus(Batch<T>::zeros(count, n, 1));
  std::vector<Baseline> baselines = {
      {"geqrfBatched", [&] {
         int info = 0;
         check(for_type<T>(cublasSgeqrfBatched, cublasDgeqrfBatched)(cublas(), n, n, vendor.addresses.data(), n,
                                                                     taus.addresses.data(), &info, count));
       }}};
  int size = 0, q_size = 0;
  check(for_type<T>(cusolverDnSgeqrf_bufferSize, cusolverDnDgeqrf_bufferSize)(cusolver(), n, n, vendor.item(0), n,
                                                                              &size));
  check(for_type<T>(cusolverDnSorgqr_bufferSize, cusolverDnDorgqr_bufferSize)(cusolver(), n, n, n, vendor.item(0), n,
                                                                              taus.item(0), &q_size));
  vendor.add_loop(baselines, "geqrf and orgqr", std::max(size, q_size), [&](std::int64_t k, T* work, int length) {
    check(for_type<T>(cusolverDnSgeqrf, cusolverDnDgeqrf)(cusolver(), n, n, vendor.item(k), n, taus.item(k), work,
                                                          length, vendor.info.data()));
    check(for_type<T>(cusolverDnSorgqr, cusolverDnDorgqr)(cusolver(), n, n, n, vendor.item(k), n, taus.item(k), work,
                                                          length, vendor.info.data()));
  });

  BatchQr<T> found;
  c.measure({.gable = [&] { found = {}, found = try_qr(a); },
             .baselines = baselines,
             .bytes = 3.0 * sizeof(T) * a.size(),
             .reset = [&] { vendor.copy.copy_from(a); },
             .prepare = [&] { a *= -1; },
             .error = [&] { return orthogonality(found.q()) + relative_error(matmul(found.q(), found.r()), a); },
             .tolerance = factor_tolerance<T>(n)});
}

/// The residual of the best solution is orthogonal to A's columns.
template <class T>
void batched_fit(Case& c, int m, int n, int count) {
  const auto a = random_batch<T>(count, m, n, c.device());
  auto b = random_batch<T>(count, m, 1, c.device());
  VendorItems<T> vendor(a), sides(b);
  const Job gels = [&] {
    int info = 0;
    check(for_type<T>(cublasSgelsBatched, cublasDgelsBatched)(cublas(), CUBLAS_OP_N, m, n, 1, vendor.addresses.data(),
                                                              m, sides.addresses.data(), m, &info, vendor.info.data(),
                                                              count));
  };
  Batch<T> x;
  c.measure({.gable = [&] { x = Batch<T>(), x = try_least_squares(a, b).solution; },
             .baselines = {{"gelsBatched", gels}},
             .bytes = sizeof(T) * (1.0 * a.size() + b.size() + 1.0 * count * n),
             .reset = [&] { vendor.copy.copy_from(a), sides.copy.copy_from(b); },
             .prepare = [&] { b *= -1; },
             .error = [&] { return relative_error(matmul(a.t(), matmul(a, x)), matmul(a.t(), b)); },
             .tolerance = factor_tolerance<T>(m)});
}

int count_for(int n) { return (n <= 32 ? 1 << 26 : 1 << 24) / (n * n); }

template <class T>
void add_cases(const std::string& folder, const std::string& suffix, std::initializer_list<int> eigh,
               std::initializer_list<int> svd, std::initializer_list<int> qr) {
  const auto name = [&](const char* operation, int n) { return fmt::format("{}{}{}{}", folder, operation, n, suffix); };
  for (const int n : eigh) Register(name("eigh", n), [=](Case& c) { batched_eigh<T>(c, n, count_for(n)); });
  for (const int n : svd) Register(name("svd", n), [=](Case& c) { batched_svd<T>(c, n, count_for(n), true); });
  for (const int n : qr) Register(name("qr", n), [=](Case& c) { batched_qr<T>(c, n, count_for(n)); });
}

const bool decompositions_added = [] {
  add_cases<float>("gpu/items/", "", {3, 8, 32, 64, 256}, {3, 8, 32, 128}, {8, 32, 128});
  add_cases<float>("near/gpu/items/", "", {10, 11, 16, 33, 128, 512}, {9, 10, 12, 16, 64, 256}, {3, 12, 16, 33, 512});
  add_cases<double>("near/gpu/items/", "_f64", {3, 8, 32, 128}, {3, 8, 12, 16, 32}, {8, 32, 128});
  Register("gpu/items/least_squares", [](Case& c) { batched_fit<float>(c, 32, 8, 1 << 18); });
  Register("near/gpu/items/least_squares_64x24", [](Case& c) { batched_fit<float>(c, 64, 24, 1 << 15); });
  for (const int n : {64, 128, 256, 384, 512}) {
    const auto name = [&](const char* operation) { return fmt::format("near/gpu/one/{}{}", operation, n); };
    Register(name("eigh"), [=](Case& c) { batched_eigh<float>(c, n, 1); });
    Register(name("svd"), [=](Case& c) { batched_svd<float>(c, n, 1); });
    Register(name("qr"), [=](Case& c) { batched_qr<float>(c, n, 1); });
  }
  return true;
}();

const RandomFamily random_decomposition_families[] = {
    {"items/eigh",
     [](Draw& draw) -> Register::Body {
       const DrawnItems items(draw, 1 << 22);
       return [=, measure = draw.in_double() ? batched_eigh<double> : batched_eigh<float>](Case& c) {
         measure(c, items.n, items.count);
       };
     }},
    {"items/svd",
     [](Draw& draw) -> Register::Body {
       const auto n = static_cast<int>(draw.size(2, 512)),
                  count = static_cast<int>(draw.size(1, n <= 32 ? (1 << 20) / (n * n) : 4));
       draw.note("n{}_count{}", n, count);
       return [=, measure = draw.in_double() ? batched_svd<double> : batched_svd<float>](Case& c) {
         measure(c, n, count, false);
       };
     }},
    {"items/qr",
     [](Draw& draw) -> Register::Body {
       const DrawnItems items(draw, 1 << 22);
       return [=, measure = draw.in_double() ? batched_qr<double> : batched_qr<float>](Case& c) {
         measure(c, items.n, items.count);
       };
     }},
    {"items/least_squares", [](Draw& draw) -> Register::Body {
       const auto n = static_cast<int>(draw.size(2, 256)), m = static_cast<int>(draw.size(n + n / 4 + 2, 512));
       const auto count = static_cast<int>(draw.size(1, (1 << 22) / (m * n)));
       draw.note("{}x{}_count{}", m, n, count);
       return [=, measure = draw.in_double() ? batched_fit<double> : batched_fit<float>](Case& c) {
         measure(c, m, n, count);
       };
     }}};

}  // namespace
}  // namespace gable::bench
