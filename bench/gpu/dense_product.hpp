#pragma once

#include "harness/case.hpp"

namespace gable::bench {

/// `count` products of m × k by k × n, as a case beside cuBLAS.
struct DenseProduct {
  enum Form : std::uint8_t {
    plain,  ///< A B
    inner,  ///< AᵀB, of stored matrices with k rows
    gram    ///< AᵀA
  };

  std::int64_t m, n, k;
  std::int64_t count = 1;
  Form form = plain;
  bool is_double = false;
  Layout layout = Layout::row_major;
  std::int64_t offset = 0;  ///< of each operand from aligned memory, in elements
  double beta = 0;
  bool tries_syrk = false;  ///< as a second baseline
  bool turns_b = false;     ///< B is stored transposed

  DenseProduct in_double() const { return with(&DenseProduct::is_double, true); }
  DenseProduct by_columns() const { return with(&DenseProduct::layout, Layout::col_major); }
  DenseProduct unaligned() const { return with(&DenseProduct::offset, 1); }
  DenseProduct adding() const { return with(&DenseProduct::beta, 0.5); }
  DenseProduct turning_b() const { return with(&DenseProduct::turns_b, true); }
  DenseProduct against_syrk() const { return with(&DenseProduct::tries_syrk, true); }

  void operator()(Case& c) const;

 private:
  template <class Field, class Value>
  DenseProduct with(Field DenseProduct::* field, Value value) const {
    DenseProduct changed = *this;
    changed.*field = value;
    return changed;
  }
};

inline DenseProduct square_product(std::int64_t n) { return {n, n, n}; }
inline DenseProduct gram_product(std::int64_t rows, std::int64_t n) { return {n, n, rows, 1, DenseProduct::gram}; }
inline DenseProduct inner_product(std::int64_t rows, std::int64_t m, std::int64_t n) {
  return {m, n, rows, 1, DenseProduct::inner};
}
inline DenseProduct batched_product(std::int64_t m, std::int64_t n, std::int64_t k, std::int64_t elements = 1 << 26) {
  return {m, n, k, elements / (m * k)};
}

}  // namespace gable::bench
