#pragma once

#include <gable/distributed/fronts.hpp>
#include <gable/expression.hpp>

namespace gable {

template <class Local>
class Distributed;
template <class T, int Rank>
class DistributedExpr;

namespace detail::split {

struct ValueTag {};

/// A distributed matrix or vector, or an expression of them.
template <class X>
concept Split = std::is_base_of_v<ValueTag, Plain<X>>;
template <class X, int Rank>
concept SplitOfRank = Split<X> && Plain<X>::rank == Rank;
template <class X>
concept SplitArray = Split<X> && requires(const X& x) { split_of(x); };
template <class X>
concept WritableSplit = SplitArray<X> && Writable<decltype(std::declval<X&>().local())>;
/// Operands of which at least one is distributed.
template <class... X>
concept SplitOperands = ((Split<X> || Value<X>) && ...) && (Split<X> || ...);

/// What stands for `x` in this rank's part of an expression.
template <class X>
decltype(auto) local_part(X&& x) {
  if constexpr (Split<X>) {
    return local_value(std::forward<X>(x));
  } else {
    return std::forward<X>(x);
  }
}

/// `function` of the operands' local parts, as an expression over `rows`.
template <int Rank, class Function, class... X>
auto lift_over(const Partition& rows, const Function& function, X&&... x) {
  using Local = decltype(function(local_part(std::forward<X>(x))...));
  static_assert(((!Split<X> || SplitOfRank<X, Rank>) && ...),
                "a distributed vector goes with a distributed matrix only through as_column()");
  Lazy result{rows, Rank};
  try {
    const auto require_rows = [&](const auto& operand) {
      if constexpr (Split<decltype(operand)>) require_same_split("expression", rows, operand.partition());
    };
    (require_rows(x), ...);
    result.local = term_of(function(local_part(std::forward<X>(x))...));
  } catch (...) {
    result.error = std::current_exception();
  }
  return DistributedExpr<value_t<Local>, Rank>(std::move(result));
}

template <class First, class... Rest>
const auto& first_split(const First& first, const Rest&... rest) {
  if constexpr (Split<First>) {
    return first;
  } else {
    return first_split(rest...);
  }
}

template <class Function, class... X>
auto lift(const Function& function, X&&... x) {
  const auto& first = first_split(x...);
  return lift_over<Plain<decltype(first)>::rank>(first.partition(), function, std::forward<X>(x)...);
}

/// `x` as a value of type T over `rows`.
template <class T, int Rank, class X>
Lazy lazy_as(const Partition& rows, X&& x) {
  const auto convert = []<class Local>(Local&& local) { return Expr<T>(term_as<T>(std::forward<Local>(local))); };
  return lazy_of(lift_over<Rank>(rows, convert, std::forward<X>(x)));
}

template <Split X>
Lazy as_lazy(X&& x) {
  return lazy_as<value_t<X>, Plain<X>::rank>(x.partition(), std::forward<X>(x));
}

}  // namespace detail::split

/// A lazy element-wise expression of distributed arrays. Its errors are thrown where it is assigned or reduced.
template <class T, int Rank>
class DistributedExpr : public detail::split::ValueTag {
 public:
  using value_type = T;
  static constexpr int rank = Rank;

  explicit DistributedExpr(detail::split::Lazy lazy) : lazy_(std::move(lazy)) {}

  const Partition& partition() const { return lazy_.rows; }

  friend detail::split::Lazy lazy_of(DistributedExpr&& e) { return std::move(e.lazy_); }
  friend Expr<T> local_value(const DistributedExpr& e) {
    if (e.lazy_.error) std::rethrow_exception(e.lazy_.error);
    return Expr<T>(e.lazy_.local);
  }

 private:
  detail::split::Lazy lazy_;
};

/// The transpose or the adjoint of a distributed matrix, as the left operand of a product. It owns nothing.
template <class T>
class DistributedTranspose {
 public:
  using value_type = T;

  explicit DistributedTranspose(detail::split::Dense of) : operand_{std::move(of)} {}
  friend const detail::split::Transposed& split_of(const DistributedTranspose& a) { return a.operand_; }

 private:
  detail::split::Transposed operand_;
};

/// A Matrix or a Vector, or a view of one, whose rows are split over ranks. A vector's rows are its elements.
template <class Local>
class Distributed : public detail::split::ValueTag {
  static_assert(detail::VectorOrMatrix<Local>, "what is distributed is a Matrix, a Vector, their views or a CsrMatrix");
  static constexpr bool owning = detail::Owning<Local>;

 public:
  using value_type = detail::value_t<Local>;
  static constexpr int rank = Local::rank;
  using Owner = detail::OwnerOf<value_type, rank>;

  /// Takes each rank's rows, which lie on its device. Throws ShapeError if they differ in width.
  Distributed(const Communicator& world, Local local)
      : rows_(Partition::from_local_rows(world, rank == 1 ? local.size() : operand_of(local).rows())),
        local_(std::move(local)) {
    detail::split::check(split_of(*this));
  }
  /// The value of an expression.
  Distributed(const DistributedExpr<value_type, rank>& value)
    requires owning
      : Distributed(detail::split::evaluate(detail::split::as_lazy(value))) {}
  explicit Distributed(detail::split::DenseStorage&& storage)
      : rows_(std::move(storage.rows)), local_(std::move(storage.local)) {}
  explicit Distributed(const detail::split::Dense& operand) : rows_(operand.rows), local_(operand.local) {}

  // As for ordinary arrays: owners move, and a view takes elements from one of its own type only as a temporary.
  // clang-format off
  Distributed(const Distributed&) = default;
  Distributed(Distributed&&) noexcept = default;
  Distributed& operator=(Distributed&&) noexcept requires owning = default;
  Distributed& operator=(const Distributed&) & = delete;
  Distributed& operator=(const Distributed& x) && requires(!owning && detail::Writable<Local>) {
    detail::split::assign(split_of(*this), detail::split::as_lazy(x));
    return *this;
  }

  /// A vector, or a matrix of `cols` columns, that is split as `rows` says.
  static Distributed zeros(const Partition& rows) requires(owning && rank == 1) {
    return Distributed(detail::split::allocate(rows, detail::describe<value_type>(1, 1, 1, 0), true));
  }
  static Distributed zeros(const Partition& rows, std::int64_t cols) requires(owning && rank == 2) {
    return Distributed(detail::split::allocate(rows, detail::describe<value_type>(2, 1, 0, cols), true));
  }
  // clang-format on

  /// Writes elements: a number, an expression or an array that is split the same way, or an array that broadcasts
  /// over this rank's rows.
  template <class X>
    requires(!std::is_same_v<detail::Plain<X>, Distributed> && detail::split::SplitOperands<Distributed, X> &&
             detail::Writable<Local>)
  Distributed& operator=(X&& x) {
    detail::split::assign(split_of(*this), detail::split::lazy_as<value_type, rank>(rows_, std::forward<X>(x)));
    return *this;
  }

  // These involve no other rank.

  const Partition& partition() const { return rows_; }
  std::int64_t rows() const { return rows_.rows(); }
  std::int64_t cols() const { return split_of(*this).cols(); }
  std::int64_t size() const { return rows() * cols(); }
  Device device() const { return local_.device(); }

  /// This rank's rows, as an ordinary view.
  auto local() & { return local_.view(); }
  auto local() const& { return local_.view(); }
  auto view() & { return over(local()); }
  auto view() const& { return over(local()); }
  auto col(std::int64_t j) & { return over(local().col(j)); }
  auto col(std::int64_t j) const& { return over(local().col(j)); }
  auto as_column() & { return over(local().as_column()); }
  auto as_column() const& { return over(local().as_column()); }
  /// For `matmul`, `gemm` and `gemv`.
  DistributedTranspose<value_type> t() const& { return turned(operand_of(local_)); }
  DistributedTranspose<value_type> adjoint() const& { return turned(detail::conjugated(operand_of(local_))); }

  // A temporary owner lends nothing.
  // clang-format off
  void local() const&& requires owning = delete;
  void view() const&& requires owning = delete;
  void col(std::int64_t) const&& requires owning = delete;
  void as_column() const&& requires owning = delete;
  void t() const&& requires owning = delete;
  void adjoint() const&& requires owning = delete;
  // clang-format on

  /// A copy that is split another way.
  Distributed<Owner> to(const Partition& rows) const {
    return Distributed<Owner>(detail::split::repartition(split_of(*this), rows));
  }
  Distributed<Owner> clone() const { return to(rows_); }
  /// All of it, on every rank.
  Owner gathered() const { return Owner(detail::split::gathered(split_of(*this))); }

  friend detail::split::Dense split_of(const Distributed& a) { return {a.rows_, operand_of(a.local_)}; }
  friend auto local_value(const Distributed& a) { return a.local(); }
  friend Local local_value(Distributed&& a) { return std::move(a.local_); }

 private:
  template <class View>
  Distributed<View> over(const View& part) const {
    return Distributed<View>(detail::split::Dense{rows_, operand_of(part)});
  }
  DistributedTranspose<value_type> turned(const detail::Operand& part) const {
    static_assert(rank == 2, "a vector has no transpose: use dot, or as_column()");
    return DistributedTranspose<value_type>({rows_, part});
  }

  Partition rows_;
  Local local_;
};

/// Zeros of the type and shape of `x`, split as it is.
template <detail::split::SplitArray X>
Distributed<typename X::Owner> zeros_like(const X& x) {
  return Distributed<typename X::Owner>(detail::split::allocate(x.partition(), split_of(x).local, true));
}

/// A copy of the transpose, split as `a` is if it is square, and otherwise evenly.
template <detail::split::SplitArray A>
  requires(A::rank == 2)
Distributed<typename A::Owner> transpose(const A& a) {
  return Distributed<typename A::Owner>(detail::split::transpose(split_of(a)));
}

}  // namespace gable
