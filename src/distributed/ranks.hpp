#pragma once

#include <gable/distributed/fronts.hpp>

#include <chrono>
#include <functional>
#include <span>

#include "runtime/fail.hpp"

// How an error on one rank reaches all. Ranks communicate only straight after `agree`, with nothing that can throw in
// between, and each operation ends with one more. A rank that throws therefore knows where the others will next wait,
// and casts its vote there. An agreement is one small all-reduce. Ranks that wait for it sleep, at once if they
// outnumber the cores.
namespace gable::detail::split {

/// Host memory that goes to a rank or comes from one.
struct Parcel {
  int rank;
  void* data;
  std::int64_t bytes;
};

/// The host's side of a communicator. An error inside MPI itself ends the job.
class Ranks {
 public:
  /// As many numbers as an agreement can sum on its way.
  static constexpr std::size_t most_summed = 32;

  explicit Ranks(MPI_Comm users);
  Ranks(const Ranks&) = delete;
  ~Ranks();

  int rank() const { return rank_; }
  int size() const { return size_; }
  int local_rank() const { return local_rank_; }
  int local_size() const { return local_size_; }
  MPI_Comm native() const { return comm_; }

  /// Runs one operation, and gives its result. All that follows is called only inside it.
  template <class Work>
  auto together(const char* operation, const Work& work) {
    if constexpr (std::is_void_v<decltype(work())>) {
      run(operation, std::cref(work));
    } else {
      std::optional<decltype(work())> result;
      run(operation, [&] { result.emplace(work()); });
      return std::move(*result);
    }
  }

  /// Throws on all ranks if one has failed, or if their claims differ. Otherwise it sums `numbers` over them.
  void agree(std::string_view claim, std::span<double> numbers = {});

  /// Each rank's `own`, one after another.
  std::vector<std::int64_t> gather(std::span<const std::int64_t> own);
  std::vector<std::int64_t> gather(std::int64_t own) { return gather({&own, 1}); }
  std::int64_t total(std::int64_t own);
  bool any(bool here) { return total(here ? 1 : 0) != 0; }
  /// The text of rank 0.
  std::string broadcast(std::string text);

  /// `meanwhile` runs while the parcels travel. Each has its counterpart on the other rank, in the same order.
  void exchange(std::span<const Parcel> out, std::span<const Parcel> in, const std::function<void()>& meanwhile = {});

  /// Sends `lists[r]` to rank r, and gives what each rank sent here.
  template <class T>
  std::vector<std::vector<T>> deal(std::vector<std::vector<T>> lists) {
    std::vector<std::int64_t> counts(size_);
    for (int r = 0; r < size_; ++r) counts[r] = std::ssize(lists[r]);
    counts = swap_counts(counts);
    std::vector<std::vector<T>> received(size_);
    received[rank_].swap(lists[rank_]);
    std::vector<Parcel> out, in;
    for (int r = 0; r < size_; ++r) {
      if (r == rank_) continue;
      received[r].resize(counts[r]);
      out.push_back({r, lists[r].data(), std::ssize(lists[r]) * std::int64_t{sizeof(T)}});
      in.push_back({r, received[r].data(), counts[r] * std::int64_t{sizeof(T)}});
    }
    exchange(out, in);
    return received;
  }

  /// Waits, and leaves the core to others once that takes long.
  void finish(std::span<MPI_Request> requests) const;
  template <class Start>
  void complete(const Start& start) const {
    MPI_Request request = MPI_REQUEST_NULL;
    start(&request);
    finish({&request, 1});
  }

 private:
  struct Ballot;

  void run(const char* operation, const std::function<void()>& work);
  void vote(Ballot& ballot);
  std::string text_of(int rank, std::string text);
  std::vector<std::int64_t> swap_counts(const std::vector<std::int64_t>& counts);
  /// `own` is this rank's error, if it has one.
  std::exception_ptr shared_error(const Ballot& result, const std::exception_ptr& own, const char* operation);
  [[noreturn]] void throw_on_all(const std::exception_ptr& error);

  MPI_Comm comm_ = MPI_COMM_NULL;
  MPI_Datatype ballot_type_ = MPI_DATATYPE_NULL;
  MPI_Op count_ballots_ = MPI_OP_NULL;
  int rank_ = 0;
  int size_ = 1;
  int local_rank_ = 0;
  int local_size_ = 1;
  std::chrono::microseconds patience_{200};  ///< how long a wait spins
  const char* operation_ = "";
  int depth_ = 0;  ///< of operations within operations
  std::exception_ptr known_to_all_;
};

}  // namespace gable::detail::split
