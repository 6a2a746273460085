#include "cpu/expression/kernels.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <functional>
#include <limits>
#include <numbers>

#include "portable/arithmetic.hpp"
#include "portable/random.hpp"
#include "runtime/fail.hpp"

// Highway compiles the rest of this file once for each target.
#include "cpu/simd_targets.hpp"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/expression/kernels.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
// Each builds on those before it.
// clang-format off
#include "cpu/expression/simd/math.hpp"
#include "cpu/expression/simd/transform.hpp"
#include "cpu/expression/simd/random.hpp"
#include "cpu/expression/simd/map.hpp"
#include "cpu/expression/simd/numbers.hpp"
#include "cpu/expression/simd/copy.hpp"
#include "cpu/expression/simd/reduce.hpp"
#include "cpu/expression/simd/lines.hpp"
// clang-format on
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gable::detail::cpu {

HWY_EXPORT(map_for);
HWY_EXPORT(copy_any_box);
HWY_EXPORT(stream_bytes);
HWY_EXPORT(write_indices);
HWY_EXPORT(reduction_for);
HWY_EXPORT(line_kernels_for);

MapKernel find_map(Op op, DType result, DType first, DType second) {
  const MapKernel kernel = HWY_DYNAMIC_DISPATCH(map_for)(op, result, first, second);
  if (kernel == nullptr) fail<ArgumentError>("operation {} does not take {}", static_cast<int>(op), name_of(first));
  return kernel;
}

void copy_box(void* to, const Extents& to_strides, const void* from, const Extents& from_strides, const Extents& shape,
              std::size_t size) {
  HWY_DYNAMIC_DISPATCH(copy_any_box)(to, to_strides, from, from_strides, shape, size);
}

void stream_out(void* to, const void* from, int64_t bytes) { HWY_DYNAMIC_DISPATCH(stream_bytes)(to, from, bytes); }
void finish_streaming() { hwy::FlushStream(); }

void fill_indices(int64_t* out, int64_t first, const Extents& strides, const Extents& shape) {
  HWY_DYNAMIC_DISPATCH(write_indices)(out, first, strides, shape);
}

ReduceKernels find_reduction(Reducer reducer, DType type) {
  const ReduceKernels kernels = HWY_DYNAMIC_DISPATCH(reduction_for)(reducer, type);
  if (kernels.summarize == nullptr) {
    fail<ArgumentError>("reduction {} does not take {}", static_cast<int>(reducer), name_of(type));
  }
  return kernels;
}

LineKernels find_line_kernels(LineOp op, DType type) { return HWY_DYNAMIC_DISPATCH(line_kernels_for)(op, type); }

}  // namespace gable::detail::cpu
#endif
