#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
#include <complex>
// After the types above, or it would take C's.
#include <lapacke.h>

#include <cmath>
#include <limits>
#include <utility>

#include "cpu/dense/openblas.hpp"
#include "families/blas.hpp"
#include "families/vendor_lapack.hpp"
#include "runtime/fail.hpp"

// The _work forms neither scan for NaN nor allocate, so that errors and memory are Gable's own.
namespace gable::detail {
namespace {

lapack_int lapack_size(const Call& call, std::int64_t size) {
  if (std::in_range<lapack_int>(size)) return static_cast<lapack_int>(size);
  fail<ArgumentError>("{}: a size of {} is more than LAPACK takes", call.operation(), size);
}

#define GABLE_LAPACKE(real, complex) \
  Forms { LAPACKE_s##real##_work, LAPACKE_d##real##_work, LAPACKE_c##complex##_work, LAPACKE_z##complex##_work }

/// Calls `routine(work, size)` to ask how much workspace it needs, and again with that much.
template <class Routine>
lapack_int with_lapack_workspace(const Call& call, DType type, const Routine& routine) {
  std::complex<float> single;
  std::complex<double> twice;
  routine(BlasData{real_type(type) == DType::float32 ? static_cast<void*>(&single) : &twice}, -1);
  // A float may have rounded the size down.
  const auto size = static_cast<std::int64_t>(twice.real() + std::nextafter(single.real(), HUGE_VALF)) + 1;
  const Buffer work = call.scratch(size * size_of(type));
  return routine(BlasData{work.data()}, lapack_size(call, size));
}

/// Calls `work(item's elements, item)`. OpenBLAS has threads of its own for large items.
template <class Work>
void for_each_lapack_item(const Operand& a, const Work& work) {
  constexpr std::int64_t largest_serial_order = 63;
  const std::int64_t grain = a.rows() * a.cols() <= largest_serial_order * largest_serial_order ? 8 : a.count();
  parallel_ranges(a.count(), grain, [&](std::int64_t first, std::int64_t last) {
    const OpenBlasCaller caller;
    for (std::int64_t item = first; item < last; ++item) {
      work(BlasData{item_address(a, item)}, item);
    }
  });
}

/// The second workspace that some routines need for a complex matrix `a`, of `size` real numbers.
Buffer real_workspace(const Call& call, const Operand& a, std::int64_t size) {
  return is_complex(a.type) ? call.scratch(std::size_t{a.element_size} / 2 * lapack_size(call, size)) : Buffer();
}

struct Lapacke final : VendorLapack {
  void potrf(const Call& call, const Operand& a, std::int32_t* info) const override {
    const lapack_int n = lapack_size(call, a.rows());
    for_each_lapack_item(a, [&](BlasData data, std::int64_t item) {
      info[item] =
          GABLE_LAPACKE(potrf, potrf)(a.type, LAPACK_COL_MAJOR, 'L', n, data, lapack_size(call, a.col_stride()));
    });
  }

  void getrf(const Call& call, const Operand& a, std::int32_t* swaps) const override {
    const lapack_int n = lapack_size(call, a.rows());
    for_each_lapack_item(a, [&](BlasData data, std::int64_t item) {
      GABLE_LAPACKE(getrf, getrf)(a.type, LAPACK_COL_MAJOR, n, n, data, n, swaps + item * n);
    });
  }

  void geqrf(const Call& call, const Operand& a, const Operand& tau) const override {
    const lapack_int m = lapack_size(call, a.rows()), n = lapack_size(call, a.cols());
    for_each_lapack_item(a, [&](BlasData data, std::int64_t item) {
      with_lapack_workspace(call, a.type, [&](BlasData work, lapack_int size) {
        return GABLE_LAPACKE(geqrf, geqrf)(a.type, LAPACK_COL_MAJOR, m, n, data, m, BlasData{item_address(tau, item)},
                                           work, size);
      });
    });
  }

  void orgqr(const Call& call, const Operand& q, const Operand& tau) const override {
    const lapack_int m = lapack_size(call, q.rows()), n = lapack_size(call, q.cols());
    for_each_lapack_item(q, [&](BlasData data, std::int64_t item) {
      with_lapack_workspace(call, q.type, [&](BlasData work, lapack_int size) {
        return GABLE_LAPACKE(orgqr, ungqr)(q.type, LAPACK_COL_MAJOR, m, n, n, data, m,
                                           BlasData{item_address(tau, item)}, work, size);
      });
    });
  }

  void syevd(const Call& call, const Operand& a, bool vectors, const Operand& values,
             std::int32_t* info) const override {
    // Its own count of the workspace must not overflow.
    const lapack_int work_size = lapack_size(call, 1 + 6 * a.rows() + 2 * a.rows() * a.rows());
    const lapack_int n = lapack_size(call, a.rows());
    for_each_lapack_item(a, [&](BlasData data, std::int64_t item) {
      std::vector<lapack_int> integers(3 + 5 * a.rows());
      const Buffer reals = real_workspace(call, a, work_size);
      info[item] = with_lapack_workspace(call, a.type, [&](BlasData work, lapack_int size) {
        const auto run = [&](auto routine, auto... more_work) {
          return routine(LAPACK_COL_MAJOR, vectors ? 'V' : 'N', 'L', n, data, n, BlasData{item_address(values, item)},
                         work, size, more_work..., integers.data(), 3 + 5 * n);
        };
        if (a.type == DType::complex64) return run(LAPACKE_cheevd_work, BlasData{reals.data()}, work_size);
        if (a.type == DType::complex128) return run(LAPACKE_zheevd_work, BlasData{reals.data()}, work_size);
        return a.type == DType::float32 ? run(LAPACKE_ssyevd_work) : run(LAPACKE_dsyevd_work);
      });
    });
  }

  void gesvd(const Call& call, const Operand& a, const Operand& values, const Operand& u, const Operand& vt,
             std::int32_t* info) const override {
    lapack_size(call, (4 * a.cols() + 7) * a.cols());  // likewise
    const lapack_int m = lapack_size(call, a.rows()), n = lapack_size(call, a.cols());
    // From 17/9 rows a column on, gesdd works on the R of a QR factorization.
    const std::int64_t worked_rows = std::min(a.rows(), 2 * a.cols());
    const char job = u.cols() == 0 ? 'N' : u.cols() == n ? 'S' : 'A';
    for_each_lapack_item(a, [&](BlasData data, std::int64_t item) {
      const auto own = [&](const Operand& all) { return BlasData{item_address(all, item)}; };
      std::vector<lapack_int> integers(8 * a.cols());
      const Buffer reals =
          real_workspace(call, a, a.cols() * std::max(5 * a.cols() + 7, 2 * (worked_rows + a.cols()) + 1));
      info[item] = with_lapack_workspace(call, a.type, [&](BlasData work, lapack_int size) {
        const auto run = [&](auto routine, auto... more_work) {
          return routine(LAPACK_COL_MAJOR, job, m, n, data, m, own(values), own(u), m, own(vt), n, work, size,
                         more_work..., integers.data());
        };
        if (a.type == DType::complex64) return run(LAPACKE_cgesdd_work, BlasData{reals.data()});
        if (a.type == DType::complex128) return run(LAPACKE_zgesdd_work, BlasData{reals.data()});
        return a.type == DType::float32 ? run(LAPACKE_sgesdd_work) : run(LAPACKE_dgesdd_work);
      });
    });
  }
};

#undef GABLE_LAPACKE

const Provide<VendorLapack, Lapacke> provide_lapacke;

}  // namespace
}  // namespace gable::detail
