// Solves a Poisson system whose answer is known, and catches an error that the library throws.
#include <gable/gable.hpp>

#include <cmath>
#include <cstdio>

namespace gb = gable;

namespace {

bool solves() {
  const auto a = gb::poisson<double>(12);
  std::vector<double> answer(a.rows());
  for (std::size_t i = 0; i < answer.size(); ++i) answer[i] = std::sin(static_cast<double>(i));
  const gb::Vector<double> b = gb::matmul(a, gb::Vector<double>::from(answer));

  auto x = gb::Vector<double>::zeros(a.rows());
  const gb::SolveReport report = gb::cg(a, b, x, {.tolerance = 1e-12});
  const std::vector<double> found = x.to_vector();
  int wrong = 0;
  for (std::size_t i = 0; i < answer.size(); ++i) wrong += !(std::abs(found[i] - answer[i]) < 1e-9);
  std::printf("%s: %d iterations, %d wrong values\n", x.device().name().c_str(), static_cast<int>(report.iterations),
              wrong);
  return wrong == 0;
}

bool refuses_unequal_shapes() {
  try {
    (void)gb::matmul(gb::Matrix<float>::zeros(2, 3), gb::Matrix<float>::zeros(2, 3));
  } catch (const gb::ShapeError&) {
    return true;
  }
  return false;
}

}  // namespace

int main() { return solves() && refuses_unequal_shapes() ? 0 : 1; }
