#include "distributed/carrier.hpp"

#ifdef GABLE_HAS_NCCL

#include <dlfcn.h>
#include <nccl.h>

namespace gable::detail::split {
namespace {

/// NCCL, loaded on first use: it takes hundreds of megabytes, and most machines lack it.
class NcclLibrary {
  void* library_ = open();

 public:
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define GABLE_NCCL_FUNCTION(name) decltype(&nccl##name) name = find<decltype(&nccl##name)>("nccl" #name)
  GABLE_NCCL_FUNCTION(GetErrorString);
  GABLE_NCCL_FUNCTION(GetUniqueId);
  GABLE_NCCL_FUNCTION(CommInitRank);
  GABLE_NCCL_FUNCTION(CommDestroy);
  GABLE_NCCL_FUNCTION(CommAbort);
  GABLE_NCCL_FUNCTION(GroupStart);
  GABLE_NCCL_FUNCTION(GroupEnd);
  GABLE_NCCL_FUNCTION(AllReduce);
  GABLE_NCCL_FUNCTION(AllGather);
  GABLE_NCCL_FUNCTION(Send);
  GABLE_NCCL_FUNCTION(Recv);
#undef GABLE_NCCL_FUNCTION

  void check(ncclResult_t status) const {
    if (status != ncclSuccess) fail<DeviceError>("NCCL: {}", GetErrorString(status));
  }

 private:
  static void* open() {
    void* library = dlopen("libnccl.so.2", RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) library = dlopen(GABLE_CUDA_LIBRARY_DIR "/libnccl.so.2", RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) fail<DeviceError>("NCCL cannot be loaded: {}", dlerror());
    return library;
  }
  template <class Function>
  Function find(const char* name) const {
    void* function = dlsym(library_, name);
    if (function == nullptr) fail<DeviceError>("NCCL is too old: it lacks {}", name);
    return reinterpret_cast<Function>(function);
  }
};

class NcclCarrier final : public Carrier {
 public:
  NcclCarrier(Ranks& ranks, Device device) : ranks_(ranks), side_(Stream::create(device)) {
    ncclUniqueId id{};
    if (ranks.rank() == 0) nccl_.check(nccl_.GetUniqueId(&id));
    const Call call("Communicator", device);
    ranks.broadcast({id.internal, sizeof id.internal}).copy(id.internal, sizeof id.internal);
    nccl_.check(nccl_.CommInitRank(&comm_, ranks.size(), id, ranks.rank()));
  }
  ~NcclCarrier() override {
    if (comm_ == nullptr) return;
    wait_quietly(side_.device());
    nccl_.CommDestroy(comm_);
  }

  Transport transport() const override { return Transport::nccl; }

  void sum(const Call& call, std::string_view claim, std::span<const Operand> arrays) override {
    queue(claim, [&] {
      for (const Operand& a : arrays) {
        const DType type = summed_type(a);
        const ncclDataType_t native = type == DType::float32   ? ncclFloat32
                                      : type == DType::float64 ? ncclFloat64
                                                               : ncclInt64;
        nccl_.check(
            nccl_.AllReduce(a.data, a.data, summed_count(a), native, ncclSum, comm_, native_stream(call.stream())));
      }
    });
  }

  void stack(const Call& call, std::string_view claim, const Operand& own, const Operand& all) override {
    queue(claim, [&] {
      nccl_.check(nccl_.AllGather(own.data, all.data, own.bytes(), ncclChar, comm_, native_stream(call.stream())));
    });
  }

  // NCCL's kernel is queued first, or it would find the card full.
  void exchange(const Call& call, std::span<const Message> out, std::span<const Message> in,
                const std::function<void()>& meanwhile) override {
    const Branch branch(call, side_);
    const auto post = [&](std::span<const Message> messages, auto start) {
      for (const auto& [rank, array] : messages) {
        if (!array.empty())
          nccl_.check(start(array.data, array.bytes(), ncclChar, rank, comm_, native_stream(branch.stream())));
      }
    };
    queue("an exchange", [&] {
      post(out, nccl_.Send);
      post(in, nccl_.Recv);
    });
    if (meanwhile) meanwhile();
  }

 private:
  static cudaStream_t native_stream(StreamHandle stream) { return static_cast<cudaStream_t>(stream); }

  /// The hosts agree again afterwards, with no wait for the devices: where one rank could not queue its part, the
  /// others' kernels would never end.
  template <class Calls>
  void queue(std::string_view claim, const Calls& calls) {
    if (comm_ == nullptr) fail<DeviceError>("NCCL has failed before on this Communicator; make another");
    ranks_.agree(claim);
    try {
      ranks_.together("NCCL", [&] {
        nccl_.check(nccl_.GroupStart());
        try {
          calls();
        } catch (...) {
          nccl_.GroupEnd();
          throw;
        }
        nccl_.check(nccl_.GroupEnd());
      });
    } catch (...) {
      nccl_.CommAbort(std::exchange(comm_, nullptr));
      throw;
    }
  }

  NcclLibrary nccl_;
  Ranks& ranks_;
  Stream side_;
  ncclComm_t comm_ = nullptr;
};

}  // namespace

std::unique_ptr<Carrier> make_nccl_carrier(Ranks& ranks, Device device) {
  return ranks.together("Communicator", [&] { return std::make_unique<NcclCarrier>(ranks, device); });
}

}  // namespace gable::detail::split

#else

std::unique_ptr<gable::detail::split::Carrier> gable::detail::split::make_nccl_carrier(Ranks& /*ranks*/,
                                                                                       Device /*device*/) {
  fail<DeviceError>("NCCL cannot be used: Gable was built without nccl.h");
}

#endif
