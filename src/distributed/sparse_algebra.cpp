#include <algorithm>
#include <bit>

#include "distributed/sparse.hpp"

// What makes a new sparse matrix. Entries travel between the hosts.
namespace gable::detail::split {
namespace {

std::vector<Entry> joined(std::vector<std::vector<Entry>> lists) {
  std::vector<Entry> all;
  for (std::vector<Entry>& list : lists) {
    all.insert(all.end(), list.begin(), list.end());
    list = std::vector<Entry>();
  }
  return all;
}

Contents poisson_rows(std::int64_t n, RowRange rows) {
  const std::int64_t size = n * n * n;
  const int column_bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(size)));
  if (column_bits + std::bit_width(static_cast<std::uint64_t>(rows.count)) > 63) {
    fail<ArgumentError>("poisson: {} rows of {} columns are too many for one rank", rows.count, size);
  }
  const auto list = [&](DType type) {
    return detail::allocate(describe(type, 1, 1, 1, 7 * rows.count), Device::cpu());
  };
  Contents a{Structure::sparse, describe(DType::float64, 2, 1, rows.count, size), list(DType::float64),
             list(DType::int64), column_bits};
  std::int64_t count = 0;
  for (std::int64_t row = rows.first; row < rows.end(); ++row) {
    const auto add = [&](std::int64_t col, double value) {
      static_cast<std::int64_t*>(a.positions.operand.data)[count] = (row - rows.first) << column_bits | col;
      static_cast<double*>(a.values.operand.data)[count++] = value;
    };
    for (const std::int64_t step : {n * n, n, std::int64_t{1}}) {
      if (row / step % n > 0) add(row - step, -1);
    }
    add(row, 6);
    for (const std::int64_t step : {std::int64_t{1}, n, n * n}) {
      if (row / step % n < n - 1) add(row + step, -1);
    }
  }
  a.values.operand.shape[col_axis] = a.positions.operand.shape[col_axis] = count;
  return a;
}

}  // namespace

Sparse poisson(DType type, std::int64_t n, const Communicator& world) {
  return group_of(world).together("poisson", [&] {
    constexpr std::int64_t largest = 1 << 18;
    if (n < 0 || n > largest) fail<ArgumentError>("poisson: the grid's side is {}, not from 0 to {}", n, largest);
    const Partition rows(world, n * n * n);
    return Sparse(rows, conform(poisson_rows(n, range_of(rows)), {type}, "poisson", false));
  });
}

Sparse transpose(const Sparse& a) {
  Group& group = group_of(a.rows());
  return group.together("transpose", [&] {
    group.agree(a.state().claim());
    std::vector<std::vector<Entry>> lists(group.size());
    for (Entry entry : a.state().all_entries()) {
      const int owner = a.cols().owner(entry.col);
      entry.row = std::exchange(entry.col, entry.row) - a.cols().first(owner);
      lists[owner].push_back(entry);
    }
    const Csr local = to_csr(joined(group.deal(std::move(lists))), a.state().own.type(), a.cols().count(),
                             a.rows().rows(), Device::cpu());
    return Sparse(a.cols(), local, &a.rows());
  });
}

// Each rank fetches the rows of B for its ghosts, as a product with a dense B does, and puts them below its own.
Sparse matmul(const Sparse& a, const Sparse& b) {
  Group& group = group_of(a.rows());
  return group.together("matmul", [&] {
    if (a.cols().rows() != b.rows().rows()) {
      fail<ShapeError>("matmul: {}x{} cannot multiply {}x{}", a.rows().rows(), a.cols().rows(), b.rows().rows(),
                       b.cols().rows());
    }
    require_same_split("matmul", a.cols(), b.rows());
    const SparseState& left = a.state();
    group.agree(left.claim() + " times " + b.state().claim());
    const RowRange own = range_of(b.rows());
    std::vector<Entry> right = b.state().all_entries();
    std::ranges::sort(right, {}, &Entry::row);
    const std::vector<std::int64_t> requested = to_std_vector<std::int64_t>(left.requested.operand);
    std::vector<std::vector<Entry>> lists(group.size());
    for (const auto& [rank, part] : left.customers) {
      for (std::int64_t k = part.first; k < part.end(); ++k) {
        const auto row = std::ranges::equal_range(right, own.first + requested[k], {}, &Entry::row);
        lists[rank].insert(lists[rank].end(), row.begin(), row.end());
      }
    }
    lists[group.rank()] = std::move(right);
    right = joined(group.deal(std::move(lists)));

    const auto place_of = [&](std::int64_t inner) {
      return own.holds(inner) ? inner - own.first
                              : own.count + (std::ranges::lower_bound(left.ghosts, inner) - left.ghosts.begin());
    };
    std::vector<Entry> entries = left.all_entries();
    for (Entry& entry : entries) entry.row -= a.rows().first(), entry.col = place_of(entry.col);
    for (Entry& entry : right) entry.row = place_of(entry.row);
    const std::int64_t inner = own.count + std::ssize(left.ghosts);
    const Csr product = detail::matmul(to_csr(entries, left.own.type(), a.rows().count(), inner, group.device()),
                                       to_csr(right, b.state().own.type(), inner, b.cols().rows(), group.device()));
    return Sparse(a.rows(), product, &b.cols());
  });
}

}  // namespace gable::detail::split
