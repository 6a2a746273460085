#pragma once

#include <gable/stream.hpp>

#include "distributed/ranks.hpp"
#include "runtime/call.hpp"

namespace gable::detail::split {

/// A contiguous array on this rank's device that goes to a rank or comes from one.
struct Message {
  int rank;
  Operand array;
};

/// Moves contiguous arrays between the ranks' devices, in the order of the call's stream. Each step opens with an
/// agreement on `claim`.
class Carrier {
 public:
  virtual ~Carrier() = default;

  virtual Transport transport() const = 0;
  /// Replaces each array, of int64 or of real or complex numbers, with its sum over the ranks.
  virtual void sum(const Call& call, std::string_view claim, std::span<const Operand> arrays) = 0;
  /// `all` gets the `own` of each rank, one after another.
  virtual void stack(const Call& call, std::string_view claim, const Operand& own, const Operand& all) = 0;
  /// What `meanwhile` queues or does runs beside the exchange.
  virtual void exchange(const Call& call, std::span<const Message> out, std::span<const Message> in,
                        const std::function<void()>& meanwhile) = 0;
};

/// While it lives, `side` runs beside the call's stream, from the point that it has now reached.
class Branch {
 public:
  Branch(const Call& call, const Stream& side) : call_(call), side_(side.native().handle) {
    call.backend().order(call.stream(), side_);
  }
  Branch(const Branch&) = delete;
  ~Branch() {
    try {
      call_.backend().order(side_, call_.stream());
    } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch): a device that has failed says so at its next use
    }
  }

  StreamHandle stream() const { return side_; }

 private:
  const Call& call_;
  StreamHandle side_;
};

/// Sums add the parts of complex numbers apart.
inline DType summed_type(const Operand& a) { return real_type(a.type); }
inline std::int64_t summed_count(const Operand& a) { return a.size() * (is_complex(a.type) ? 2 : 1); }

std::unique_ptr<Carrier> make_mpi_carrier(Ranks& ranks, Device device);
/// Throws DeviceError on all ranks if any cannot use NCCL.
std::unique_ptr<Carrier> make_nccl_carrier(Ranks& ranks, Device device);

}  // namespace gable::detail::split
