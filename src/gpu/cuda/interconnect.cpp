#include "runtime/devices/interconnect.hpp"

#include <mutex>
#include <set>

#include "gpu/cuda/status.hpp"

namespace gable::detail::gpu {
namespace {

struct CudaInterconnect final : Interconnect {
  std::string identity(const Call& call) const override {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, call.device().index()), "cudaGetDeviceProperties");
    return {properties.uuid.bytes, sizeof properties.uuid.bytes};
  }

  void connect(const Call& call, Device other) const override {
    static std::mutex mutex;
    static auto& tried = *new std::set<std::pair<int, int>>;
    const std::lock_guard lock(mutex);
    if (!tried.emplace(call.device().index(), other.index()).second) return;
    // It fails if the user has done it already, or if the cards have no link. The copy is right either way.
    if (cudaDeviceEnablePeerAccess(other.index(), 0) != cudaSuccess) cudaGetLastError();
  }
};

const Provide<Interconnect, CudaInterconnect> provide_interconnect;

}  // namespace
}  // namespace gable::detail::gpu
