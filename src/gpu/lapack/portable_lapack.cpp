// The LAPACK family with no vendor library. The iterations of eigh and svd have no kernels, and go to the CPU's LAPACK.
#include "gpu/lapack/factorizations.hpp"
#include "runtime/profile.hpp"

namespace gable::detail::gpu::lapack {
namespace {

/// Host memory that stands in for some of the device's.
class HostCopy {
 public:
  HostCopy(const Call& call, void* on_device, std::size_t bytes)
      : call_(call), on_device_(on_device), bytes_(bytes), buffer_(Buffer::scratch(bytes, Device::cpu())) {}

  void* data() const { return buffer_.data(); }

  /// The device's contiguous matrix `a`, brought here.
  Operand fetch(Operand a) const {
    call_.download(data(), on_device_, bytes_);
    a.data = data();
    a.device = Device::cpu();
    return a;
  }
  void send() const { call_.upload(on_device_, data(), bytes_); }

 private:
  const Call& call_;
  void* on_device_;
  std::size_t bytes_;
  Buffer buffer_;
};

std::size_t bytes_of_values(const Operand& a) { return a.cols() * a.element_size / (is_complex(a.type) ? 2 : 1); }

struct PortableLapack final : Lapack {
  void potrf(const Call& call, const Operand& a, std::int32_t* info) const override { lapack::potrf(call, a, info); }
  void getrf(const Call& call, const Operand& a, std::int32_t* swaps) const override { lapack::getrf(call, a, swaps); }
  void geqrf(const Call& call, const Operand& a, void* tau) const override { lapack::geqrf(call, a, tau); }
  void orgqr(const Call& call, const Operand& q, void* tau) const override { lapack::orgqr(call, q, tau); }

  bool syevd(const Call& call, const Operand& a, void* values) const override {
    note_work_on_host();
    const HostCopy matrix(call, a.data, a.bytes()), spectrum(call, values, bytes_of_values(a));
    const Call host(call.operation(), Device::cpu());
    if (!host.routines<Lapack>().syevd(host, matrix.fetch(a), spectrum.data())) return false;
    for (const HostCopy* result : {&matrix, &spectrum}) result->send();
    return true;
  }

  bool gesvd(const Call& call, const Operand& a, void* values, void* u, void* vt) const override {
    note_work_on_host();
    const HostCopy matrix(call, a.data, a.bytes()), spectrum(call, values, bytes_of_values(a));
    const HostCopy left(call, u, a.bytes()), right(call, vt, a.cols() * a.cols() * a.element_size);
    const Call host(call.operation(), Device::cpu());
    if (!host.routines<Lapack>().gesvd(host, matrix.fetch(a), spectrum.data(), left.data(), right.data())) return false;
    for (const HostCopy* result : {&spectrum, &left, &right}) result->send();
    return true;
  }
};

}  // namespace

const Lapack& portable_lapack() {
  static constexpr PortableLapack routines;
  return routines;
}

}  // namespace gable::detail::gpu::lapack
