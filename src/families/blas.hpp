#pragma once

#include <gable/detail/blas.hpp>

#include <limits>

#include "portable/coefficient.hpp"
#include "runtime/call.hpp"

// Column-major BLAS, as OpenBLAS and cuBLAS both offer it. Each member is one call of the routine of its name, or
// of its Hermitian twin. Alpha and beta are on the host. The operands of a call have one type: float, double or
// complex.
namespace gable::detail {

/// Elements that convert to a pointer of whichever type a routine takes.
struct BlasData {
  void* address;

  template <class T>
  operator T*() const {
    return static_cast<T*>(address);
  }
};

/// A vendor's routine for float, double and their complex types.
template <class S, class D, class C, class Z>
struct Forms {
  S* single;
  D* twice;
  C* complex_single;
  Z* complex_twice;

  template <class... Arguments>
  auto operator()(DType type, const Arguments&... arguments) const {
    if (is_complex(type)) return type == DType::complex64 ? complex_single(arguments...) : complex_twice(arguments...);
    return type == DType::float32 ? single(arguments...) : twice(arguments...);
  }
};
template <class S, class D, class C, class Z>
Forms(S*, D*, C*, Z*) -> Forms<S, D, C, Z>;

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
  bool conjugated = false;   ///< only with `transposed`, and only for complex types: BLAS's 'C'

  std::int64_t stored_rows() const { return transposed ? cols : rows; }
  std::int64_t stored_cols() const { return transposed ? rows : cols; }
};

/// `stored` names the triangle as it lies in memory, before any transposition.
struct BlasTriangle : BlasMatrix {
  Triangle stored;
  bool unit;
  bool hermitian = false;  ///< only for complex types. The diagonal's imaginary parts count as 0, and are written as 0
};

enum class Side : std::uint8_t { left, right };

/// What a vendor's routines cannot do, or do badly, so that the fronts go around it.
struct BlasLimits {
  std::int64_t largest_index;   ///< of a size or a stride
  std::int64_t longest_sum;     ///< terms that the routines add accurately in float
  std::int64_t longest_gemv;    ///< and that gemv does
  std::int64_t narrowest_syrk;  ///< below this order, a long syrk is slower than a gemm of twice the work
  std::int64_t narrowest_double_syrk;
  /// Whether gemm takes `a` and `b` of a 16-bit type, and `c` of that or of float, and adds in float throughout.
  bool multiplies_halves = false;
  /// From this order on, trsm in complex double is faster than halving the triangle around gemm.
  std::int64_t smallest_fast_ztrsm = std::numeric_limits<std::int64_t>::max();
};

struct Blas : Routines {
  static constexpr const char* name = "BLAS";

  virtual BlasLimits limits() const = 0;

  virtual void gemm(const Call& call, std::int64_t count, Coefficient alpha, const BlasMatrix& a, const BlasMatrix& b,
                    Coefficient beta, const BlasMatrix& c) const = 0;
  virtual void gemv(const Call& call, Coefficient alpha, const BlasMatrix& a, BlasVector x, Coefficient beta,
                    BlasVector y) const = 0;

  // Of the square matrix in the next six, only what lies in memory counts: its `transposed` and `conjugated` do not.
  // For complex types it is always `hermitian` in symv, syr and syr2.

  /// `b` is not `transposed`.
  virtual void symm(const Call& call, Side side, Coefficient alpha, const BlasTriangle& a, const BlasMatrix& b,
                    Coefficient beta, const BlasMatrix& c) const = 0;
  virtual void symv(const Call& call, Coefficient alpha, const BlasTriangle& a, BlasVector x, Coefficient beta,
                    BlasVector y) const = 0;

  // For a `hermitian` c these are herk, her, her2k and her2: alpha a aᴴ with a real alpha, or alpha a bᴴ + conj(alpha)
  // b aᴴ, and beta is real. An input is then `conjugated` exactly if it is `transposed`, and otherwise never.
  virtual void syrk(const Call& call, Coefficient alpha, const BlasMatrix& a, Coefficient beta,
                    const BlasTriangle& c) const = 0;
  virtual void syr(const Call& call, Coefficient alpha, BlasVector x, const BlasTriangle& c) const = 0;
  /// Both or neither of `a` and `b` are `transposed`.
  virtual void syr2k(const Call& call, Coefficient alpha, const BlasMatrix& a, const BlasMatrix& b, Coefficient beta,
                     const BlasTriangle& c) const = 0;
  virtual void syr2(const Call& call, Coefficient alpha, BlasVector x, BlasVector y, const BlasTriangle& c) const = 0;

  // These work in place.
  virtual void trmm(const Call& call, Side side, Coefficient alpha, const BlasTriangle& a,
                    const BlasMatrix& b) const = 0;
  virtual void trsm(const Call& call, Side side, Coefficient alpha, const BlasTriangle& a,
                    const BlasMatrix& b) const = 0;
  virtual void trmv(const Call& call, const BlasTriangle& a, BlasVector x) const = 0;
  virtual void trsv(const Call& call, const BlasTriangle& a, BlasVector x) const = 0;
};

}  // namespace gable::detail
