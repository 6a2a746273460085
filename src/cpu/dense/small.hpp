#pragma once

#include "families/dense.hpp"

namespace gable::detail::cpu {

/// The largest m, n and k of the small kernels.
inline constexpr int small_order = 24;

/// Computes items [first, last) of a product.
using ItemKernel = void (*)(const Product& product, std::int64_t first, std::int64_t last);

ItemKernel find_item_kernel(const Product& product);

}  // namespace gable::detail::cpu
