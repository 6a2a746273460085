// A Kalman filter over a million tracks at once. Each has a position and a velocity in three dimensions, a 6×6
// covariance of its own, and a sensor of its own accuracy that sees the position.
//
//   example-kalman [TRACKS]
//
// It fails unless the errors that the filter makes agree with the covariances that it claims.
#include <gable/gable.hpp>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>

namespace gb = gable;

namespace {

constexpr int steps = 20;
constexpr float interval = 0.5F;
constexpr float disturbance = 0.1F;  // the standard deviation of what moves each coordinate of the state in a step

class Filter {
 public:
  explicit Filter(std::int64_t tracks)
      : state(gb::Matrix<float>::zeros(tracks, 6)), covariance(gb::Batch<float>::identity(tracks, 6)) {}

  /// x = F x and P = F P Fᵀ + Q.
  void predict(const gb::Matrix<float>& motion) {
    state = gb::matmul(state, motion.t());
    gb::gemm(1, gb::matmul(motion, covariance), motion.t(), 0, covariance);
    covariance.diagonal() += disturbance * disturbance;
  }

  /// The sensor sees the first three coordinates, so H P and H P Hᵀ are blocks of P. With H P Hᵀ + R = L Lᵀ and
  /// W = L⁻¹ H P, the update is x += Wᵀ L⁻¹ (z - H x) and P -= Wᵀ W, which keeps P symmetric.
  void update(const gb::Matrix<float>& seen, const gb::Vector<float>& sensor_deviation) {
    gb::Batch<float> innovation_covariance = covariance.block(0, 0, 3, 3);
    innovation_covariance.diagonal() += gb::square(sensor_deviation.as_column());
    const auto factor = gb::cholesky(innovation_covariance);

    gb::Batch<float> w = covariance.block(0, 0, 3, 6);
    gb::Matrix<float> innovation = seen - state.block(0, 0, state.rows(), 3);
    gb::trsm(1, gb::lower(factor.l()), w);
    gb::trsm(1, gb::lower(factor.l()), innovation);
    gb::gemv(1, w.t(), innovation, 1, state);
    gb::gemm(-1, w.t(), w, 1, covariance);
  }

  gb::Matrix<float> state;  ///< a row for each track
  gb::Batch<float> covariance;
};

}  // namespace

int main(int argc, char** argv) try {
  const std::int64_t tracks = argc > 1 ? std::atol(argv[1]) : 1'000'000;
  if (argc > 2 || tracks < 1) {
    std::fprintf(stderr, "usage: %s [TRACKS]\n", argv[0]);
    return 2;
  }
  auto motion = gb::Matrix<float>::identity(6);
  motion.block(0, 3, 3, 3).diagonal() = interval;

  gb::Generator random(1);
  gb::Matrix<float> truth = random.normal<float>(tracks, 6);
  const gb::Vector<float> sensor_deviation = 0.5F + random.uniform<float>(tracks);
  Filter filter(tracks);

  auto start = std::chrono::steady_clock::now();
  for (int step = 0; step <= steps; ++step) {
    if (step == 1) start = std::chrono::steady_clock::now();  // the first step compiles the kernels
    truth = gb::matmul(truth, motion.t()) + disturbance * random.normal(truth);
    const auto position = truth.block(0, 0, tracks, 3);
    const gb::Matrix<float> seen = position + sensor_deviation.as_column() * random.normal(position);
    filter.predict(motion);
    filter.update(seen, sensor_deviation);
    gb::synchronize();
  }
  const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;

  // eᵀ P⁻¹ e has the chi-squared distribution with 6 degrees of freedom: a mean of 6 and a variance of 12.
  const gb::Matrix<float> error = filter.state - truth;
  const double consistency = gb::dot(error, gb::cholesky(filter.covariance).solve(error)).value() / tracks;
  std::printf("%ld tracks on %s: %.2f ms a step, with the simulation; mean of e'P^-1 e is %.3f, and should be 6\n",
              tracks, truth.device().name().c_str(), elapsed.count() / steps, consistency);
  return std::abs(consistency - 6) < 5 * std::sqrt(12.0 / tracks) ? 0 : 1;
} catch (const gb::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
