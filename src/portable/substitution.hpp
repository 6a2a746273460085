#pragma once

namespace gable::detail {

/// How a solve uses one triangle of its matrix: not at all, with ones for the diagonal, or with the stored diagonal.
enum class Sweep : int { none, unit, stored };

}  // namespace gable::detail
