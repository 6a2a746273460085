// What stands in for a vendor's LAPACK. Matrices that are too large for the kernels of eigh and svd go to the CPU's.
#include "gpu/lapack/factorizations.hpp"
#include "runtime/operands/ranges.hpp"
#include "runtime/profile.hpp"

namespace gable::detail::gpu::lapack {
namespace {

/// Host memory that stands in for a contiguous array on the device.
class HostCopy {
 public:
  HostCopy(const Call& call, const Operand& on_device)
      : operand(on_device),
        call_(call),
        on_device_(on_device.data),
        buffer_(Buffer::scratch(on_device.bytes(), Device::cpu())) {
    operand.data = buffer_.data();
    operand.device = Device::cpu();
  }

  void fetch() const { call_.download(operand.data, on_device_, operand.bytes()); }
  void send() const { call_.upload(on_device_, operand.data, operand.bytes()); }

  Operand operand;

 private:
  const Call& call_;
  void* on_device_;
  Buffer buffer_;
};

/// Calls `work(host's call, host's info)`, and sends that `info` to the device.
template <class Work>
void on_host(const Call& call, std::int64_t count, std::int32_t* info, const Work& work) {
  note_work_on_host();
  std::vector<std::int32_t> found(count);
  work(Call(call.operation(), Device::cpu()), found.data());
  call.upload(info, found.data(), count * sizeof *info);
}

struct PortableLapack final : VendorLapack {
  void potrf(const Call& call, const Operand& a, std::int32_t* info) const override { lapack::potrf(call, a, info); }
  void getrf(const Call& call, const Operand& a, std::int32_t* swaps) const override { lapack::getrf(call, a, swaps); }
  void geqrf(const Call& call, const Operand& a, const Operand& tau) const override {
    for (std::int64_t item = 0; item < a.count(); ++item)
      lapack::geqrf(call, range_of(a, item_axis, item, 1), item_address(tau, item));
  }
  void orgqr(const Call& call, const Operand& q, const Operand& tau) const override {
    for (std::int64_t item = 0; item < q.count(); ++item)
      lapack::orgqr(call, range_of(q, item_axis, item, 1), item_address(tau, item));
  }

  void syevd(const Call& call, const Operand& a, bool vectors, const Operand& values,
             std::int32_t* info) const override {
    const HostCopy matrix(call, a), spectrum(call, values);
    matrix.fetch();
    on_host(call, a.count(), info, [&](const Call& host, std::int32_t* found) {
      host.routines<VendorLapack>().syevd(host, matrix.operand, vectors, spectrum.operand, found);
    });
    for (const HostCopy* result : {&matrix, &spectrum}) result->send();
  }

  void gesvd(const Call& call, const Operand& a, const Operand& values, const Operand& u, const Operand& vt,
             std::int32_t* info) const override {
    const HostCopy matrix(call, a), spectrum(call, values), left(call, u), right(call, vt);
    matrix.fetch();
    on_host(call, a.count(), info, [&](const Call& host, std::int32_t* found) {
      host.routines<VendorLapack>().gesvd(host, matrix.operand, spectrum.operand, left.operand, right.operand, found);
    });
    for (const HostCopy* result : {&spectrum, &left, &right}) result->send();
  }
};

}  // namespace

const VendorLapack& portable_lapack() {
  static constexpr PortableLapack routines;
  return routines;
}

}  // namespace gable::detail::gpu::lapack
