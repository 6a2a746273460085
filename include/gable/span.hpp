#pragma once

// Spans: trivially copyable windows on strided memory, for host code and for your own kernels.
// This header needs no library to link, and compiles as C++, CUDA or HIP.

#include <gable/span/matrix.hpp>
#include <gable/span/vector.hpp>

#undef GABLE_DEVICE_PASS
#undef GABLE_ELEMENT_ACCESS
#undef GABLE_HOST_DEVICE
