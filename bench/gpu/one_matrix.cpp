// QR, the SVD, eigenpairs and solves of one tall or large matrix, by the forms that wait. The input changes before the
// checked call, so that results left from an earlier one would be wrong.
#include "gpu/vendor_items.hpp"

namespace gable::bench {
namespace {

struct Shape {
  int rows, cols;
  double condition = 1;  ///< above 1, the singular values fall evenly in the logarithm
  Layout layout = Layout::row_major;
};

template <class T>
Matrix<T> normal_matrix(int rows, int cols) {
  static Generator random(1);
  auto a = Matrix<T>::uninitialized(rows, cols);
  a = random.normal(a);
  return a;
}

/// A matrix, and the copy by columns that the vendor's routines overwrite.
template <class T>
struct OneMatrix {
  explicit OneMatrix(const Shape& shape) : m(shape.rows), n(shape.cols), a(normal_matrix<T>(m, n)) {
    if (shape.condition > 1) {
      const Qr<T> turn = qr(normal_matrix<T>(n, n));
      a *= exp(col_index<T>(a) * static_cast<T>(-std::log(shape.condition) / (n - 1)));
      a = matmul(a, turn.q());
    }
    a = a.to({.layout = shape.layout});
    copy = a.to({.layout = Layout::col_major});
  }

  /// `call(workspace, size)`, with the room that `query(&size)` asks for.
  template <class Query, class Call>
  static Job with_room(const Query& query, Call call) {
    int size = 0;
    check(query(&size));
    return [=, work = std::make_shared<Vector<T>>(Vector<T>::uninitialized(size))] { check(call(work->data(), size)); };
  }

  Job geqrf() {
    return with_room(
        [&](int* size) {
          return for_type<T>(cusolverDnSgeqrf_bufferSize, cusolverDnDgeqrf_bufferSize)(cusolver(), m, n, copy.data(), m,
                                                                                       size);
        },
        [this](T* work, int size) {
          return for_type<T>(cusolverDnSgeqrf, cusolverDnDgeqrf)(cusolver(), m, n, copy.data(), m, values.data(), work,
                                                                 size, info.data());
        });
  }

  Comparison comparison(const Job& gable, const std::vector<Baseline>& baselines, int passes,
                        const std::function<double()>& error) {
    return {.gable = gable,
            .baselines = baselines,
            .bytes = 1.0 * passes * sizeof(T) * a.size(),
            .clock = Clock::host,
            .reset = [this] { copy.copy_from(a); },
            .prepare = [this] { a *= -1; },
            .error = error,
            .tolerance = factor_tolerance<T>(n)};
  }

  int m, n;
  Matrix<T> a, copy;
  Vector<T> values = Vector<T>::zeros(n);
  Vector<int> info = Vector<int>::zeros(1);
};

template <class T>
double distance_from_orthonormal(const MatrixView<const T>& q) {
  return max(abs(matmul(q.t(), q) - Matrix<T>::identity(q.cols()))).value();
}

template <class T>
void one_qr(Case& c, const Shape& shape) {
  OneMatrix<T> p(shape);
  const auto orgqr = [&](auto routine, auto... rest) {
    return routine(cusolver(), p.m, p.n, p.n, p.copy.data(), p.m, p.values.data(), rest...);
  };
  const Job factor = p.geqrf(),
            form = p.with_room(
                [&](int* size) {
                  return orgqr(for_type<T>(cusolverDnSorgqr_bufferSize, cusolverDnDorgqr_bufferSize), size);
                },
                [&](T* work, int size) {
                  return orgqr(for_type<T>(cusolverDnSorgqr, cusolverDnDorgqr), work, size, p.info.data());
                });
  Qr<T> found;
  c.measure(p.comparison(
      [&] { found = {}, found = qr(p.a); }, {{"geqrf and orgqr", [&] { factor(), form(); }}}, 2,
      [&] { return distance_from_orthonormal(found.q()) + relative_error(matmul(found.q(), found.r()), p.a); }));
}

template <class T>
void one_svd(Case& c, const Shape& shape) {
  OneMatrix<T> p(shape);
  // gesvdjBatched has no thin form.
  auto u = Matrix<T>::uninitialized(p.m <= 32 ? p.m : p.n, p.m), v = Matrix<T>::uninitialized(p.n, p.n);
  constexpr auto job = CUSOLVER_EIG_MODE_VECTOR;
  constexpr cudaDataType type = cuda_type<T>;
  const auto of_64_bits = [&](auto routine, auto left, auto right, auto... rest) {
    return routine(cusolver(), solver_parameters(), left, right, p.m, p.n, type, p.copy.data(), p.m, type,
                   p.values.data(), type, u.data(), p.m, type, v.data(), p.n, type, rest...);
  };
  double perturbation = 0;
  std::vector<Baseline> baselines = {
      {"gesvdp",
       with_workspace([&](auto... sizes) { return of_64_bits(cusolverDnXgesvdp_bufferSize, job, 1, sizes...); },
                      [&](auto... work) {
                        return of_64_bits(cusolverDnXgesvdp, job, 1, work..., p.info.data(), &perturbation);
                      })}};
  static gesvdjInfo_t jacobi = create_handle(cusolverDnCreateGesvdjInfo);
  const auto gesvdj = [&](auto routine, auto... rest) {
    return routine(cusolver(), job, 1, p.m, p.n, p.copy.data(), p.m, p.values.data(), u.data(), p.m, v.data(), p.n,
                   rest..., jacobi);
  };
  const auto batched = [&](auto routine, auto... rest) {
    return routine(cusolver(), job, p.m, p.n, p.copy.data(), p.m, p.values.data(), u.data(), p.m, v.data(), p.n,
                   rest..., jacobi, 1);
  };
  // Past that order these two take seconds, which is several times as long.
  if (p.n <= 1024) {
    baselines.push_back(
        {"gesvd",
         with_workspace([&](auto... sizes) { return of_64_bits(cusolverDnXgesvd_bufferSize, 'S', 'S', sizes...); },
                        [&](auto... work) { return of_64_bits(cusolverDnXgesvd, 'S', 'S', work..., p.info.data()); })});
    baselines.push_back(
        {"gesvdj", p.with_room(
                       [&](int* size) {
                         return gesvdj(for_type<T>(cusolverDnSgesvdj_bufferSize, cusolverDnDgesvdj_bufferSize), size);
                       },
                       [&](T* work, int size) {
                         return gesvdj(for_type<T>(cusolverDnSgesvdj, cusolverDnDgesvdj), work, size, p.info.data());
                       })});
  }
  if (p.m <= 32) {
    baselines.push_back({"gesvdjBatched", p.with_room(
                                              [&](int* size) {
                                                return batched(for_type<T>(cusolverDnSgesvdjBatched_bufferSize,
                                                                           cusolverDnDgesvdjBatched_bufferSize),
                                                               size);
                                              },
                                              [&](T* work, int size) {
                                                return batched(
                                                    for_type<T>(cusolverDnSgesvdjBatched, cusolverDnDgesvdjBatched),
                                                    work, size, p.info.data());
                                              })});
  }
  Svd<T> found;
  c.measure(p.comparison([&] { found = {}, found = svd(p.a); }, baselines, 2,
                         [&] {
                           const Matrix<T> scaled = found.u() * found.s();
                           return distance_from_orthonormal(found.u()) + distance_from_orthonormal(found.v()) +
                                  relative_error(matmul(scaled, found.v().t()), p.a);
                         }));
}

template <class T>
void one_eigh(Case& c, const Shape& shape) {
  OneMatrix<T> p(shape);
  p.a += p.a.t();
  const auto call = [&](auto routine, auto... rest) {
    return routine(cusolver(), CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, p.n, p.copy.data(), p.n,
                   p.values.data(), rest...);
  };
  std::vector<Baseline> baselines = {
      {"syevd",
       p.with_room(
           [&](int* size) { return call(for_type<T>(cusolverDnSsyevd_bufferSize, cusolverDnDsyevd_bufferSize), size); },
           [&](T* work, int size) {
             return call(for_type<T>(cusolverDnSsyevd, cusolverDnDsyevd), work, size, p.info.data());
           })}};
  static syevjInfo_t jacobi = create_handle(cusolverDnCreateSyevjInfo);
  if (p.n <= 512) {
    baselines.push_back(
        {"syevj", p.with_room(
                      [&](int* size) {
                        return call(for_type<T>(cusolverDnSsyevj_bufferSize, cusolverDnDsyevj_bufferSize), size,
                                    jacobi);
                      },
                      [&](T* work, int size) {
                        return call(for_type<T>(cusolverDnSsyevj, cusolverDnDsyevj), work, size, p.info.data(), jacobi);
                      })});
  }
  Eigh<T> found;
  c.measure(p.comparison([&] { found = {}, found = eigh(p.a); }, baselines, 2,
                         [&] {
                           const Matrix<T> scaled = found.vectors() * found.values();
                           return distance_from_orthonormal(found.vectors()) +
                                  relative_error(matmul(scaled, found.vectors().t()), p.a);
                         }));
}

/// By LU if A is square, and otherwise by least squares. B is a product with A, so no residual is left.
template <class T>
void one_system(Case& c, const Shape& shape) {
  OneMatrix<T> p(shape);
  const Vector<T> b = matmul(p.a, random_vector<T>(p.n, c.device()));
  auto side = b.clone();
  auto pivots = Vector<int>::zeros(p.n);
  const auto ormqr = [&](auto routine, auto... rest) {
    return routine(cusolver(), CUBLAS_SIDE_LEFT, CUBLAS_OP_T, p.m, 1, p.n, p.copy.data(), p.m, p.values.data(),
                   side.data(), p.m, rest...);
  };
  const Job factor = p.geqrf(),
            project = p.with_room(
                [&](int* size) {
                  return ormqr(for_type<T>(cusolverDnSormqr_bufferSize, cusolverDnDormqr_bufferSize), size);
                },
                [&](T* work, int size) {
                  return ormqr(for_type<T>(cusolverDnSormqr, cusolverDnDormqr), work, size, p.info.data());
                });
  const Job by_qr = [&] {
    factor(), project();
    check(for_type<T>(cublasStrsv, cublasDtrsv)(cublas(), CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT,
                                                p.n, p.copy.data(), p.m, side.data(), 1));
  };
  const Job by_lu = p.with_room(
      [&](int* size) {
        return for_type<T>(cusolverDnSgetrf_bufferSize, cusolverDnDgetrf_bufferSize)(cusolver(), p.n, p.n,
                                                                                     p.copy.data(), p.n, size);
      },
      [&](T* work, int /*size*/) {
        check(for_type<T>(cusolverDnSgetrf, cusolverDnDgetrf)(cusolver(), p.n, p.n, p.copy.data(), p.n, work,
                                                              pivots.data(), p.info.data()));
        return for_type<T>(cusolverDnSgetrs, cusolverDnDgetrs)(cusolver(), CUBLAS_OP_N, p.n, 1, p.copy.data(), p.n,
                                                               pivots.data(), side.data(), p.n, p.info.data());
      });
  const bool square = p.m == p.n;
  Vector<T> x;
  Comparison comparison =
      p.comparison([&] { x = square ? solve(p.a, b) : least_squares(p.a, b); },
                   {square ? Baseline{"getrf and getrs", by_lu} : Baseline{"geqrf and ormqr", by_qr}}, 1,
                   [&] { return relative_error(matmul(p.a, x), b); });
  comparison.bytes += 1.0 * sizeof(T) * b.size();
  comparison.reset = [&] { p.copy.copy_from(p.a), side.copy_from(b); };
  c.measure(comparison);
}

using Measure = void (*)(Case&, const Shape&);

Register::Body of_shape(Measure measure, Shape shape) {
  return [=](Case& c) { measure(c, shape); };
}

const Register one_matrix_cases[] = {
    {"gpu/tall/qr8", of_shape(one_qr<float>, {1 << 22, 8})},
    {"gpu/tall/qr40", of_shape(one_qr<float>, {1 << 22, 40})},
    {"gpu/tall/qr40_f64", of_shape(one_qr<double>, {1 << 22, 40})},
    {"gpu/tall/qr40_hard", of_shape(one_qr<float>, {1 << 22, 40, 1e7})},
    {"gpu/tall/qr256", of_shape(one_qr<float>, {1 << 20, 256})},
    {"gpu/tall/svd40", of_shape(one_svd<float>, {1 << 22, 40})},
    {"gpu/tall/least_squares40", of_shape(one_system<float>, {1 << 22, 40})},
    {"gpu/tall/least_squares100", of_shape(one_system<float>, {50000, 100})},
    {"near/gpu/tall/qr41_by_cols", of_shape(one_qr<float>, {4000001, 41, 1e3, Layout::col_major})},
    {"near/gpu/tall/qr40_f64_hard", of_shape(one_qr<double>, {1 << 22, 40, 1e14})},
    {"near/gpu/tall/least_squares40_hard", of_shape(one_system<float>, {1 << 22, 40, 1e5})},
    {"near/gpu/tall/least_squares40_f64_hard", of_shape(one_system<double>, {1 << 22, 40, 1e5})},
    {"gpu/large/svd12", of_shape(one_svd<float>, {12, 12})},
    {"gpu/large/svd256", of_shape(one_svd<float>, {256, 256})},
    {"gpu/large/svd1024", of_shape(one_svd<float>, {1024, 1024})},
    {"gpu/large/svd4096", of_shape(one_svd<float>, {4096, 4096})},
    {"gpu/large/eigh256", of_shape(one_eigh<float>, {256, 256})},
    {"gpu/large/eigh4096", of_shape(one_eigh<float>, {4096, 4096})},
    {"gpu/large/solve1024", of_shape(one_system<float>, {1024, 1024})},
    {"gpu/large/solve8192", of_shape(one_system<float>, {8192, 8192})},
    {"near/gpu/large/svd1024_f64", of_shape(one_svd<double>, {1024, 1024})},
    {"near/gpu/large/solve3000_f64", of_shape(one_system<double>, {3000, 3000})}};

RandomFamily::Make matrix_family(bool tall, Measure in_float, Measure in_double, int most_rows = INT32_MAX) {
  return [=](Draw& draw) {
    const auto n = static_cast<int>(draw.size(2, tall ? 1024 : 2048));
    const auto m = tall ? std::min(static_cast<int>(draw.size(n + n / 4 + 2, (1 << 26) / n)), most_rows) : n;
    draw.note("{}x{}", m, n);
    const bool in_wide = draw.in_double();
    const double condition = draw.noted(tall && draw.chance(0.4), "graded") ? 1e4 : 1;
    return of_shape(in_wide ? in_double : in_float, {m, n, condition, draw.layout()});
  };
}

const RandomFamily random_matrix_families[] = {
    {"one/tall_qr", matrix_family(true, one_qr<float>, one_qr<double>)},
    {"one/tall_svd", matrix_family(true, one_svd<float>, one_svd<double>)},
    // ormqr refuses 2²³ rows.
    {"one/tall_least_squares", matrix_family(true, one_system<float>, one_system<double>, 1 << 22)},
    {"one/qr", matrix_family(false, one_qr<float>, one_qr<double>)},
    {"one/svd", matrix_family(false, one_svd<float>, one_svd<double>)},
    {"one/eigh", matrix_family(false, one_eigh<float>, one_eigh<double>)},
    {"one/solve", matrix_family(false, one_system<float>, one_system<double>)}};

}  // namespace
}  // namespace gable::bench
