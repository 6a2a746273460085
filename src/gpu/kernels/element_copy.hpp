#pragma once

#include "portable/base.hpp"

namespace gable::detail::gpu {

/// Strides count words.
struct ElementCopyArguments {
  void* to;
  const void* from;  ///< null to fill with `element`
  int64_t shape[3];
  int64_t to_strides[3];
  int64_t from_strides[3];
  int64_t words;  ///< in an element
  alignas(16) unsigned char element[512];
};

}  // namespace gable::detail::gpu
