#include <algorithm>

#include "distributed/carrier.hpp"

namespace gable::detail::split {
namespace {

/// Arrays where MPI can reach them: the CPU's in place, and a GPU's in pinned memory.
class Staging {
 public:
  Staging(const Call& call, std::span<const Operand> arrays) : call_(call), arrays_(arrays) {
    constexpr std::int64_t alignment = 16;
    std::int64_t bytes = 0;
    for (const Operand& a : arrays) {
      offsets_.push_back(bytes);
      bytes += (a.bytes() + alignment - 1) / alignment * alignment;
    }
    if (call.device().is_gpu()) pinned_ = Buffer::scratch(bytes, call.device(), Memory::pinned);
  }

  char* operator[](std::size_t k) const {
    return is_in_place() ? static_cast<char*>(arrays_[k].data) : static_cast<char*>(pinned_.data()) + offsets_[k];
  }

  void to_host(StreamHandle stream) const {
    for (std::size_t k = 0; k < arrays_.size(); ++k) copy((*this)[k], arrays_[k].data, k, stream);
  }
  void to_device(StreamHandle stream) const {
    for (std::size_t k = 0; k < arrays_.size(); ++k) copy(arrays_[k].data, (*this)[k], k, stream);
  }

 private:
  bool is_in_place() const { return pinned_.data() == nullptr; }
  void copy(void* to, const void* from, std::size_t k, StreamHandle stream) const {
    const auto bytes = static_cast<std::size_t>(arrays_[k].bytes());
    if (!is_in_place() && bytes != 0) call_.backend().copy({to, from, bytes}, stream);
  }

  const Call& call_;
  std::span<const Operand> arrays_;
  std::vector<std::int64_t> offsets_;
  Buffer pinned_;
};

class StagedMessages {
 public:
  StagedMessages(const Call& call, std::span<const Message> messages)
      : arrays_(arrays_of(messages)), staging(call, arrays_) {
    for (std::size_t k = 0; k < messages.size(); ++k)
      parcels.push_back({messages[k].rank, staging[k], arrays_[k].bytes()});
  }

 private:
  static std::vector<Operand> arrays_of(std::span<const Message> messages) {
    std::vector<Operand> arrays(messages.size());
    std::ranges::transform(messages, arrays.begin(), &Message::array);
    return arrays;
  }

  std::vector<Operand> arrays_;

 public:
  Staging staging;
  std::vector<Parcel> parcels;
};

class MpiCarrier final : public Carrier {
 public:
  MpiCarrier(Ranks& ranks, Device device) : ranks_(ranks), side_(Stream::create(device)) {}

  Transport transport() const override { return Transport::mpi; }

  void sum(const Call& call, std::string_view claim, std::span<const Operand> arrays) override {
    const Staging host(call, arrays);
    host.to_host(call.stream());
    call.wait();
    std::size_t count = 0;
    for (const Operand& a : arrays) count += is_integer(a.type) ? Ranks::most_summed + 1 : summed_count(a);
    if (count <= Ranks::most_summed) {
      sum_in_agreement(claim, arrays, host);
    } else {
      ranks_.agree(claim);
      for (std::size_t k = 0; k < arrays.size(); ++k) sum_in_place(arrays[k], host[k]);
    }
    host.to_device(call.stream());
  }

  void stack(const Call& call, std::string_view claim, const Operand& own, const Operand& all) override {
    if (own.bytes() > INT32_MAX) fail<ShapeError>("{}: {} partial results are too many", call.operation(), own.size());
    const Staging from(call, {&own, 1}), to(call, {&all, 1});
    from.to_host(call.stream());
    call.wait();
    ranks_.agree(claim);
    const int bytes = static_cast<int>(own.bytes());
    ranks_.complete([&](MPI_Request* request) {
      MPI_Iallgather(from[0], bytes, MPI_BYTE, to[0], bytes, MPI_BYTE, ranks_.native(), request);
    });
    to.to_device(call.stream());
  }

  void exchange(const Call& call, std::span<const Message> out, std::span<const Message> in,
                const std::function<void()>& meanwhile) override {
    const StagedMessages from(call, out), to(call, in);
    if (call.device().is_cpu()) return ranks_.exchange(from.parcels, to.parcels, meanwhile);
    const Branch branch(call, side_);
    from.staging.to_host(branch.stream());
    if (meanwhile) meanwhile();
    call.backend().wait(branch.stream());
    ranks_.exchange(from.parcels, to.parcels);
    to.staging.to_device(branch.stream());
  }

 private:
  /// A few numbers ride on the agreement, which saves a round.
  void sum_in_agreement(std::string_view claim, std::span<const Operand> arrays, const Staging& host) {
    double numbers[Ranks::most_summed] = {};
    const auto each_number = [&](const auto& visit) {
      double* number = numbers;
      for (std::size_t k = 0; k < arrays.size(); ++k) {
        for (std::int64_t i = 0; i < summed_count(arrays[k]); ++i, ++number) {
          summed_type(arrays[k]) == DType::float32 ? visit(reinterpret_cast<float*>(host[k])[i], *number)
                                                   : visit(reinterpret_cast<double*>(host[k])[i], *number);
        }
      }
    };
    each_number([](auto& element, double& number) { number = element; });
    ranks_.agree(claim, numbers);
    each_number([]<class T>(T& element, double& number) { element = static_cast<T>(number); });
  }

  void sum_in_place(const Operand& a, char* data) const {
    constexpr std::int64_t longest = 1 << 24;  // which also bounds MPI's own scratch
    const DType type = summed_type(a);
    MPI_Datatype native = type == DType::float32 ? MPI_FLOAT : type == DType::float64 ? MPI_DOUBLE : MPI_INT64_T;
    for (std::int64_t done = 0; done < summed_count(a); done += longest) {
      const int count = static_cast<int>(std::min(summed_count(a) - done, longest));
      MPI_Allreduce(MPI_IN_PLACE, data + done * size_of(type), count, native, MPI_SUM, ranks_.native());
    }
  }

  Ranks& ranks_;
  Stream side_;
};

}  // namespace

std::unique_ptr<Carrier> make_mpi_carrier(Ranks& ranks, Device device) {
  return std::make_unique<MpiCarrier>(ranks, device);
}

}  // namespace gable::detail::split
