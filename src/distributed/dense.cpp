#include "distributed/dense.hpp"

#include <algorithm>

// Making dense arrays, and moving their rows between ranks.
namespace gable::detail::split {
namespace {

/// The rows that both have, counted from the first of `base`.
RowRange shared_rows(RowRange base, RowRange other) {
  const std::int64_t first = std::max(base.first, other.first);
  const std::int64_t count = std::min(base.end(), other.end()) - first;
  return count > 0 ? RowRange{first - base.first, count} : RowRange{};
}

}  // namespace

const Term& checked_part(const char* operation, const Lazy& value) {
  if (value.error) std::rethrow_exception(value.error);
  const Operand shape = value.local.shape();
  if (shape.rank != value.rank || row_count(shape) != value.rows.count()) {
    fail<ShapeError>("{}: an operand makes this rank's part {}, where it has {} rows", operation, shape_text(shape),
                     value.rows.count());
  }
  return value.local;
}

void check(const Dense& a) {
  Group& group = group_of(a.rows);
  group.together("Distributed", [&] {
    group.require_here("Distributed", a.local);
    group.agree(kind_of_rows(a.local));
  });
}

DenseStorage allocate(const Partition& rows, const Operand& shape, bool zeroed) {
  Group& group = group_of(rows);
  return group.together("allocate", [&] {
    group.agree(kind_of_rows(shape) + " in " + fingerprint(rows));
    const Operand local = with_rows(shape, rows.count());
    return DenseStorage{rows, zeroed ? allocate_zeros(local, group.device()) : detail::allocate(local, group.device())};
  });
}

Storage fetch_rows(const Dense& a, const std::function<RowRange(int rank)>& wanted) {
  Group& group = group_of(a.rows);
  group.agree(fmt::format("moving {} to {}", claim_of(a), fingerprint(group.size(), wanted)));
  const RowRange here = wanted(group.rank());
  const Storage source = contiguous(a.local);
  Storage result = detail::allocate(with_rows(a.local, here.count), group.device());
  std::vector<Message> out, in;
  for (int rank = 0; rank < group.size(); ++rank) {
    const RowRange leaving = shared_rows(range_of(a.rows), wanted(rank));
    const RowRange arriving = shared_rows(here, range_of(a.rows, rank));
    if (leaving.count > 0) out.push_back({rank, some_rows(source.operand, leaving)});
    if (arriving.count > 0) in.push_back({rank, some_rows(result.operand, arriving)});
  }
  group.send_and_receive(out, in);
  return result;
}

DenseStorage repartition(const Dense& a, const Partition& rows) {
  return group_of(a.rows).together("to", [&] {
    if (a.rows.communicator() != rows.communicator() || a.rows.rows() != rows.rows())
      require_same_split("to", a.rows, rows);
    return DenseStorage{rows, fetch_rows(a, [&](int rank) { return range_of(rows, rank); })};
  });
}

Storage gathered(const Dense& a) {
  return group_of(a.rows).together("gathered",
                                   [&] { return fetch_rows(a, [&](int) { return RowRange{0, a.rows.rows()}; }); });
}

// One block travels to each rank in turn, so that the scratch stays small.
DenseStorage transpose(const Dense& a) {
  Group& group = group_of(a.rows);
  return group.together("transpose", [&] {
    group.agree(claim_of(a));
    const Partition rows = a.cols() == a.rows.rows() ? a.rows : Partition(a.rows.communicator(), a.cols());
    Storage result = detail::allocate(describe(a.local.type, 2, 1, rows.count(), a.rows.rows()), group.device());
    for (int step = 0; step < group.size(); ++step) {
      const int to = (group.rank() + step) % group.size();
      const int from = (group.rank() + group.size() - step) % group.size();
      const Storage leaving = contiguous(some_rows(transposed(a.local), range_of(rows, to)));
      const Operand place = slice("transpose", result.operand, col_axis, a.rows.first(from), a.rows.count(from));
      const Storage arriving = detail::allocate(place, group.device());
      const Message out{to, leaving.operand}, in{from, arriving.operand};
      group.send_and_receive({&out, 1}, {&in, 1});
      transfer("transpose", place, arriving.operand);
    }
    return DenseStorage{rows, std::move(result)};
  });
}

void assign(const Dense& to, const Lazy& value) {
  Group& group = group_of(to.rows);
  group.together("assign", [&] {
    if (value.error) std::rethrow_exception(value.error);
    // Building this comparison checks the shapes and the devices, so that no rank writes if any would refuse.
    const Operand both =
        apply(Op::equal, cast(leaf(to.local), DType::boolean), cast(value.local, DType::boolean)).shape();
    if (both.count() != 1 || both.rows() != to.local.rows() || both.cols() != to.local.cols()) {
      fail<ShapeError>("assign: a value of {} does not fit this rank's {}", shape_text(value.local.shape()),
                       shape_text(to.local));
    }
    group.agree(kind_of_rows(to.local));
    detail::assign(to.local, value.local);
  });
}

DenseStorage evaluate(const Lazy& value) {
  Group& group = group_of(value.rows);
  return group.together("assign", [&] {
    Storage local = detail::evaluate(checked_part("assign", value), value.rank);
    group.agree(kind_of_rows(local.operand));
    return DenseStorage{value.rows, std::move(local)};
  });
}

}  // namespace gable::detail::split
