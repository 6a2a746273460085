#include "distributed/ranks.hpp"

#include <algorithm>
#include <chrono>
#include <climits>
#include <numeric>
#include <thread>

namespace gable::detail::split {
namespace {

/// The classes of error that keep their type between ranks, each before its base.
template <class... Errors>
struct ErrorTypes {
  static int index_of(const std::exception& error) {
    const bool matches[] = {dynamic_cast<const Errors*>(&error) != nullptr..., true};
    return static_cast<int>(std::ranges::find(matches, true) - matches);
  }
  static std::exception_ptr make(int index, const std::string& message) {
    const std::exception_ptr all[] = {std::make_exception_ptr(Errors(message))...,
                                      std::make_exception_ptr(Error(message))};
    return all[index];
  }
};
using KeptTypes =
    ErrorTypes<ShapeError, IndexError, ArgumentError, DeviceError, MemoryError, NumericalError, FileError, Error>;

/// The index of its type as one character, and then its message. `foreign` tells whether it is none of Gable's.
std::string encoded(const std::exception_ptr& error, const char* operation, bool& foreign) {
  const auto encode = [](const std::exception& e) {
    return static_cast<char>(KeptTypes::index_of(e)) + std::string(e.what());
  };
  try {
    std::rethrow_exception(error);
  } catch (const Error& e) {
    return encode(e);
  } catch (const std::bad_alloc&) {
    return encode(MemoryError(fmt::format("{}: the host has no memory left", operation)));
  } catch (const std::exception& e) {
    foreign = true;
    return encode(e);
  } catch (...) {
    foreign = true;
    return encode(Error(fmt::format("{}: something was thrown that is no std::exception", operation)));
  }
}

}  // namespace

struct Ranks::Ballot {
  struct Claim {
    std::uint64_t hash;
    std::int64_t rank;
  };

  int first_failure = INT_MAX;
  int failures = 0;
  int leaving = 0;  ///< ranks whose error has reached their outermost operation
  Claim least{}, greatest{};
  double sums[most_summed] = {};

  void add(const Ballot& other) {
    first_failure = std::min(first_failure, other.first_failure);
    failures += other.failures;
    leaving += other.leaving;
    if (std::tie(other.least.hash, other.least.rank) < std::tie(least.hash, least.rank)) least = other.least;
    if (std::tie(other.greatest.hash, greatest.rank) > std::tie(greatest.hash, other.greatest.rank))
      greatest = other.greatest;
    for (std::size_t k = 0; k < most_summed; ++k) sums[k] += other.sums[k];
  }
};

Ranks::Ranks(MPI_Comm users) {
  int started = 0, ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  if (started == 0 || ended != 0) fail<ArgumentError>("Communicator: MPI is not running; call MPI_Init first");
  if (users == MPI_COMM_NULL) fail<ArgumentError>("Communicator: the communicator is MPI_COMM_NULL");
  if (MPI_Comm_dup(users, &comm_) != MPI_SUCCESS) fail<Error>("Communicator: MPI cannot duplicate the communicator");
  MPI_Comm_set_errhandler(comm_, MPI_ERRORS_ARE_FATAL);
  MPI_Comm_rank(comm_, &rank_);
  MPI_Comm_size(comm_, &size_);
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(native(), MPI_COMM_TYPE_SHARED, rank(), MPI_INFO_NULL, &machine);
  MPI_Comm_rank(machine, &local_rank_);
  MPI_Comm_size(machine, &local_size_);
  MPI_Comm_free(&machine);
  // Where ranks share cores, one that spins keeps the one that it waits for from running.
  if (local_size_ > static_cast<int>(std::thread::hardware_concurrency())) patience_ = {};
  MPI_Type_contiguous(sizeof(Ballot), MPI_BYTE, &ballot_type_);
  MPI_Type_commit(&ballot_type_);
  const auto count = [](void* in, void* out, int* ballots, MPI_Datatype* /*type*/) {
    for (int k = 0; k < *ballots; ++k) static_cast<Ballot*>(out)[k].add(static_cast<const Ballot*>(in)[k]);
  };
  MPI_Op_create(count, 1, &count_ballots_);
}

Ranks::~Ranks() {
  int ended = 0;
  MPI_Finalized(&ended);
  if (ended != 0) return;
  MPI_Op_free(&count_ballots_);
  MPI_Type_free(&ballot_type_);
  MPI_Comm_free(&comm_);
}

void Ranks::finish(std::span<MPI_Request> requests) const {
  using namespace std::chrono_literals;
  const auto start = std::chrono::steady_clock::now();
  for (int done = 0;
       MPI_Testall(static_cast<int>(requests.size()), requests.data(), &done, MPI_STATUSES_IGNORE), done == 0;) {
    // A nap is a small part of the wait so far, so it can lengthen that only by as much.
    const std::chrono::nanoseconds waited = std::chrono::steady_clock::now() - start;
    if (waited >= patience_) std::this_thread::sleep_for(std::min<std::chrono::nanoseconds>(waited / 16, 200us));
  }
}

void Ranks::run(const char* operation, const std::function<void()>& work) {
  const char* const outer = std::exchange(operation_, operation);
  ++depth_;
  std::exception_ptr error;
  try {
    work();
    agree("its end");
  } catch (...) {
    error = std::current_exception();
  }
  operation_ = outer;
  const bool outermost = --depth_ == 0;
  if (!error) return;

  // Other ranks may catch the error and go on, so the outermost operation keeps voting until they too are leaving.
  for (bool fresh = error != known_to_all_; fresh || outermost; fresh = false) {
    Ballot ballot{.first_failure = rank_, .failures = 1, .leaving = outermost ? 1 : 0};
    vote(ballot);
    const std::exception_ptr shared = shared_error(ballot, error, operation);
    if (fresh) known_to_all_ = error = shared;
    if (ballot.leaving == size_) break;
  }
  std::rethrow_exception(error);
}

void Ranks::vote(Ballot& ballot) {
  complete([&](MPI_Request* request) {
    MPI_Iallreduce(MPI_IN_PLACE, &ballot, 1, ballot_type_, count_ballots_, comm_, request);
  });
}

void Ranks::agree(std::string_view claim, std::span<double> numbers) {
  const std::hash<std::string_view> hash;
  const Ballot::Claim own{(hash(operation_) + depth_) * 31 + hash(claim), rank_};
  Ballot ballot{.least = own, .greatest = own};
  std::ranges::copy(numbers, ballot.sums);
  vote(ballot);
  if (ballot.failures != 0) throw_on_all(shared_error(ballot, nullptr, operation_));
  std::copy_n(ballot.sums, numbers.size(), numbers.begin());
  if (ballot.least.hash == ballot.greatest.hash) return;

  const auto [one, other] = std::minmax({static_cast<int>(ballot.least.rank), static_cast<int>(ballot.greatest.rank)});
  const std::string stand = fmt::format("{}, at {}", operation_, claim);
  const std::string first = text_of(one, stand);
  const std::string second = text_of(other, stand);
  throw_on_all(std::make_exception_ptr(ShapeError(
      fmt::format("the ranks disagree: rank {} is in {}, but rank {} is in {}", one, first, other, second))));
}

std::exception_ptr Ranks::shared_error(const Ballot& result, const std::exception_ptr& own, const char* operation) {
  bool foreign = false;
  std::string text = own ? encoded(own, operation, foreign) : "";
  if (own && own != known_to_all_ && result.failures != size_) text.insert(1, fmt::format("rank {}: ", rank_));
  text = text_of(result.first_failure, std::move(text));
  // A user's own exception keeps its type where it arose.
  return foreign ? own : KeptTypes::make(text[0], text.substr(1));
}

void Ranks::throw_on_all(const std::exception_ptr& error) {
  known_to_all_ = error;
  std::rethrow_exception(error);
}

std::string Ranks::text_of(int rank, std::string text) {
  int length = static_cast<int>(text.size());
  complete([&](MPI_Request* request) { MPI_Ibcast(&length, 1, MPI_INT, rank, comm_, request); });
  text.resize(length);
  complete([&](MPI_Request* request) { MPI_Ibcast(text.data(), length, MPI_CHAR, rank, comm_, request); });
  return text;
}

std::string Ranks::broadcast(std::string text) {
  agree("a broadcast");
  return text_of(0, std::move(text));
}

std::vector<std::int64_t> Ranks::gather(std::span<const std::int64_t> own) {
  std::vector<std::int64_t> all(own.size() * size_);
  const int count = static_cast<int>(own.size());
  agree(fmt::format("a gathering of {} counts", count));
  complete([&](MPI_Request* request) {
    MPI_Iallgather(own.data(), count, MPI_INT64_T, all.data(), count, MPI_INT64_T, comm_, request);
  });
  return all;
}

std::int64_t Ranks::total(std::int64_t own) {
  auto count = static_cast<double>(own);
  agree("a count", {&count, 1});
  return static_cast<std::int64_t>(count);
}

std::vector<std::int64_t> Ranks::swap_counts(const std::vector<std::int64_t>& counts) {
  std::vector<std::int64_t> received(size_);
  agree("an exchange of counts");
  complete([&](MPI_Request* request) {
    MPI_Ialltoall(counts.data(), 1, MPI_INT64_T, received.data(), 1, MPI_INT64_T, comm_, request);
  });
  return received;
}

void Ranks::exchange(std::span<const Parcel> out, std::span<const Parcel> in, const std::function<void()>& meanwhile) {
  constexpr std::int64_t longest = 1 << 30;  // MPI counts in int
  const auto count_pieces = [](std::size_t count, const Parcel& parcel) { return count + parcel.bytes / longest + 1; };
  std::vector<MPI_Request> requests;
  requests.reserve(std::accumulate(out.begin(), out.end(),
                                   std::accumulate(in.begin(), in.end(), std::size_t{0}, count_pieces), count_pieces));
  const auto post = [&](std::span<const Parcel> parcels, auto start) {
    for (const auto& [rank, data, bytes] : parcels) {
      for (std::int64_t done = 0; done < bytes; done += longest) {
        start(static_cast<char*>(data) + done, static_cast<int>(std::min(bytes - done, longest)), MPI_BYTE, rank, 0,
              comm_, &requests.emplace_back());
      }
    }
  };
  agree("an exchange");
  post(in, MPI_Irecv);
  post(out, MPI_Isend);
  try {
    if (meanwhile) meanwhile();
  } catch (...) {
    finish(requests);
    throw;
  }
  finish(requests);
}

}  // namespace gable::detail::split
