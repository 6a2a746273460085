#pragma once

#include "runtime/memory/pool.hpp"

namespace gable::detail {

/// A block with one holder, and in checking mode with guards.
Block* take_block(Pool& pool, std::size_t bytes, bool scratch);
/// Lets go of a block. The last holder returns it to its pool.
void drop_block(Block* block) noexcept;

}  // namespace gable::detail
