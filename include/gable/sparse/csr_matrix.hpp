#pragma once

#include <gable/detail/sparse.hpp>
#include <gable/matrix.hpp>

namespace gable {

/// One entry of a sparse matrix. Indices count from 0.
template <class T>
struct Triplet {
  std::int64_t row;
  std::int64_t col;
  T value;

  friend bool operator==(const Triplet&, const Triplet&) = default;
};

/// A matrix in compressed sparse rows or columns: line i has the entries from `offsets[i]` up to `offsets[i + 1]`.
template <class T, class Index>
struct CompressedArrays {
  Vector<Index> offsets;
  Vector<Index> indices;
  Vector<T> values;
};

/// A matrix as a list of its entries, row by row.
template <class T, class Index>
struct CoordinateArrays {
  Vector<Index> rows;
  Vector<Index> cols;
  Vector<T> values;
};

template <class T>
class CsrMatrix;

namespace detail {

/// A Vector, a view of one, or a contiguous range on the host.
template <class X>
concept List = VectorLike<X> || (!Stored<X> && requires(const X& range) { std::data(range) + std::size(range); });

template <List X>
auto list_element(const X& x) {
  if constexpr (Stored<X>) {
    return value_t<X>();
  } else {
    return Plain<decltype(*std::data(x))>();
  }
}

template <class X>
concept IndexList = List<X> && Integer<decltype(list_element(std::declval<X>()))>;
template <class X, class T>
concept ListOf = List<X> && std::is_same_v<decltype(list_element(std::declval<X>())), T>;

template <List X>
Operand list_operand(const X& x) {
  if constexpr (Stored<X>) {
    return operand_of(x);
  } else {
    return host_list(std::data(x), std::size(x));
  }
}

/// A vector as it is, or a range copied to `device`.
template <List X>
Storage list_on(Device device, const X& x) {
  return Stored<X> ? Storage{list_operand(x), {}} : allocate_copy(list_operand(x), device);
}

/// Stands for a factory's last argument where none is given.
inline constexpr Placement unplaced{.device = Device::cpu(), .stride = INT64_MIN};

struct SparseTag {};
template <class X>
concept SparseLike = std::is_base_of_v<SparseTag, Plain<X>>;

}  // namespace detail

/// A sparse matrix or its transpose or adjoint, as an operand. It owns nothing.
template <class T>
class SparseView : public detail::SparseTag {
 public:
  using value_type = T;

  explicit SparseView(const detail::SparseOperand& operand) : operand_(operand) {}
  SparseView(const CsrMatrix<T>& a) : operand_(operand_of(a)) {}
  SparseView(const CsrMatrix<T>&&) = delete;

  std::int64_t rows() const { return operand_.rows(); }
  std::int64_t cols() const { return operand_.cols(); }
  std::int64_t entries() const { return operand_.entries(); }
  Device device() const { return operand_.device(); }
  SparseView t() const { return SparseView(detail::transposed(operand_)); }
  SparseView adjoint() const { return SparseView(detail::adjoint(operand_)); }

  /// Copies, with 0 where there is no entry.
  Matrix<T> to_dense(Layout layout = Layout::row_major) const { return Matrix<T>(detail::to_dense(operand_, layout)); }
  Vector<T> diagonal() const { return Vector<T>(detail::diagonal(operand_)); }

  friend detail::SparseOperand operand_of(const SparseView& a) { return a.operand_; }

 private:
  detail::SparseOperand operand_;
};

/// A matrix in compressed sparse rows. It moves and does not copy: `clone` copies. Each row's columns strictly ascend.
/// Indices take 32 bits, or 64 where the shape or the number of entries needs them. A stored zero is an entry.
///
/// The factories take entries in any order, and sum duplicates in the order given. They throw IndexError or
/// ArgumentError, naming the entry, for a malformed pattern. Their arrays are ranges on the host, and then the matrix
/// goes to the default device, or else vectors on one device, and then it is built there. A last argument overrides.
template <class T>
class CsrMatrix : public detail::SparseTag {
  static_assert(detail::Computable<T> && !detail::Half<T> && !std::is_const_v<T>,
                "a CsrMatrix holds bool, int32_t, int64_t, float, double or complex numbers");
  using Indices = std::initializer_list<std::int64_t>;
  using Values = std::initializer_list<T>;
  using Format = detail::SparseFormat;

 public:
  using value_type = T;

  CsrMatrix() noexcept : csr_(detail::dtype_of<T>) {}
  explicit CsrMatrix(detail::Csr&& csr) noexcept : csr_(std::move(csr)) {}

  /// A matrix with no entries.
  static CsrMatrix zeros(std::int64_t rows, std::int64_t cols, const Placement& where = {}) {
    return from_coo(rows, cols, {}, {}, {}, where);
  }

  /// Ones on the diagonal.
  static CsrMatrix identity(std::int64_t n, const Placement& where = {}) {
    const auto ones = Vector<T>::full(n, T(1), Device::cpu());
    std::vector<std::int64_t> indices(static_cast<std::size_t>(n));
    for (std::int64_t i = 0; i < n; ++i) indices[i] = i;
    return from_coo(n, n, indices, indices, ones, where);
  }

  /// From entries on the host.
  template <detail::HostRange<Triplet<T>> Range = std::initializer_list<Triplet<T>>>
  static CsrMatrix from_triplets(std::int64_t rows, std::int64_t cols, const Range& triplets,
                                 const Placement& where = {}) {
    const Triplet<T> none{};
    const std::size_t count = std::size(triplets);
    const Triplet<T>& first = count == 0 ? none : *std::data(triplets);
    const auto field = [&](const auto& x) { return detail::host_list(&x, count, sizeof first / sizeof x); };
    return CsrMatrix(detail::build_csr(
        "from_triplets", {Format::coo, rows, cols, field(first.row), field(first.col), field(first.value)}, &where));
  }

  /// From a row index, a column index and a value for each entry.
  template <detail::IndexList I = Indices, detail::IndexList J = Indices, detail::ListOf<T> V = Values>
  static CsrMatrix from_coo(std::int64_t rows, std::int64_t cols, const I& row_indices, const J& col_indices,
                            const V& values, IndexBase base, const Placement& where = detail::unplaced) {
    return build("from_coo", Format::coo, rows, cols, row_indices, col_indices, values, base, where);
  }
  template <detail::IndexList I = Indices, detail::IndexList J = Indices, detail::ListOf<T> V = Values>
  static CsrMatrix from_coo(std::int64_t rows, std::int64_t cols, const I& row_indices, const J& col_indices,
                            const V& values, const Placement& where = detail::unplaced) {
    return from_coo(rows, cols, row_indices, col_indices, values, IndexBase::zero, where);
  }

  /// From rows + 1 offsets, and a column index and a value for each entry.
  template <detail::IndexList I = Indices, detail::IndexList J = Indices, detail::ListOf<T> V = Values>
  static CsrMatrix from_csr(std::int64_t rows, std::int64_t cols, const I& offsets, const J& col_indices,
                            const V& values, IndexBase base, const Placement& where = detail::unplaced) {
    return build("from_csr", Format::csr, rows, cols, offsets, col_indices, values, base, where);
  }
  template <detail::IndexList I = Indices, detail::IndexList J = Indices, detail::ListOf<T> V = Values>
  static CsrMatrix from_csr(std::int64_t rows, std::int64_t cols, const I& offsets, const J& col_indices,
                            const V& values, const Placement& where = detail::unplaced) {
    return from_csr(rows, cols, offsets, col_indices, values, IndexBase::zero, where);
  }

  /// From cols + 1 offsets, and a row index and a value for each entry.
  template <detail::IndexList I = Indices, detail::IndexList J = Indices, detail::ListOf<T> V = Values>
  static CsrMatrix from_csc(std::int64_t rows, std::int64_t cols, const I& offsets, const J& row_indices,
                            const V& values, IndexBase base, const Placement& where = detail::unplaced) {
    return build("from_csc", Format::csc, rows, cols, offsets, row_indices, values, base, where);
  }
  template <detail::IndexList I = Indices, detail::IndexList J = Indices, detail::ListOf<T> V = Values>
  static CsrMatrix from_csc(std::int64_t rows, std::int64_t cols, const I& offsets, const J& row_indices,
                            const V& values, const Placement& where = detail::unplaced) {
    return from_csc(rows, cols, offsets, row_indices, values, IndexBase::zero, where);
  }

  /// The elements of `a` that are not zero, on its device.
  template <detail::MatrixLike A>
    requires std::is_same_v<detail::value_t<A>, T>
  static CsrMatrix from_dense(const A& a) {
    return CsrMatrix(detail::from_dense(operand_of(a)));
  }

  /// A matrix over the user's own CSR arrays on `device`, which must outlive it. They are validated, and each row's
  /// columns must already strictly ascend. The values may change at any time; the indices must not.
  template <detail::Integer Index>
  static CsrMatrix wrap(std::int64_t rows, std::int64_t cols, std::int64_t entries, const Index* offsets,
                        const Index* col_indices, T* values, IndexBase base, Device device = default_device()) {
    const auto list = [&]<class U>(const U* data, std::int64_t count) {
      return detail::wrap(detail::describe<U>(1, 1, 1, count), data, device);
    };
    // An impossible number of rows is reported as such, not as a bad length of `offsets`.
    const std::int64_t offset_count = rows < 0 || rows == INT64_MAX ? 0 : rows + 1;
    return CsrMatrix(detail::wrap_csr({Format::csr, rows, cols, list(offsets, offset_count), list(col_indices, entries),
                                       list(values, entries), base}));
  }
  template <detail::Integer Index>
  static CsrMatrix wrap(std::int64_t rows, std::int64_t cols, std::int64_t entries, const Index* offsets,
                        const Index* col_indices, T* values, Device device = default_device()) {
    return wrap(rows, cols, entries, offsets, col_indices, values, IndexBase::zero, device);
  }

  std::int64_t rows() const { return csr_.rows(); }
  std::int64_t cols() const { return csr_.cols(); }
  std::int64_t entries() const { return csr_.entries(); }
  Device device() const { return csr_.device(); }
  /// 32 or 64.
  int index_bits() const { return static_cast<int>(8 * csr_.offsets().element_size); }

  /// The stored index arrays, which count from 0. Throws ArgumentError unless `Index` has `index_bits()` bits.
  template <detail::Integer Index = std::int32_t>
  VectorView<const Index> offsets() const& {
    return VectorView<const Index>(detail::indices_as("offsets", csr_.offsets(), detail::dtype_of<Index>));
  }
  template <detail::Integer Index = std::int32_t>
  VectorView<const Index> col_indices() const& {
    return VectorView<const Index>(detail::indices_as("col_indices", csr_.columns(), detail::dtype_of<Index>));
  }
  /// The entries' values, row by row. They may be written at any time, and every later operation sees that.
  VectorView<T> values() & { return VectorView<T>(csr_.lend_values()); }
  VectorView<const T> values() const& { return VectorView<const T>(csr_.values()); }

  SparseView<T> view() const& { return *this; }
  /// The transpose as an operand, with no copy.
  SparseView<T> t() const& { return view().t(); }
  /// The conjugate transpose, likewise.
  SparseView<T> adjoint() const& { return view().adjoint(); }

  template <class Index = void>
  void offsets() const&& = delete;
  template <class Index = void>
  void col_indices() const&& = delete;
  void values() const&& = delete;
  void view() const&& = delete;
  void t() const&& = delete;
  void adjoint() const&& = delete;

  /// A copy on any device.
  CsrMatrix to(const Placement& where) const { return CsrMatrix(detail::copy_csr(csr_, where)); }
  CsrMatrix clone() const { return to(detail::placement_of(csr_.values())); }

  /// A matrix with this pattern and a copy of other values, one for each entry. The two share what has been, or will
  /// be, learnt of the pattern. A wrapped pattern must outlive both.
  template <detail::VectorLike V>
  CsrMatrix<detail::value_t<V>> with_values(const V& values) const {
    return CsrMatrix<detail::value_t<V>>(detail::with_values(csr_, operand_of(values)));
  }

  // Copies in other forms, on the same device. Each throws ArgumentError if `Index` is too small.
  template <detail::Integer Index = std::int64_t>
  CompressedArrays<T, Index> to_csr(IndexBase base = IndexBase::zero) const {
    return arrays<CompressedArrays, Index>("to_csr", Format::csr, base);
  }
  template <detail::Integer Index = std::int64_t>
  CompressedArrays<T, Index> to_csc(IndexBase base = IndexBase::zero) const {
    return arrays<CompressedArrays, Index>("to_csc", Format::csc, base);
  }
  template <detail::Integer Index = std::int64_t>
  CoordinateArrays<T, Index> to_coo(IndexBase base = IndexBase::zero) const {
    return arrays<CoordinateArrays, Index>("to_coo", Format::coo, base);
  }
  Matrix<T> to_dense(Layout layout = Layout::row_major) const { return view().to_dense(layout); }

  /// The entries on the host, row by row.
  std::vector<Triplet<T>> to_triplets() const {
    const auto coo = to_coo();
    const auto i = coo.rows.to_vector();
    const auto j = coo.cols.to_vector();
    const auto values = coo.values.to_vector();
    std::vector<Triplet<T>> triplets(values.size());
    for (std::size_t k = 0; k < values.size(); ++k) triplets[k] = {i[k], j[k], values[k]};
    return triplets;
  }

  /// A copy of the diagonal, with 0 where there is no entry.
  Vector<T> diagonal() const { return view().diagonal(); }

  /// Multiplies row i, or column i, by `factors[i]`.
  template <detail::ListOf<T> V>
    requires detail::Stored<V>
  void scale_rows(const V& factors) {
    detail::scale_lines(csr_, detail::row_axis, operand_of(factors));
  }
  template <detail::ListOf<T> V>
    requires detail::Stored<V>
  void scale_cols(const V& factors) {
    detail::scale_lines(csr_, detail::col_axis, operand_of(factors));
  }

  friend detail::SparseOperand operand_of(const CsrMatrix& a) { return a.csr_; }
  friend const detail::Csr& csr_of(const CsrMatrix& a) { return a.csr_; }
  friend detail::Csr& csr_of(CsrMatrix& a) { return a.csr_; }

 private:
  template <class I, class J, class V>
  static CsrMatrix build(const char* operation, Format format, std::int64_t rows, std::int64_t cols, const I& outer,
                         const J& inner, const V& values, IndexBase base, Placement where) {
    using detail::list_operand;
    const auto is_given = [&] { return where.stride != detail::unplaced.stride; };
    if (!is_given() && !detail::Stored<V>) where = Placement{};
    return CsrMatrix(detail::build_csr(
        operation, {format, rows, cols, list_operand(outer), list_operand(inner), list_operand(values), base},
        is_given() ? &where : nullptr));
  }

  template <template <class, class> class Arrays, class Index>
  Arrays<T, Index> arrays(const char* operation, Format format, IndexBase base) const {
    auto [outer, inner, values] = detail::export_arrays(operation, csr_, format, detail::dtype_of<Index>, base);
    return {Vector<Index>(std::move(outer)), Vector<Index>(std::move(inner)), Vector<T>(std::move(values))};
  }

  detail::Csr csr_;
};

}  // namespace gable
