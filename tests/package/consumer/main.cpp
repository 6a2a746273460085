#include <gable/gable.hpp>

int main() {
  const auto a = gable::Matrix<float>::from_rows({{1, 2}, {3, 4}});
  return gable::matmul(a.t(), a).to_vector() == std::vector<float>{10, 14, 14, 20} ? 0 : 1;
}
