#pragma once

#include <gable/detail/blas.hpp>

#include "runtime/call.hpp"

// Column-major BLAS, as OpenBLAS and cuBLAS both offer it. Each member is one call of the routine of its name.
namespace gable::detail {

/// Elements that convert to a pointer of whichever real type a routine takes.
struct BlasData {
  void* address;

  operator float*() const { return static_cast<float*>(address); }
  operator double*() const { return static_cast<double*>(address); }
};

struct BlasVector {
  BlasData data;
  std::int64_t stride;  ///< positive
};

/// A matrix of `rows` × `cols`, stored by columns as it is or as its transpose. Outputs are never `transposed`.
struct BlasMatrix {
  BlasData data;
  DType type;
  std::int64_t rows, cols;
  std::int64_t lead;
  bool transposed;
  std::int64_t item_stride;  ///< 0 or more
  bool listed = false;       ///< for gemm: `data` is the device's array of each item's address

  std::int64_t stored_rows() const { return transposed ? cols : rows; }
  std::int64_t stored_cols() const { return transposed ? rows : cols; }
};

/// `stored` names the triangle as it lies in memory, before any transposition.
struct BlasTriangle : BlasMatrix {
  Triangle stored;
  bool unit;
};

enum class Side : std::uint8_t { left, right };

/// What a vendor's routines cannot do, or do badly, so that the fronts go around it.
struct BlasLimits {
  std::int64_t largest_index;   ///< of a size or a stride
  std::int64_t longest_sum;     ///< terms that the routines add accurately in float
  std::int64_t longest_gemv;    ///< and that gemv does
  std::int64_t narrowest_syrk;  ///< below this order, a long syrk is slower than a gemm of twice the work
  std::int64_t narrowest_double_syrk;
};

struct Blas : Routines {
  static constexpr const char* name = "BLAS";

  virtual BlasLimits limits() const = 0;

  virtual void gemm(const Call& call, std::int64_t count, double alpha, const BlasMatrix& a, const BlasMatrix& b,
                    double beta, const BlasMatrix& c) const = 0;
  virtual void gemv(const Call& call, double alpha, const BlasMatrix& a, BlasVector x, double beta,
                    BlasVector y) const = 0;

  /// `b` is not `transposed`.
  virtual void symm(const Call& call, Side side, double alpha, const BlasTriangle& a, const BlasMatrix& b, double beta,
                    const BlasMatrix& c) const = 0;
  virtual void symv(const Call& call, double alpha, const BlasTriangle& a, BlasVector x, double beta,
                    BlasVector y) const = 0;

  // `c` may be `transposed` here, which changes nothing for a symmetric matrix.
  virtual void syrk(const Call& call, double alpha, const BlasMatrix& a, double beta, const BlasTriangle& c) const = 0;
  virtual void syr(const Call& call, double alpha, BlasVector x, const BlasTriangle& c) const = 0;
  /// Both or neither of `a` and `b` are `transposed`.
  virtual void syr2k(const Call& call, double alpha, const BlasMatrix& a, const BlasMatrix& b, double beta,
                     const BlasTriangle& c) const = 0;
  virtual void syr2(const Call& call, double alpha, BlasVector x, BlasVector y, const BlasTriangle& c) const = 0;

  // These work in place.
  virtual void trmm(const Call& call, Side side, double alpha, const BlasTriangle& a, const BlasMatrix& b) const = 0;
  virtual void trsm(const Call& call, Side side, double alpha, const BlasTriangle& a, const BlasMatrix& b) const = 0;
  virtual void trmv(const Call& call, const BlasTriangle& a, BlasVector x) const = 0;
  virtual void trsv(const Call& call, const BlasTriangle& a, BlasVector x) const = 0;
};

}  // namespace gable::detail
