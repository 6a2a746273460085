// No other file here uses spans of char, so the checked and the unchecked instantiations never meet.
#define GABLE_BOUNDS_CHECK
#include <gable/span.hpp>

namespace gable::test {

__global__ void checked_kernel(VectorSpan<char, Gpu> v, int i) { v[i] = 1; }

void checked_write(VectorSpan<char, Gpu> v, int i) { checked_kernel<<<1, 1>>>(v, i); }

}  // namespace gable::test
