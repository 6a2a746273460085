#pragma once

// Gable's arrays as Thrust's ranges and back, with no copy.

#include <gable/matrix.hpp>

#include <thrust/device_ptr.h>
#include <thrust/device_vector.h>
#include <thrust/iterator/iterator_traits.h>

/// Thrust runs an algorithm over a Gpu span's iterators on the GPU, with no execution policy to say so.
template <class T, class Layout, bool reversed>
struct thrust::iterator_system<gable::detail::spans::Iterator<T, gable::Gpu, Layout, reversed>> {
  using type = thrust::device_system_tag;
};

namespace gable {

/// Contiguous elements on a GPU, between two of Thrust's pointers.
template <class T>
struct ThrustRange {
  thrust::device_ptr<T> first, last;

  thrust::device_ptr<T> begin() const { return first; }
  thrust::device_ptr<T> end() const { return last; }
};

/// The elements of a contiguous array, row by row. Throws DeviceError if a GPU cannot reach them, and ArgumentError if
/// they have gaps: for those, give Thrust the iterators of `span(gable::gpu)`.
template <detail::Lendable X>
ThrustRange<detail::lent_t<X>> to_thrust(X&& x) {
  if (!x.is_contiguous()) {
    throw ArgumentError("to_thrust: the " + shape_text(operand_of(x)) + " array is not contiguous; use its span");
  }
  detail::open_span(operand_of(x), false);
  const thrust::device_ptr<detail::lent_t<X>> first(x.data());
  return {first, first + x.size()};
}

/// A view of `size` elements on `device`. Throws DeviceError if that is the CPU.
template <class T>
VectorView<T> from_thrust(thrust::device_ptr<T> first, std::int64_t size, Device device = default_device()) {
  if (device.is_cpu()) throw DeviceError("from_thrust: Thrust's device memory is not on the cpu; name its GPU");
  return VectorView<T>::wrap(first.get(), size, 1, device);
}
template <class T, class Allocator>
VectorView<T> from_thrust(thrust::device_vector<T, Allocator>& vector, Device device = default_device()) {
  return from_thrust(thrust::device_ptr<T>(thrust::raw_pointer_cast(vector.data())), vector.size(), device);
}
template <class T, class Allocator>
VectorView<const T> from_thrust(const thrust::device_vector<T, Allocator>& vector, Device device = default_device()) {
  return from_thrust(thrust::device_ptr<const T>(thrust::raw_pointer_cast(vector.data())), vector.size(), device);
}
template <class T, class Allocator>
void from_thrust(const thrust::device_vector<T, Allocator>&&, Device = {}) = delete;

}  // namespace gable
