#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_segmented_sort.cuh>
#include <stdexcept>

#include "gpu/cub.hpp"

namespace gable::bench {

std::size_t cub_sort(const float* from, float* to, int count, int lines, const int* offsets, void* work,
                     std::size_t bytes) {
  const cudaError_t status =
      lines == 1 ? cub::DeviceRadixSort::SortKeys(work, bytes, from, to, count)
                 : cub::DeviceSegmentedSort::SortKeys(work, bytes, from, to, count, lines, offsets, offsets + 1);
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
  return bytes;
}

}  // namespace gable::bench
