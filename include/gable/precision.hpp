#pragma once

#include <gable/detail/export.hpp>

#include <cstdint>

namespace gable {

/// How large float32 matrix products may be computed. It is a permission: other types, small sizes and devices without
/// the hardware compute as for `exact`. docs/precision.md gives the error bounds.
enum class Precision : std::uint8_t {
  exact,  ///< float32 arithmetic throughout
  tf32,   ///< tensor cores, on inputs cut to 11 significant bits
  split   ///< tensor cores, on inputs split into two halves: as accurate as `exact`
};

/// The calling thread's precision. A new thread starts with `exact`.
GABLE_API Precision current_precision();

/// Sets the calling thread's precision while it lives, also for the products inside factorizations and solves.
class GABLE_API PrecisionScope {
 public:
  [[nodiscard]] explicit PrecisionScope(Precision precision);
  PrecisionScope(const PrecisionScope&) = delete;
  PrecisionScope& operator=(const PrecisionScope&) = delete;
  ~PrecisionScope();

 private:
  Precision outer_;
};

}  // namespace gable
