#pragma once

#include "distributed/carrier.hpp"
#include "io/rows/rows.hpp"

namespace gable::detail::split {

/// What a Communicator holds: the ranks, this one's device, and the way between the devices.
class Group : public Ranks {
 public:
  Group(MPI_Comm users, const CommunicatorOptions& options);

  Device device() const { return device_; }
  Transport transport() const { return carrier_->transport(); }
  std::int64_t bytes_sent() const { return bytes_sent_; }

  // As `Carrier`'s, inside `together`.
  void sum(std::span<const Operand> arrays);
  /// A matrix whose row r is rank r's contiguous `own`.
  Storage stack(const Operand& own);
  void send_and_receive(std::span<const Message> out, std::span<const Message> in,
                        const std::function<void()>& meanwhile = {});

  /// The same on all ranks, if they ask straight after an agreement.
  std::int64_t next_serial() { return ++serials_; }

  /// Throws DeviceError unless `a` lies on this rank's device.
  void require_here(const char* operation, const Operand& a) const;

 private:
  void choose_carrier(std::optional<Transport> wanted);
  std::string obstacle_to_nccl(bool insisting);

  Device device_;
  std::unique_ptr<Carrier> carrier_;
  std::int64_t bytes_sent_ = 0;
  std::int64_t serials_ = 0;
};

inline Group& group_of(const Partition& rows) { return group_of(rows.communicator()); }

inline RowRange range_of(const Partition& rows, int rank) { return {rows.first(rank), rows.count(rank)}; }
inline RowRange range_of(const Partition& rows) { return {rows.first(), rows.count()}; }
/// For a claim: a short text that tells one way of giving rows to the ranks from another.
std::string fingerprint(int ranks, const std::function<RowRange(int rank)>& rows_of);
std::string fingerprint(const Partition& rows);
RowRange even_share(std::int64_t rows, int rank, int ranks);

}  // namespace gable::detail::split
