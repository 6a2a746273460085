#pragma once

#include "families/dense.hpp"
#include "gpu/kernel.hpp"
#include "gpu/kernels/dense/arguments.hpp"

namespace gable::detail::gpu::dense {

/// The fastest method for a product whose m is at least its n.
ProductMethod choose_method(const Call& call, const Product& product);

// Each is false, with nothing done, if the card has too little shared memory.
bool multiply_batched(const Call& call, const Product& product);
bool multiply_tall(const Call& call, const Product& product);

bool sums_on_tensor_cores(const Call& call, std::int64_t n);
/// Where it `sums_on_tensor_cores`, a Gram matrix may also cover `joined`, whose columns follow those of the product's
/// b.
void multiply_inner(const Call& call, const Product& product, const Operand& joined = {});
void multiply_in_squares(const Call& call, const Product& product);
void multiply_gram(const Call& call, const Product& product);
void multiply_vector(const Call& call, const Product& product);
/// Writes the output from `pieces` matrices of partial sums.
void finish_sums(const Call& call, const Product& product, const void* partials, std::int64_t pieces);

inline Strided strided(const Operand& a) { return {a.data, a.item_stride(), a.row_stride(), a.col_stride()}; }
inline Output output_of(const Product& p) { return {strided(p.c), p.alpha, p.beta}; }
inline bool is_aligned(const Operand& a) { return reinterpret_cast<std::uintptr_t>(a.data) % 16 == 0; }

inline bool has_rows_in_packs(const Operand& x) {
  return is_aligned(x) && x.col_stride() == 1 && x.cols() % 4 == 0 && x.row_stride() * x.element_size % 16 == 0;
}

// Whether squares.cu can copy both operands 16 bytes at a time.
inline bool has_packs_across_k(const Product& p) {
  return has_rows_in_packs(transposed(p.a)) && has_rows_in_packs(p.b);
}
inline bool has_packs_along_k(const Product& p) { return has_rows_in_packs(p.a) && has_rows_in_packs(transposed(p.b)); }

/// The rows of a matrix in bands of `rows`, as a batch. The last band may reach past the matrix.
inline Operand in_bands(Operand a, std::int64_t rows) {
  a.shape[item_axis] = ceil_div(a.rows(), rows);
  a.shape[row_axis] = rows;
  a.strides[item_axis] = rows * a.row_stride();
  return a;
}

/// The `Access` flags for tiles of `items` of a batch.
int access_to(const Operand& a, int items);

/// The size of the fewest equal shares of `size` that are at most `most`.
inline int even_share(std::int64_t size, std::int64_t most) {
  return static_cast<int>(ceil_div(size, ceil_div(size, most)));
}

}  // namespace gable::detail::gpu::dense
