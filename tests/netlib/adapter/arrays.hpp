#pragma once

#include <gable/gable.hpp>

#include <complex>
#include <cstdlib>
#include <span>

// The arrays of a CBLAS call, on the default device for as long as it lasts.
namespace gable::cblas {

// clang-format off
enum Order : int { row_major = 101, col_major };
enum Transpose : int { no_transpose = 111, plain_transpose, conjugate_transpose };
enum Uplo : int { in_upper = 121, in_lower };
enum Diag : int { non_unit = 131, unit };
enum Side : int { on_left = 141, on_right };
// clang-format on

/// A copy of the caller's memory, gaps included. Unless T is const it all goes back at the end, so the tester sees
/// whatever Gable wrote, in the gaps too.
template <class T>
class Mirror {
 public:
  using Value = std::remove_const_t<T>;

  Mirror(T* host, std::int64_t size) : host_(host), copy_(Vector<Value>::from(std::span(host, size))) {}
  Mirror(const Mirror&) = delete;
  ~Mirror() {
    if constexpr (!std::is_const_v<T>) VectorView<T>::wrap(host_, copy_.size(), 1, Device::cpu()).copy_from(copy_);
  }

  T* data() { return copy_.data(); }

 private:
  T* host_;
  Vector<Value> copy_;
};

/// With a negative step, BLAS starts from the far end.
template <class T>
struct VectorArgument {
  VectorArgument(T* x, int n, int step)
      : memory(x, n > 0 ? 1 + (n - 1) * std::abs(step) : 0),
        view(VectorView<T>::wrap(memory.data() + (step < 0 && n > 0 ? (1 - n) * step : 0), n, step)) {}

  Mirror<T> memory;
  VectorView<T> view;
};

/// `rows` and `cols` are those of the matrix after `transpose`. `view` is not conjugated.
template <class T>
struct MatrixArgument {
  MatrixArgument(Order order, T* a, int rows, int cols, int lead, Transpose transpose = no_transpose)
      : conjugates(transpose == conjugate_transpose),
        by_rows((order == row_major) == (transpose == no_transpose)),
        memory(a, rows == 0 || cols == 0 ? 0
                  : by_rows              ? (rows - 1) * lead + cols
                                         : (cols - 1) * lead + rows),
        view(MatrixView<T>::wrap(memory.data(), rows, cols, by_rows ? lead : 1, by_rows ? 1 : lead)) {}

  TriangularView<T> triangle(Uplo uplo, Diag diag = non_unit, Transpose transpose = no_transpose) const {
    const Diagonal diagonal = diag == unit ? Diagonal::unit : Diagonal::stored;
    const TriangularView<T> stored = uplo == in_lower ? lower(view, diagonal) : upper(view, diagonal);
    if constexpr (std::is_const_v<T>) {
      if (transpose == conjugate_transpose) return stored.adjoint();
    }
    return transpose == no_transpose ? stored : stored.t();
  }

  /// Calls `use` with the matrix that CBLAS's flag describes.
  template <class Use>
  void with_matrix(const Use& use) const {
    conjugates ? use(view.t().adjoint()) : use(view);
  }

  bool conjugates;
  bool by_rows;
  Mirror<T> memory;
  MatrixView<T> view;
};

/// A packed triangle in Gable's order: the lower one, or the transpose of the upper one, row by row.
template <class T>
class PackedArgument {
 public:
  using Value = std::remove_const_t<T>;

  PackedArgument(Order order, Uplo uplo, T* p, int n) : host_(p) {
    const bool is_in_order = (order == row_major) == (uplo == in_lower);
    std::vector<Value> ordered;
    for (int i = 0; i < n; ++i) {
      for (int j = 0; j <= i; ++j) {
        places_.push_back(is_in_order ? i * (i + 1) / 2 + j : j * n - j * (j + 1) / 2 + i);
        ordered.push_back(p[places_.back()]);
      }
    }
    elements_ = Vector<Value>::from(ordered);
  }
  PackedArgument(const PackedArgument&) = delete;
  ~PackedArgument() {
    if constexpr (!std::is_const_v<T>) {
      const std::vector<Value> ordered = elements_.to_vector();
      for (std::size_t i = 0; i < ordered.size(); ++i) host_[places_[i]] = ordered[i];
    }
  }

  SymmetricPackedView<T> symmetric() { return SymmetricPackedView<T>::wrap(elements_.view()); }

  /// Calls `use` with the triangular matrix that CBLAS's flags describe.
  template <class Use>
  void with_triangle(Uplo uplo, Transpose transpose, Diag diag, const Use& use) {
    const auto oriented = [&](const auto& l) {
      (uplo == in_lower) == (transpose == no_transpose) ? use(l) : use(l.t());
    };
    const auto l = TriangularPackedView<T>::wrap(elements_.view());
    diag == unit ? oriented(l.unit_diagonal()) : oriented(l);
  }

 private:
  T* host_;
  std::vector<int> places_;
  Vector<Value> elements_;
};

}  // namespace gable::cblas
