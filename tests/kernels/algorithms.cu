#include <gable/interop/thrust.hpp>
#include <gable/stream.hpp>

#include <thrust/copy.h>
#include <thrust/sort.h>
#include <cub/device/device_reduce.cuh>

#include "kernels/launches.hpp"

namespace gable::test {

void thrust_sort(MatrixSpan<int, Gpu> m) { thrust::sort(m.begin(), m.end()); }

int cub_sum(MatrixSpan<int, Gpu> m) {
  const auto in = m.read_only().with_index<std::int32_t>();
  auto total = Vector<int>::zeros(1);
  std::size_t bytes = 0;
  cub::DeviceReduce::Sum(nullptr, bytes, in.begin(), total.data(), in.size());
  auto scratch = Vector<std::byte>::uninitialized(bytes);
  cub::DeviceReduce::Sum(scratch.data(), bytes, in.begin(), total.data(), in.size(), current_stream().native());
  return total[0];
}

void through_device_vector(VectorView<const int> in, VectorView<int> out) {
  thrust::device_vector<int> middle(in.size());
  from_thrust(middle).copy_from(in);
  thrust::copy(middle.begin(), middle.end(), to_thrust(out).begin());
}

}  // namespace gable::test
