// The best rotation between each of many pairs of point sets (Kabsch, 1976), from one batch of 3×3 SVDs.
//
//   example-align [PAIRS]
//
// Each set is a rotated, moved and slightly disturbed copy of its partner. It fails unless it finds those rotations.
#include <gable/gable.hpp>

#include <chrono>
#include <cstdio>
#include <cstdlib>

namespace gb = gable;
using Items = gb::Batch<float>;

namespace {

constexpr int points = 16;
constexpr float noise = 1e-3F;

/// Each item times its own number.
Items scaled(const gb::BatchView<const float>& items, const gb::Vector<float>& numbers) {
  return items * numbers.reshaped(numbers.size(), 1, 1);
}

/// The R for which the rows of `from` times R come nearest to those of `to`, once each set is centred.
Items best_rotations(const Items& from, const Items& to) {
  const Items centred = from - gb::mean(from, gb::Per::col);
  const auto parts = gb::svd(gb::matmul(centred.t(), to));
  // Where U Vᵀ is a reflection, the direction that matters least turns round.
  Items u = parts.u().clone();
  u.block(0, 2, 3, 1) = scaled(u.block(0, 2, 3, 1), gb::determinant(gb::matmul(u, parts.v().t())));
  return gb::matmul(u, parts.v().t());
}

}  // namespace

int main(int argc, char** argv) try {
  const std::int64_t pairs = argc > 1 ? std::atoll(argv[1]) : 1 << 20;
  if (pairs < 1) throw gb::ArgumentError("PAIRS must be a positive number");
  gb::Generator random(1);
  const Items from = random.normal(Items::uninitialized(pairs, points, 3));
  const Items turns = gb::qr(Items(random.normal(Items::uninitialized(pairs, 3, 3)))).q();
  const Items rotations = scaled(turns, gb::determinant(turns));
  const Items to = gb::matmul(from, rotations) + 5 + noise * random.normal(from);

  Items found = best_rotations(from, to);  // the first call compiles kernels
  gb::synchronize();
  const auto start = std::chrono::steady_clock::now();
  found = best_rotations(from, to);
  gb::synchronize();
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;

  const float error = gb::max(gb::abs(found - rotations));
  std::printf("%ld pairs of %d points on %s in %.2f ms; the largest error in a rotation is %.1e\n",
              static_cast<long>(pairs), points, gb::default_device().name().c_str(), time.count(), error);
  return error < 10 * noise ? 0 : 1;
} catch (const gb::Error& error) {
  std::fprintf(stderr, "example-align: %s\n", error.what());
  return 1;
}
