#pragma once

#include <gable/indexing.hpp>

namespace gable {

namespace detail {

/// The numbers from `first` on of the sequence of `seed`, row by row over the shape of `like`.
GABLE_API Term random_like(Op op, DType type, const Term& like, std::uint64_t seed, std::uint64_t first);
GABLE_API Storage random_permutation(std::int64_t size, std::uint64_t seed, std::uint64_t first,
                                     const Placement& where);

}  // namespace detail

/// A seeded sequence of random numbers. Each draw takes the next ones, row by row, so they are the same for every
/// layout and on every device: uniform numbers to the bit, normal ones within a few ulps. A draw is a lazy expression
/// that gives the same numbers each time that it is computed:
///
///   Matrix<float> w = 0.1f * random.normal<float>(rows, cols);
///   h = where(random.uniform(h) < 0.9f, h / 0.9f, 0);
class Generator {
 public:
  /// A generator made from another's `seed()` and `position()` goes on as that one would.
  explicit Generator(std::uint64_t seed, std::uint64_t position = 0) : seed_(seed), position_(position) {}
  Generator(const Generator&) = default;
  Generator& operator=(const Generator&) = default;
  ~Generator() { detail::note_end(this); }

  std::uint64_t seed() const { return seed_; }
  /// How many numbers have been drawn.
  std::uint64_t position() const { return position_; }

  /// Numbers spread evenly over [0, 1), of the type and shape of `like`, which is not read.
  template <detail::Shaped A>
  Expr<detail::Computing<detail::value_t<A>>> uniform(const A& like) {
    return draw<detail::Computing<detail::value_t<A>>>(detail::Op::uniform, detail::term_of(like));
  }
  template <detail::Real T>
  Expr<T> uniform(std::int64_t size, Device device = default_device()) {
    return draw<T>(detail::Op::uniform, detail::shape_only("random", detail::describe<T>(1, 1, 1, size), device));
  }
  template <detail::Real T>
  Expr<T> uniform(std::int64_t rows, std::int64_t cols, Device device = default_device()) {
    return draw<T>(detail::Op::uniform, detail::shape_only("random", detail::describe<T>(2, 1, rows, cols), device));
  }

  /// The same for the normal distribution of mean 0 and variance 1.
  template <detail::Shaped A>
  Expr<detail::Computing<detail::value_t<A>>> normal(const A& like) {
    return draw<detail::Computing<detail::value_t<A>>>(detail::Op::normal, detail::term_of(like));
  }
  template <detail::Real T>
  Expr<T> normal(std::int64_t size, Device device = default_device()) {
    return draw<T>(detail::Op::normal, detail::shape_only("random", detail::describe<T>(1, 1, 1, size), device));
  }
  template <detail::Real T>
  Expr<T> normal(std::int64_t rows, std::int64_t cols, Device device = default_device()) {
    return draw<T>(detail::Op::normal, detail::shape_only("random", detail::describe<T>(2, 1, rows, cols), device));
  }

  /// 0 to size - 1 in random order, shuffled on the host. `gather_rows(a, random.permutation(a.rows()))` shuffles rows.
  Vector<std::int64_t> permutation(std::int64_t size, const Placement& where = {}) {
    Vector<std::int64_t> order(detail::random_permutation(size, seed_, position_, where));
    advance(size);
    return order;
  }

 private:
  void advance(std::int64_t count) {
    if (detail::is_recording()) detail::note_recorded_update(this, [this, old = position_] { position_ = old; });
    position_ += count;
  }

  template <class T>
  Expr<T> draw(detail::Op op, const detail::Term& like) {
    static_assert(detail::Real<T>, "random numbers are float or double: draw those, then use gable::cast<T>");
    Expr<T> numbers(detail::random_like(op, detail::dtype_of<T>, like, seed_, position_));
    advance(numbers.size());
    return numbers;
  }

  std::uint64_t seed_;
  std::uint64_t position_;
};

}  // namespace gable
