#include <algorithm>
#include <numeric>

#include "distributed/group.hpp"

namespace gable {
namespace detail::split {

RowRange even_share(std::int64_t rows, int rank, int ranks) {
  const std::int64_t each = rows / ranks, extra = rows % ranks;
  return {rank * each + std::min<std::int64_t>(rank, extra), each + (rank < extra ? 1 : 0)};
}

std::string fingerprint(int ranks, const std::function<RowRange(int rank)>& rows_of) {
  std::uint64_t hash = 0;
  for (int rank = 0; rank < ranks; ++rank) {
    const RowRange rows = rows_of(rank);
    for (const std::int64_t number : {rows.first, rows.count}) hash = (hash + number + 1) * 0x9e3779b97f4a7c15;
  }
  return fmt::format("split {:012x}", hash >> 16);
}

std::string fingerprint(const Partition& rows) {
  return fingerprint(rows.communicator().size(), [&](int rank) { return range_of(rows, rank); });
}

void require_same_split(const char* operation, const Partition& a, const Partition& b) {
  if (a == b) return;
  if (a.communicator() != b.communicator())
    fail<ArgumentError>("{}: the operands have different Communicators", operation);
  if (a.rows() != b.rows()) fail<ShapeError>("{}: {} rows do not go with {}", operation, a.rows(), b.rows());
  int rank = 0;
  while (a.count(rank) == b.count(rank)) ++rank;
  fail<ShapeError>(
      "{}: the operands are split differently: rank {} has {} rows of one and {} of the other; move one with to()",
      operation, rank, a.count(rank), b.count(rank));
}

namespace {

std::vector<std::int64_t> even_starts(Group& group, std::int64_t rows) {
  return group.together("Partition", [&] {
    if (rows < 0) fail<ArgumentError>("Partition: there cannot be {} rows", rows);
    group.agree(fmt::format("{} rows", rows));
    std::vector<std::int64_t> starts(group.size() + 1);
    for (int rank = 0; rank < group.size(); ++rank) starts[rank + 1] = even_share(rows, rank, group.size()).end();
    return starts;
  });
}

}  // namespace
}  // namespace detail::split

Partition::Partition(Communicator world, std::vector<std::int64_t> starts)
    : world_(std::move(world)), starts_(std::make_shared<const std::vector<std::int64_t>>(std::move(starts))) {}

Partition::Partition(const Communicator& world, std::int64_t rows)
    : Partition(world, detail::split::even_starts(group_of(world), rows)) {}

Partition Partition::from_local_rows(const Communicator& world, std::int64_t count) {
  return group_of(world).together("Partition", [&] {
    if (count < 0 || count > INT64_MAX / world.size())
      detail::fail<ArgumentError>("Partition: there cannot be {} rows", count);
    std::vector<std::int64_t> starts = group_of(world).gather(count);
    starts.insert(starts.begin(), 0);
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    return Partition(world, std::move(starts));
  });
}

std::int64_t Partition::first(int rank) const {
  if (rank < 0 || rank >= world_.size())
    detail::fail<IndexError>("Partition: there is no rank {} among {}", rank, world_.size());
  return (*starts_)[rank];
}

std::int64_t Partition::count(int rank) const {
  const std::int64_t start = first(rank);
  return (*starts_)[rank + 1] - start;
}

int Partition::owner(std::int64_t row) const {
  if (row < 0 || row >= rows()) detail::fail<IndexError>("Partition: there is no row {} among {}", row, rows());
  return static_cast<int>(std::ranges::upper_bound(*starts_, row) - starts_->begin()) - 1;
}

}  // namespace gable
