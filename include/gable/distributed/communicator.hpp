#pragma once

#include <gable/device.hpp>

#include <mpi.h>

#include <functional>
#include <memory>
#include <optional>

namespace gable {

namespace detail::split {
class Group;
}

/// What carries arrays between ranks. For a GPU, MPI goes through pinned host memory.
enum class Transport : std::uint8_t { mpi, nccl };

/// What a Communicator otherwise chooses for itself.
struct CommunicatorOptions {
  /// This rank's device. By default the CPU if that is the default device, and otherwise one GPU of that kind after
  /// another for the ranks of a machine.
  std::optional<Device> device = {};
  /// By default GABLE_TRANSPORT, else NCCL if each rank has a GPU of its own and can load it, else MPI.
  std::optional<Transport> transport = {};
};

/// The ranks of an MPI communicator, and their devices. Copies name the same one. One thread uses it at a time.
class GABLE_API Communicator {
 public:
  /// Works on a duplicate of `ranks`. MPI must have been started. All ranks have devices of one kind.
  explicit Communicator(MPI_Comm ranks, const CommunicatorOptions& options = {});

  int rank() const;
  int size() const;
  /// The same among the ranks of this machine.
  int local_rank() const;
  int local_size() const;
  Device device() const;
  Transport transport() const;
  /// The bytes of arrays that this rank has handed to the transport.
  std::int64_t bytes_sent() const;

  /// Runs `work` on each rank. If it throws on any, this throws on all, with the message of the lowest such rank, even
  /// while others wait in one of this communicator's operations inside it.
  void together(const std::function<void()>& work) const;

  friend detail::split::Group& group_of(const Communicator& world) { return *world.group_; }
  friend bool operator==(const Communicator&, const Communicator&) = default;

 private:
  std::shared_ptr<detail::split::Group> group_;
};

/// Which rows each rank has: a run of them, in the order of the ranks. A run may be empty.
class GABLE_API Partition {
 public:
  /// Even shares, with one row more for the first ranks where they do not come out.
  Partition(const Communicator& world, std::int64_t rows);
  /// Each rank says how many it has.
  static Partition from_local_rows(const Communicator& world, std::int64_t count);

  const Communicator& communicator() const { return world_; }
  /// Of all ranks.
  std::int64_t rows() const { return starts_->back(); }
  /// The first row, and the number of rows, of this rank or of another. Throws IndexError if there is no such rank.
  std::int64_t first() const { return first(world_.rank()); }
  std::int64_t count() const { return count(world_.rank()); }
  std::int64_t first(int rank) const;
  std::int64_t count(int rank) const;
  /// The rank that has a row. Throws IndexError.
  int owner(std::int64_t row) const;

  friend bool operator==(const Partition& a, const Partition& b) {
    return a.world_ == b.world_ && (a.starts_ == b.starts_ || *a.starts_ == *b.starts_);
  }

 private:
  Partition(Communicator world, std::vector<std::int64_t> starts);

  Communicator world_;
  std::shared_ptr<const std::vector<std::int64_t>> starts_;
};

}  // namespace gable
