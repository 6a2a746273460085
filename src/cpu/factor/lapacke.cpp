#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
#include <complex>
// After the types above, or it would take C's.
#include <lapacke.h>

#include <cmath>
#include <limits>
#include <utility>

#include "cpu/dense/openblas.hpp"
#include "ops/dense/vendor.hpp"
#include "ops/factor/routines.hpp"
#include "runtime/fail.hpp"

// The _work forms neither scan for NaN nor allocate, so that errors and memory are Gable's own.
namespace gable::detail {
namespace {

lapack_int lapack_size(const Call& call, std::int64_t size) {
  if (std::in_range<lapack_int>(size)) return static_cast<lapack_int>(size);
  fail<ArgumentError>("{}: a size of {} is more than LAPACK takes", call.operation(), size);
}

template <class Single, class Double, class... Arguments>
lapack_int run_lapack(DType type, Single single, Double twice, const Arguments&... arguments) {
  return type == DType::float32 ? single(LAPACK_COL_MAJOR, arguments...) : twice(LAPACK_COL_MAJOR, arguments...);
}

/// Calls `routine(work, size)` to ask how much workspace it needs, and again with that much.
template <class Routine>
lapack_int with_lapack_workspace(const Call& call, DType type, const Routine& routine) {
  match_openblas_threads();
  float single = 0;
  double twice = 0;
  routine(BlasData{type == DType::float32 ? static_cast<void*>(&single) : &twice}, -1);
  // A float may have rounded the size down.
  const auto size = static_cast<std::int64_t>(twice + std::nextafter(single, HUGE_VALF)) + 1;
  const Buffer work = call.scratch(size * size_of(type));
  return routine(BlasData{work.data()}, lapack_size(call, size));
}

/// Calls `work(item's elements, item)`. OpenBLAS has threads of its own for large items.
template <class Work>
void for_each_lapack_item(const Operand& a, const Work& work) {
  constexpr std::int64_t largest_serial_order = 63;
  match_openblas_threads();
  const std::int64_t grain = a.rows() <= largest_serial_order ? 8 : a.count();
  parallel_ranges(a.count(), grain, [&](std::int64_t first, std::int64_t last) {
    for (std::int64_t item = first; item < last; ++item) {
      work(BlasData{static_cast<std::byte*>(a.data) + item * a.item_stride() * a.element_size}, item);
    }
  });
}

struct Lapacke final : Lapack {
  void potrf(const Call& call, const Operand& a, std::int32_t* info) const override {
    const lapack_int n = lapack_size(call, a.rows());
    for_each_lapack_item(a, [&](BlasData data, std::int64_t item) {
      info[item] =
          run_lapack(a.type, LAPACKE_spotrf_work, LAPACKE_dpotrf_work, 'L', n, data, lapack_size(call, a.col_stride()));
    });
  }

  void getrf(const Call& call, const Operand& a, std::int32_t* swaps) const override {
    const lapack_int n = lapack_size(call, a.rows());
    for_each_lapack_item(a, [&](BlasData data, std::int64_t item) {
      run_lapack(a.type, LAPACKE_sgetrf_work, LAPACKE_dgetrf_work, n, n, data, n, swaps + item * n);
    });
  }

  void geqrf(const Call& call, const Operand& a, void* tau) const override {
    const lapack_int m = lapack_size(call, a.rows()), n = lapack_size(call, a.cols());
    with_lapack_workspace(call, a.type, [&](BlasData work, lapack_int size) {
      return run_lapack(a.type, LAPACKE_sgeqrf_work, LAPACKE_dgeqrf_work, m, n, BlasData{a.data}, m, BlasData{tau},
                        work, size);
    });
  }

  void orgqr(const Call& call, const Operand& q, void* tau) const override {
    const lapack_int m = lapack_size(call, q.rows()), n = lapack_size(call, q.cols());
    with_lapack_workspace(call, q.type, [&](BlasData work, lapack_int size) {
      return run_lapack(q.type, LAPACKE_sorgqr_work, LAPACKE_dorgqr_work, m, n, n, BlasData{q.data}, m, BlasData{tau},
                        work, size);
    });
  }

  bool syevd(const Call& call, const Operand& a, void* values) const override {
    lapack_size(call, 1 + 6 * a.rows() + 2 * a.size());  // its own count of the workspace must not overflow
    const lapack_int n = lapack_size(call, a.rows());
    std::vector<lapack_int> integers(3 + 5 * a.rows());
    return with_lapack_workspace(call, a.type, [&](BlasData work, lapack_int size) {
             return run_lapack(a.type, LAPACKE_ssyevd_work, LAPACKE_dsyevd_work, 'V', 'L', n, BlasData{a.data}, n,
                               BlasData{values}, work, size, integers.data(), 3 + 5 * n);
           }) == 0;
  }

  bool gesvd(const Call& call, const Operand& a, void* values, void* u, void* vt) const override {
    lapack_size(call, (4 * a.cols() + 7) * a.cols());  // likewise
    const lapack_int m = lapack_size(call, a.rows()), n = lapack_size(call, a.cols());
    std::vector<lapack_int> integers(8 * a.cols());
    return with_lapack_workspace(call, a.type, [&](BlasData work, lapack_int size) {
             return run_lapack(a.type, LAPACKE_sgesdd_work, LAPACKE_dgesdd_work, 'S', m, n, BlasData{a.data}, m,
                               BlasData{values}, BlasData{u}, m, BlasData{vt}, n, work, size, integers.data());
           }) == 0;
  }
};

const Provide<Lapack, Lapacke> provide_lapacke;

}  // namespace
}  // namespace gable::detail
