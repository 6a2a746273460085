// The principal components of a table whose rows are samples, as the eigenvectors of its covariance matrix.
//
//   example-principal_components FILE [SCORES]
//
// Prints the variance along the first five, and saves each sample's coordinates along them in SCORES.
#include <gable/gable.hpp>

#include <algorithm>
#include <cstdio>

namespace gb = gable;

int main(int argc, char** argv) try {
  if (argc < 2 || argc > 3) {
    std::fprintf(stderr, "usage: %s FILE [SCORES]\n", argv[0]);
    return 2;
  }
  auto x = gb::load<gb::Matrix<double>>(argv[1]);
  const std::int64_t samples = x.rows(), features = x.cols(), kept = std::min<std::int64_t>(features, 5);

  x -= gb::mean(x, gb::Per::col);
  auto covariance = gb::matmul(x.t(), x);
  covariance /= samples - 1;
  const auto eig = gb::eigh(covariance);  // ascending, so the leading components come last

  const double total = gb::trace(covariance);
  const std::vector<double> variances = eig.values().reversed().segment(0, kept).to_vector();
  std::printf("%ld samples of %ld features on %s\n", samples, features, x.device().name().c_str());
  for (std::int64_t k = 0; k < kept; ++k) {
    std::printf("component %ld: variance %.9g, %.2f%% of the total\n", k + 1, variances[k], 100 * variances[k] / total);
  }

  if (argc == 3) {
    auto leading = gb::Matrix<double>::uninitialized(features, kept);
    for (std::int64_t k = 0; k < kept; ++k) leading.col(k) = eig.vectors().col(features - 1 - k);
    gb::save(argv[2], gb::matmul(x, leading));
  }
} catch (const gb::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
