#pragma once

#include "expr/common.hpp"

namespace gable::test {

struct LineCase {
  int64_t count, rows, cols;
  Arrangement arrangement;
  std::optional<Per> per;
};

std::ostream& operator<<(std::ostream& out, const LineCase& c);

/// Shapes, layouts and directions for reductions and line operations: lengths on both sides of every vector, tile and
/// block, long rows and long columns. The first few are the most unlike each other, and a GPU takes only `gpu` cases
/// and the emulator `emulator`.
std::vector<LineCase> line_cases(int gpu, int emulator);

}  // namespace gable::test
