#pragma once

#include <gable/matrix.hpp>

// The CUDA code that the tests call. Everything is queued on the current stream.
namespace gable::test {

/// Six bytes, so that no wide load fits it.
struct Voxel {
  short x, y, z;
};

/// One thread reads a 3×4 matrix in every way that a span has, and lists what it saw.
void tour(MatrixSpan<int, Gpu> m, VectorSpan<int, Gpu> seen);
/// out[i] = x + 10 y + 100 z
void weigh(VectorSpan<ReadOnly<Voxel>, Gpu, std::int32_t> in, VectorSpan<int, Gpu> out);
/// m(i, j) += x, with no check.
void add_at(MatrixSpan<float, Gpu> m, std::int64_t i, std::int64_t j, float x);
/// Holds up the stream until `*gate`, in pinned memory, is set. After `patience_ms` it gives up and sets it to -1.
void hold(volatile int* gate, int patience_ms);
/// Lets the next kernel start, where the card allows that, and a millisecond later sets every element to x.
void fill_after_letting_others_start(VectorSpan<float, Gpu> v, float x);

/// v[i] = 1, compiled with GABLE_BOUNDS_CHECK.
void checked_write(VectorSpan<char, Gpu> v, int i);

void thrust_sort(MatrixSpan<int, Gpu> m);
int cub_sum(MatrixSpan<int, Gpu> m);
/// Fills a device_vector through a view of it, and copies it to `out` with Thrust.
void through_device_vector(VectorView<const int> in, VectorView<int> out);

}  // namespace gable::test
