#include <gable/indexing.hpp>

#include <algorithm>

#include "distributed/dense.hpp"

// Each rank reduces its rows, and all then reduce the same list of those results.
namespace gable::detail::split {
namespace {

constexpr Axes over_rows = reduced_axes(Per::col);

Term times(const Term& a, double factor) {
  return apply(Op::multiply, a, cast(constant(factor), real_type(a.shape().type)));
}

class Reduction {
 public:
  Reduction(const Partition& rows, const Term& local, Axes axes)
      : rows_(rows), group_(group_of(rows)), local_(local), shape_(local.shape()), axes_(axes) {}

  Term run(Reducer reducer) const {
    // With no elements anywhere, each rank has the answer or the error.
    if (const Operand whole = with_rows(shape_, rows_.rows()); whole.empty())
      return detail::reduce(reducer, leaf(allocate_zeros(whole, group_.device())), axes_);
    if (reducer == Reducer::argmin) return position(reducer, Reducer::min);
    if (reducer == Reducer::argmax) return position(reducer, Reducer::max);
    if (reducer != Reducer::mean && reducer != Reducer::sum) return combined(reducer, stacked(partial(reducer)));

    Storage part = partial(reducer);
    if (reducer == Reducer::mean) {
      const double share = static_cast<double>(rows_.count()) / static_cast<double>(rows_.rows());
      detail::assign(part.operand, times(leaf(part.operand), share));
    }
    group_.sum({&part.operand, 1});
    part.operand = with_rank(part.operand, 2);
    return combined(Reducer::sum, std::move(part));
  }

  Term variance(double ddof) const {
    const double count = static_cast<double>(rows_.rows()) * static_cast<double>(is_by_column() ? 1 : width());
    if (count == 0) return detail::reduce(Reducer::variance, local_, axes_, ddof);
    const Term mean = run(Reducer::mean);
    const Term distances = apply(Op::subtract, cast(local_, mean.shape().type), mean);
    const Term norm = Reduction(rows_, distances, axes_).run(Reducer::norm);
    Storage result = detail::evaluate(apply(Op::multiply, norm, times(norm, 1 / std::max(count - ddof, 0.0))), 1);
    result.operand = with_rank(result.operand, 2);
    return combined(Reducer::sum, std::move(result));
  }

 private:
  bool is_by_column() const { return axes_ == over_rows; }
  std::int64_t width() const { return shape_.rank == 1 ? 1 : shape_.cols(); }

  /// This rank's results as a vector. With no rows it has zeros.
  Storage partial(Reducer reducer) const {
    if (rows_.count() > 0) return detail::evaluate(detail::reduce(reducer, local_, axes_), 1);
    const DType type =
        detail::reduce(reducer, leaf(allocate_zeros(with_rows(shape_, 1), group_.device())), axes_).shape().type;
    return allocate_zeros(describe(type, 1, 1, 1, is_by_column() ? width() : 1), group_.device());
  }

  /// A row for each rank that has rows.
  Storage stacked(const Storage& part) const {
    Storage all = group_.stack(part.operand);
    std::vector<std::int64_t> holders;
    for (int rank = 0; rank < group_.size(); ++rank) {
      if (rows_.count(rank) > 0) holders.push_back(rank);
    }
    if (std::ssize(holders) == group_.size()) return all;
    return gather(all.operand,
                  {Picks::rows, allocate_copy(host_list(holders.data(), holders.size()), group_.device()).operand});
  }

  /// The rows of `parts` as one result, of the form that one device would give.
  Term combined(Reducer reducer, Term parts) const { return detail::reduce(reducer, std::move(parts), axes_); }
  Term combined(Reducer reducer, Storage parts) const { return combined(reducer, leaf(std::move(parts))); }

  Term position(Reducer reducer, Reducer extreme) const {
    const Term winner = combined(reducer, stacked(partial(extreme)));
    const Storage own = partial(reducer);
    const std::int64_t before = rows_.first() * (is_by_column() ? 1 : width());
    detail::assign(own.operand, apply(Op::add, leaf(own.operand), constant(before)));
    const Term all = leaf(stacked(own));
    return combined(Reducer::sum,
                    where(apply(Op::equal, index_along(all, row_axis), winner), all, constant(std::int64_t{0})));
  }

  const Partition& rows_;
  Group& group_;
  const Term& local_;
  Operand shape_;
  Axes axes_;
};

}  // namespace

Term reduce_over_ranks(Reducer reducer, const Partition& rows, const Term& local, Axes axes) {
  return Reduction(rows, local, axes).run(reducer);
}

Term reduce(Reducer reducer, const Lazy& value, Axes axes, double ddof) {
  Group& group = group_of(value.rows);
  return group.together("reduce", [&] {
    const Term& local = checked_part("reduce", value);
    if (axes == reduced_axes(Per::row)) return detail::reduce(reducer, local, axes, ddof);
    group.agree(fmt::format("reduction {} of {}", static_cast<int>(reducer), claim_of({value.rows, local.shape()})));
    const Reduction reduction(value.rows, local, axes);
    return reducer == Reducer::variance ? reduction.variance(ddof) : reduction.run(reducer);
  });
}

}  // namespace gable::detail::split
