#pragma once

#include <gable/detail/traits.hpp>
#include <gable/element.hpp>
#include <gable/span.hpp>

namespace gable {
template <class T>
class Vector;
template <class T>
class Matrix;
template <class T>
class Batch;
}  // namespace gable

namespace gable::detail {

template <class T, int Rank>
using OwnerOf = std::conditional_t<Rank == 1, Vector<T>, std::conditional_t<Rank == 2, Matrix<T>, Batch<T>>>;

/// What views and owners of every rank can do without lending out their memory.
template <class T, int Rank>
class Elements : public Array {
 public:
  using element_type = T;
  using value_type = std::remove_const_t<T>;
  static constexpr int rank = Rank;

  /// Whether the elements follow each other in memory, row by row.
  bool is_contiguous() const { return detail::is_contiguous(operand_); }

  /// A copy on any device.
  OwnerOf<value_type, Rank> to(const Placement& where) const {
    return OwnerOf<value_type, Rank>(allocate_copy(operand_, where));
  }
  /// A copy on the same device, in the same kind of memory and layout.
  OwnerOf<value_type, Rank> clone() const { return to(placement_of(operand_)); }
  /// The elements, row by row.
  std::vector<value_type> to_vector() const { return to_std_vector<value_type>(operand_); }

  /// Starts to move managed memory to a GPU or to the CPU, in the order of the current stream. Other memory stays.
  void prefetch(Device target) const { detail::prefetch(operand_, target); }

 protected:
  Elements() : Array(describe<T>(Rank, Rank == 3 ? 0 : 1, Rank == 1 ? 1 : 0, 0)) {}
  explicit Elements(const Operand& operand) : Array(operand) {}

  template <class U>
  Element<U> element(std::int64_t item, std::int64_t row, std::int64_t col) const {
    return {static_cast<U*>(element_address(operand_, item, row, col)), operand_.device, operand_.memory};
  }

  template <class X>
  void write(X&& x) const {
    static_assert(!std::is_const_v<T>, "this view is read-only");
    if constexpr (Value<X> && Computable<T>) {
      assign(operand_, term_as<T>(std::forward<X>(x)));
    } else if constexpr (Stored<X>) {
      static_assert(std::is_same_v<value_t<X>, T>, "arrays of different element types do not mix");
      assign(operand_, leaf(operand_of(x)));
    } else {
      const value_type value(std::forward<X>(x));
      fill(operand_, &value);
    }
  }
};

/// What an array of T can be assigned: an array, an expression or a single value.
template <class X, class T>
concept Source = Value<X> || std::is_same_v<Plain<X>, std::remove_const_t<T>>;

/// What a view of T and rank `Rank` can be made from: a view, or an owner that outlives the statement.
template <class X, class T, int Rank>
concept Viewable =
    OfRank<X, Rank> && std::is_same_v<value_t<X>, std::remove_const_t<T>> && (std::is_const_v<T> || Writable<X>) &&
    (std::is_lvalue_reference_v<X> || !(Owning<X> || std::is_base_of_v<Lazy, Plain<X>>));

template <class T, int Rank>
class ViewBase : public Elements<T, Rank> {
 public:
  /// The first element, in the device's memory.
  T* data() const { return static_cast<T*>(this->operand_.data); }

  /// Copies an array of the same shape from any device.
  template <OfRank<Rank> X>
    requires(!std::is_const_v<T> && std::is_same_v<value_t<X>, T>)
  void copy_from(const X& source) const {
    transfer("copy_from", this->operand_, operand_of(source));
  }

  /// Makes this view show other elements.
  template <Viewable<T, Rank> X>
  void rebind(X&& other) & {
    this->operand_ = operand_of(other);
  }

 protected:
  using Elements<T, Rank>::Elements;

  template <class Space>
  T* data_in() const {
    open_span(this->operand_, std::is_same_v<Space, Host>);
    return static_cast<T*>(this->operand_.data);
  }
};

}  // namespace gable::detail

/// The members that each view class must declare for itself. Assignment writes elements, so a named view refuses one
/// of its own type: otherwise std::swap and vector::erase would overwrite matrices.
// NOLINTBEGIN(bugprone-macro-parentheses)
// clang-format off
#define GABLE_VIEW_MEMBERS(View, Rank)                                                  \
  View() = default;                                                                     \
  View(const View&) = default;                                                          \
  explicit View(const detail::Operand& operand) : detail::ViewBase<T, Rank>(operand) {} \
  template <detail::Viewable<T, Rank> X>                                                \
    requires(!std::is_same_v<detail::Plain<X>, View>)                                   \
  View(X&& x) : detail::ViewBase<T, Rank>(operand_of(x)) {}                             \
  View& operator=(const View&) & = delete;                                              \
  View& operator=(const View& x) && requires(!std::is_const_v<T>) {                     \
    this->write(x);                                                                     \
    return *this;                                                                       \
  }                                                                                     \
  template <detail::Source<T> X>                                                        \
    requires(!std::is_const_v<T> && !std::is_same_v<detail::Plain<X>, View>)            \
  View& operator=(X&& x) {                                                              \
    this->write(std::forward<X>(x));                                                    \
    return *this;                                                                       \
  }                                                                                     \
  View view() const { return *this; }
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)
