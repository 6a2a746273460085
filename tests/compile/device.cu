#include <gable/half.hpp>
#include <gable/span.hpp>

template <class T>
using Span = gable::MatrixSpan<T, gable::Gpu>;

struct alignas(16) Body {
  double position[3];
  float mass;
  char tag;
};

#if defined(HOST_SPAN_IN_KERNEL)
__global__ void kernel(gable::MatrixSpan<float, gable::Host> m) { m(0, 0) = 1; }

#elif defined(GPU_SPAN_IN_HOST_FUNCTION)
float read(Span<float> m) { return m(0, 0); }

#elif defined(WRITE_READ_ONLY)
__global__ void kernel(Span<float> m) { m.read_only()(0, 0) = 1; }

#elif defined(READ_ONLY_NUMBER)
__global__ void kernel(Span<float> in, Span<float> out) {
  const auto r = in.read_only();
  out(0, 0) = r(threadIdx.x, 1) + r[2][3] + r.back() + r.col(4).rbegin()[5];
}

#elif defined(READ_ONLY_STRUCT)
__global__ void kernel(Span<Body> in, Span<Body> out) { out(0, 0) = in.read_only()(threadIdx.x, 1); }

#elif defined(PLAIN_NUMBER)
__global__ void kernel(Span<const float> in, Span<float> out) { out(0, 0) = in(threadIdx.x, 1); }

#elif defined(HALF_IN_KERNEL)
__global__ void kernel(Span<gable::half> h) { h(0, 0) += h.read_only()(threadIdx.x, 1) * 2; }
#endif
