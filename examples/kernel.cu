// Heat spreading over a plate: a kernel of your own between Gable's operations, recorded once and replayed.

#include <gable/gable.hpp>

#include <iostream>

#ifdef __HIP__
#include <hip/hip_runtime.h>
constexpr const char* vendor = "hip";
#else
constexpr const char* vendor = "cuda";
#endif

namespace gb = gable;

// Each inner point becomes the mean of its four neighbours.
__global__ void relax(gb::MatrixSpan<gb::ReadOnly<float>, gb::Gpu> in, gb::MatrixSpan<float, gb::Gpu> out) {
  const int i = 1 + blockIdx.y * blockDim.y + threadIdx.y;
  const int j = 1 + blockIdx.x * blockDim.x + threadIdx.x;
  if (i < in.rows() - 1 && j < in.cols() - 1) {
    out(i, j) = 0.25F * (in(i - 1, j) + in(i + 1, j) + in(i, j - 1) + in(i, j + 1));
  }
}

int main() try {
  const gb::Device gpu = gb::Device::parse(vendor);
  constexpr int n = 65;
  auto plate = gb::Matrix<float>::zeros(n, n, gpu);
  plate.row(0) = 100;
  auto next = plate.clone();
  auto change = gb::Vector<float>::zeros(1, gpu);

  const auto sweep = [&](const gb::Matrix<float>& from, gb::Matrix<float>& to) {
    const dim3 block(32, 8), grid((n + 31) / 32, (n + 7) / 8);
    relax<<<grid, block, 0, gb::current_stream(gpu).native()>>>(from.span(gb::gpu).read_only(), to.span(gb::gpu));
  };
  const auto sweeps = gb::Graph::record(
      [&] {
        for (int k = 0; k < 50; ++k) {
          sweep(plate, next);
          sweep(next, plate);
        }
        change[0] = gb::max(gb::abs(plate - next));
      },
      gpu);

  do sweeps.replay();
  while (change[0] > 1e-4F);

  // By symmetry, the centre tends to a quarter of the hot edge.
  std::cout << "The centre settles at " << plate(n / 2, n / 2) << " degrees\n";
} catch (const gb::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
