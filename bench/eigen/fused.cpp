#include "eigen/fused.hpp"

#include <Eigen/Core>

// Eigen does not vectorise its row-wise broadcasts and reductions well, so these go a row at a time.
namespace gable::bench::eigen {
namespace {

using RowMajorArray = Eigen::Array<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

auto as_array(const float* data, Shape shape) { return Eigen::Map<const RowMajorArray>(data, shape.rows, shape.cols); }
auto row_of(const float* data, Shape shape, std::int64_t i) {
  return Eigen::Map<const Eigen::ArrayXf>(data + i * shape.cols, shape.cols);
}
auto row_of(float* data, Shape shape, std::int64_t i) {
  return Eigen::Map<Eigen::ArrayXf>(data + i * shape.cols, shape.cols);
}

}  // namespace

void chain(Shape shape, const float* a, const float* b, const float* bias, const float* c, float* out) {
  for (std::int64_t i = 0; i < shape.rows; ++i) {
    const auto x = row_of(a, shape, i);
    row_of(out, shape, i) =
        (x * row_of(b, shape, i) + row_of(bias, shape, 0)).logistic() * row_of(c, shape, i) - 0.5F * x;
  }
}

void log_softmax_rows(Shape shape, const float* a, float* out) {
  for (std::int64_t i = 0; i < shape.rows; ++i) {
    const auto x = row_of(a, shape, i);
    const float largest = x.maxCoeff();
    row_of(out, shape, i) = (x - largest) - std::log((x - largest).exp().sum());
  }
}

void add_transposed(Shape shape, const float* a, const float* b, float* out) {
  Eigen::Map<RowMajorArray>(out, shape.rows, shape.cols) =
      as_array(a, shape) + as_array(b, {shape.cols, shape.rows}).transpose();
}

void column_sums(Shape shape, const float* a, float* out) {
  auto sums = row_of(out, shape, 0);
  sums.setZero();
  for (std::int64_t i = 0; i < shape.rows; ++i) sums += row_of(a, shape, i);
}

void row_sums(Shape shape, const float* a, float* out) {
  for (std::int64_t i = 0; i < shape.rows; ++i) out[i] = row_of(a, shape, i).sum();
}

float squared_distance(Shape shape, const float* a, const float* b) {
  return (as_array(a, shape) - as_array(b, shape)).square().sum();
}

}  // namespace gable::bench::eigen
