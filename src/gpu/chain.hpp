#pragma once

#include "gpu/kernel.hpp"
#include "gpu/kernels/chain.hpp"

namespace gable::detail::gpu {

/// Launches a kernel of chained_solve.cuh. `arguments.chain` has all but its ticket and its board.
template <class Arguments>
void launch_chain(const Call& call, const Kernel& kernel, Arguments arguments, std::int64_t element_size) {
  Chain& chain = arguments.chain;
  const std::int64_t blocks = ceil_div(chain.n, chain_rows) * chain.cols;
  const std::int64_t board_bytes = blocks * chain_rows * element_size, bytes = board_bytes + sizeof(unsigned);
  const Buffer board = call.scratch(bytes);
  if (blocks > chain.cols) call.backend().set_bytes(board.data(), 0xff, bytes, call.stream());
  chain.board = board.data();
  chain.ticket = reinterpret_cast<unsigned*>(static_cast<std::byte*>(board.data()) + board_bytes);
  kernel.launch({blocks, chain_threads}, arguments);
}

}  // namespace gable::detail::gpu
