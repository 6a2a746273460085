#pragma once

#include <cstdint>

// Contiguous row-major matrices of one shape.
namespace gable::bench::eigen {

struct Shape {
  std::int64_t rows, cols;
};

/// out = sigmoid(a b + bias) c - a / 2, with `bias` as a row.
void chain(Shape shape, const float* a, const float* b, const float* bias, const float* c, float* out);
void log_softmax_rows(Shape shape, const float* a, float* out);
/// out = a + bᵀ.
void add_transposed(Shape shape, const float* a, const float* b, float* out);
void column_sums(Shape shape, const float* a, float* out);
void row_sums(Shape shape, const float* a, float* out);
float squared_distance(Shape shape, const float* a, const float* b);

}  // namespace gable::bench::eigen
