#pragma once

#include <gable/detail/packed.hpp>
#include <gable/matrix.hpp>

namespace gable {

template <class T, detail::Packing P>
class Packed;
template <class T, detail::Packing P>
class PackedView;

/// An n×n symmetric matrix of float or double.
template <class T>
using SymmetricPacked = Packed<T, detail::Packing::symmetric>;
template <class T>
using SymmetricPackedView = PackedView<T, detail::Packing::symmetric>;
/// An n×n lower triangular matrix. Its `t()` is upper triangular.
template <class T>
using TriangularPacked = Packed<T, detail::Packing::triangular>;
template <class T>
using TriangularPackedView = PackedView<T, detail::Packing::triangular>;

namespace detail {

template <class X>
concept PackedLike = std::is_same_v<decltype(Plain<X>::packing), const Packing>;
template <class X>
concept SymmetricPackedLike = PackedLike<X> && Plain<X>::packing == Packing::symmetric;
template <class X>
concept TriangularPackedLike = PackedLike<X> && Plain<X>::packing == Packing::triangular;
template <class X>
concept WritablePacked = PackedLike<X> && !std::is_const_v<typename decltype(std::declval<X&>().view())::element_type>;

}  // namespace detail

/// A packed matrix in memory that it does not own.
template <class T, detail::Packing P>
class PackedView {
  static_assert(detail::Real<T>, "a packed matrix holds float or double");
  static constexpr bool triangular = P == detail::Packing::triangular;

 public:
  using element_type = T;
  using value_type = std::remove_const_t<T>;
  static constexpr detail::Packing packing = P;

  PackedView() : operand_{operand_of(VectorView<T>()), 0, P} {}
  explicit PackedView(const detail::PackedOperand& operand) : operand_(operand) {}
  PackedView(const PackedView&) = default;
  /// From a view of mutable elements, or an owner that outlives the statement.
  template <detail::PackedLike X>
    requires(detail::Plain<X>::packing == P && std::is_same_v<detail::value_t<X>, value_type> &&
             !std::is_same_v<detail::Plain<X>, PackedView> && (std::is_const_v<T> || detail::WritablePacked<X>) &&
             (std::is_lvalue_reference_v<X> || !detail::Owning<X>))
  PackedView(X&& x) : operand_(operand_of(x)) {}  // NOLINT(bugprone-forwarding-reference-overload)
  /// Write through `elements()`, or use `rebind`.
  PackedView& operator=(const PackedView&) = delete;
  void rebind(const PackedView& other) & { operand_ = other.operand_; }

  /// The n (n + 1) / 2 elements of any vector as a matrix. Throws ShapeError for another length.
  static PackedView wrap(const VectorView<T>& elements) {
    return PackedView({operand_of(elements), detail::packed_order(elements.size()), P});
  }

  std::int64_t rows() const { return operand_.n; }
  std::int64_t cols() const { return operand_.n; }
  bool empty() const { return operand_.n == 0; }
  Device device() const { return operand_.elements.device; }
  PackedView view() const { return *this; }

  /// The stored elements, for expressions such as `p.elements() += q.elements()`.
  VectorView<T> elements() const { return VectorView<T>(operand_.elements); }

  /// For a symmetric matrix (i, j) and (j, i) are one element. A triangular one throws IndexError for those that it
  /// does not store.
  Element<T> operator()(std::int64_t i, std::int64_t j) const {
    return elements()(detail::packed_index(operand_, i, j));
  }

  PackedView t() const {
    return PackedView({operand_.elements, operand_.n, P, triangular && !operand_.transposed, operand_.unit});
  }
  /// The same matrix with ones on the diagonal, whatever is stored there.
  PackedView<const T, P> unit_diagonal() const
    requires triangular
  {
    return PackedView<const T, P>({operand_.elements, operand_.n, P, operand_.transposed, true});
  }

  /// The whole matrix: mirrored, or with zeros in the other triangle.
  Matrix<value_type> to_dense() const { return Matrix<value_type>(detail::unpack(operand_)); }
  /// A copy of the diagonal.
  Vector<value_type> diagonal() const { return Vector<value_type>(detail::diagonal_of(operand_)); }

  friend const detail::PackedOperand& operand_of(const PackedView& p) { return p.operand_; }

  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const PackedView& p) {
    return out << p.to_dense();
  }

 private:
  detail::PackedOperand operand_;
};

/// The owner of a packed matrix. As a Matrix does, it moves, and `clone` copies; each factory takes a last, optional
/// Device or Placement; and move assignment and `resize` invalidate its views.
template <class T, detail::Packing P>
class Packed : public detail::OwnerTag {
 public:
  using element_type = T;
  using value_type = T;
  static constexpr detail::Packing packing = P;

  Packed() noexcept = default;
  /// Takes over n (n + 1) / 2 elements. Throws ShapeError, and leaves them, for another length.
  explicit Packed(Vector<T>&& elements) : n_(detail::packed_order(elements.size())), elements_(std::move(elements)) {}
  Packed(Packed&& other) noexcept { swap(other); }
  Packed& operator=(Packed&& other) noexcept {
    Packed old(std::move(other));
    swap(old);
    return *this;
  }

  static Packed uninitialized(std::int64_t n, const Placement& where = {}) {
    return Packed(Vector<T>::uninitialized(detail::packed_size(n), where));
  }
  static Packed zeros(std::int64_t n, const Placement& where = {}) {
    return Packed(Vector<T>::zeros(detail::packed_size(n), where));
  }
  static Packed identity(std::int64_t n, const Placement& where = {}) {
    Packed result = zeros(n, where);
    detail::add_to_diagonal(detail::constant(T(1)), operand_of(result));
    return result;
  }
  /// The lower triangle of a square matrix, on its device. The upper is not read.
  template <detail::MatrixLike A>
  static Packed from_dense(const A& a) {
    detail::require_real<T, A>();
    return Packed(Vector<T>(detail::pack(operand_of(a))));
  }

  std::int64_t rows() const { return n_; }
  std::int64_t cols() const { return n_; }
  bool empty() const { return n_ == 0; }
  Device device() const { return elements_.device(); }

  PackedView<T, P> view() & { return PackedView<T, P>(operand_of(*this)); }
  PackedView<const T, P> view() const& { return PackedView<const T, P>(operand_of(*this)); }
  void view() const&& = delete;
  VectorView<T> elements() & { return elements_; }
  VectorView<const T> elements() const& { return elements_; }
  void elements() const&& = delete;
  PackedView<T, P> t() & { return view().t(); }
  PackedView<const T, P> t() const& { return view().t(); }
  void t() const&& = delete;
  PackedView<const T, P> unit_diagonal() const& { return view().unit_diagonal(); }
  void unit_diagonal() const&& = delete;

  Element<T> operator()(std::int64_t i, std::int64_t j) { return view()(i, j); }
  Element<const T> operator()(std::int64_t i, std::int64_t j) const { return view()(i, j); }

  Matrix<T> to_dense() const { return view().to_dense(); }
  Vector<T> diagonal() const { return view().diagonal(); }
  Packed to(const Placement& where) const { return Packed(elements_.to(where)); }
  Packed clone() const { return Packed(elements_.clone()); }

  /// `Resize::keep` keeps the leading block.
  void resize(std::int64_t n, Resize contents = Resize::keep) {
    elements_.resize(detail::packed_size(n), contents);
    n_ = n;
  }
  void swap(Packed& other) noexcept {
    std::swap(n_, other.n_);
    elements_.swap(other.elements_);
  }
  friend void swap(Packed& a, Packed& b) noexcept { a.swap(b); }

  friend detail::PackedOperand operand_of(const Packed& p) { return {operand_of(p.elements_), p.n_, P}; }

  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const Packed& p) {
    return out << p.view();
  }

 private:
  std::int64_t n_ = 0;
  Vector<T> elements_;
};

}  // namespace gable
