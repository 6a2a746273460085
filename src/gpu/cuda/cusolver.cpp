#include <cusolverDn.h>
#include <gable/detail/term.hpp>

#include <utility>

#include "families/blas.hpp"
#include "families/vendor_lapack.hpp"
#include "gpu/cuda/cublas.hpp"
#include "runtime/rehearsal.hpp"

namespace gable::detail::gpu {
namespace {

void check_cusolver(cusolverStatus_t status, const Call& call) {
  if (status == CUSOLVER_STATUS_SUCCESS) return;
  if (status == CUSOLVER_STATUS_ALLOC_FAILED) fail<MemoryError>("{}: cuSOLVER is out of memory", call.operation());
  fail<DeviceError>("{}: cuSOLVER failed with status {}", call.operation(), static_cast<int>(status));
}

/// The thread's handle on the call's stream, and what its routines need for a matrix `a`.
class Solver {
 public:
  Solver(const Call& call, const Operand& a)
      : type(cuda_type(a.type)),
        real(cuda_type(real_type(a.type))),
        call_(call),
        rows_(a.rows()),
        cols_(a.cols()),
        info_(call.scratch(a.count() * sizeof(int))) {
    Rehearsal::interrupt_if_dry();
    handle = ThreadHandles<cusolverDnHandle_t>::get(call, [&] { return created(cusolverDnCreate); });
    params = ThreadHandles<cusolverDnParams_t>::get(call, [&] { return created(cusolverDnCreateParams); });
    check_cusolver(cusolverDnSetStream(handle, cuda_stream(call.stream())), call);
  }

  int* info() const { return static_cast<int*>(info_.data()); }

  /// Calls a routine of the 64-bit interface, whose query takes the same leading arguments.
  template <class Query, class Routine, class... Arguments>
  void run(Query query, Routine routine, int* info, const Arguments&... arguments) const {
    with_workspace([&](auto... sizes) { return query(handle, params, arguments..., sizes...); },
                   [&](auto... work) { return routine(handle, params, arguments..., work..., info); });
  }

  template <class Query, class Routine>
  void with_workspace(const Query& query, const Routine& routine) const {
    std::size_t device_bytes = 0, host_bytes = 0;
    const cusolverStatus_t status = query(&device_bytes, &host_bytes);
    // The arguments are valid, so this is a limit of 32 bits inside. Where it lies depends on the release.
    if (status == CUSOLVER_STATUS_INVALID_VALUE) {
      fail<ArgumentError>("{}: a {}x{} matrix is more than this cuSOLVER takes; compute it on the CPU",
                          call_.operation(), rows_, cols_);
    }
    check_cusolver(status, call_);
    const Buffer on_device = call_.scratch(std::max<std::size_t>(device_bytes, 1));
    std::vector<std::byte> on_host(host_bytes);
    check_cusolver(routine(on_device.data(), device_bytes, on_host.data(), host_bytes), call_);
  }

  cusolverDnHandle_t handle;
  cusolverDnParams_t params;
  cudaDataType type, real;

 private:
  template <class Handle>
  Handle created(cusolverStatus_t (*create)(Handle*)) const {
    Handle made = nullptr;
    check_cusolver(create(&made), call_);
    return made;
  }

  const Call& call_;
  std::int64_t rows_, cols_;
  Buffer info_;
};

int solver_size(const Call& call, std::int64_t size) {
  if (std::in_range<int>(size)) return static_cast<int>(size);
  fail<ArgumentError>("{}: a size of {} is more than cuSOLVER takes", call.operation(), size);
}

/// The batched routines give an item one block, so a few large items are better off one after another.
bool suits_batched_routines(const Operand& a) { return a.count() > 1 && a.rows() <= 16 * a.count(); }

/// The items' addresses, written by the device so that nothing waits.
Storage item_addresses(const Operand& a) {
  Storage addresses = allocate_scratch(describe(DType::int64, 1, 1, 1, a.count()), a.device);
  const Term offset =
      apply(Op::multiply, flat_index(leaf(addresses.operand)), constant(a.item_stride() * a.element_size));
  assign(addresses.operand, apply(Op::add, offset, constant(reinterpret_cast<std::int64_t>(a.data))));
  Rehearsal::interrupt_if_dry();  // since they are then unwritten
  return addresses;
}

struct Cusolver final : VendorLapack {
  void potrf(const Call& call, const Operand& a, std::int32_t* info) const override {
    const Solver solver(call, a);
    const int n = solver_size(call, a.rows());
    if (!suits_batched_routines(a)) {
      for (std::int64_t item = 0; item < a.count(); ++item) {
        solver.run(cusolverDnXpotrf_bufferSize, cusolverDnXpotrf, info + item, CUBLAS_FILL_MODE_LOWER, n, solver.type,
                   item_address(a, item), a.col_stride(), solver.type);
      }
      return;
    }
    const Storage addresses = item_addresses(a);
    const Forms forms{cusolverDnSpotrfBatched, cusolverDnDpotrfBatched, cusolverDnCpotrfBatched,
                      cusolverDnZpotrfBatched};
    check_cusolver(forms(a.type, solver.handle, CUBLAS_FILL_MODE_LOWER, n, BlasData{addresses.operand.data}, n, info,
                         solver_size(call, a.count())),
                   call);
    // This routine takes the other triangle for its workspace.
    const Term l = leaf(a);
    assign(a, where(apply(Op::less, index_along(l, row_axis), index_along(l, col_axis)), cast(constant(0), a.type), l));
  }

  void getrf(const Call& call, const Operand& a, std::int32_t* swaps) const override {
    const Solver solver(call, a);
    const int n = solver_size(call, a.rows());
    if (suits_batched_routines(a)) {
      const Storage addresses = item_addresses(a);
      const Forms forms{cublasSgetrfBatched, cublasDgetrfBatched, cublasCgetrfBatched, cublasZgetrfBatched};
      return check(forms(a.type, cublas(call, a.type), n, BlasData{addresses.operand.data}, n, swaps, solver.info(),
                         solver_size(call, a.count())),
                   call.operation());
    }
    const Storage wide = allocate_scratch(describe(DType::int64, 2, 1, a.count(), n), a.device);
    for (std::int64_t item = 0; item < a.count(); ++item) {
      void* data = item_address(a, item);
      auto* pivots = static_cast<std::int64_t*>(wide.operand.data) + item * n;
      solver.with_workspace(
          [&](auto... sizes) {
            return cusolverDnXgetrf_bufferSize(solver.handle, solver.params, n, n, solver.type, data, n, solver.type,
                                               sizes...);
          },
          [&](auto... work) {
            return cusolverDnXgetrf(solver.handle, solver.params, n, n, solver.type, data, n, pivots, solver.type,
                                    work..., solver.info());
          });
    }
    assign(wrap(describe(DType::int32, 2, 1, a.count(), n), swaps, a.device), cast(leaf(wide.operand), DType::int32));
  }

  void geqrf(const Call& call, const Operand& a, const Operand& tau) const override {
    const Solver solver(call, a);
    for (std::int64_t item = 0; item < a.count(); ++item) {
      solver.run(cusolverDnXgeqrf_bufferSize, cusolverDnXgeqrf, solver.info(), a.rows(), a.cols(), solver.type,
                 item_address(a, item), a.rows(), solver.type, item_address(tau, item), solver.type);
    }
  }

  void orgqr(const Call& call, const Operand& q, const Operand& tau) const override {
    const Solver solver(call, q);
    solver_size(call, q.rows() * q.cols());  // this routine has no 64-bit form
    const int m = static_cast<int>(q.rows()), n = static_cast<int>(q.cols());
    const Forms query{cusolverDnSorgqr_bufferSize, cusolverDnDorgqr_bufferSize, cusolverDnCungqr_bufferSize,
                      cusolverDnZungqr_bufferSize};
    const Forms routine{cusolverDnSorgqr, cusolverDnDorgqr, cusolverDnCungqr, cusolverDnZungqr};
    int size = 0;
    check_cusolver(query(q.type, solver.handle, m, n, n, BlasData{q.data}, m, BlasData{tau.data}, &size), call);
    const Buffer work = call.scratch(std::size_t{q.element_size} * std::max(size, 1));
    for (std::int64_t item = 0; item < q.count(); ++item) {
      check_cusolver(routine(q.type, solver.handle, m, n, n, BlasData{item_address(q, item)}, m,
                             BlasData{item_address(tau, item)}, BlasData{work.data()}, size, solver.info()),
                     call);
    }
  }

  void syevd(const Call& call, const Operand& a, bool vectors, const Operand& values,
             std::int32_t* info) const override {
    const Solver solver(call, a);
    for (std::int64_t item = 0; item < a.count(); ++item) {
      solver.run(cusolverDnXsyevd_bufferSize, cusolverDnXsyevd, info + item,
                 vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR, CUBLAS_FILL_MODE_LOWER, a.rows(),
                 solver.type, item_address(a, item), a.rows(), solver.real, item_address(values, item), solver.type);
    }
  }

  void gesvd(const Call& call, const Operand& a, const Operand& values, const Operand& u, const Operand& vt,
             std::int32_t* info) const override {
    const Solver solver(call, a);
    const signed char job = u.cols() == 0 ? 'N' : u.cols() == a.cols() ? 'S' : 'A';
    for (std::int64_t item = 0; item < a.count(); ++item) {
      solver.run(cusolverDnXgesvd_bufferSize, cusolverDnXgesvd, info + item, job, job, a.rows(), a.cols(), solver.type,
                 item_address(a, item), a.rows(), solver.real, item_address(values, item), solver.type,
                 item_address(u, item), a.rows(), solver.type, item_address(vt, item), a.cols(), solver.type);
    }
  }

  bool try_gesvdp(const Call& call, const Operand& a, const Operand& values, const Operand& u,
                  const Operand& v) const override {
    const Solver solver(call, a);
    const auto with_arguments = [&](auto routine, auto... rest) {
      return routine(solver.handle, solver.params, CUSOLVER_EIG_MODE_VECTOR, u.cols() == a.cols() ? 1 : 0, a.rows(),
                     a.cols(), solver.type, a.data, a.rows(), solver.real, values.data, solver.type, u.data, a.rows(),
                     solver.type, v.data, a.cols(), solver.type, rest...);
    };
    double perturbation = 0;
    solver.with_workspace(
        [&](auto... sizes) { return with_arguments(cusolverDnXgesvdp_bufferSize, sizes...); },
        [&](auto... work) { return with_arguments(cusolverDnXgesvdp, work..., solver.info(), &perturbation); });
    int info = 0;
    call.download(&info, solver.info(), sizeof info);
    return info == 0;
  }
};

const Provide<VendorLapack, Cusolver> provide_cusolver;

}  // namespace
}  // namespace gable::detail::gpu
