// x = L⁻¹ x for a packed L, as chained_solve.cuh says. With `transposed`, rows and columns are counted from the end,
// which makes Lᵀ lower triangular too.
//
// Parameters: T, transposed.
#include "gpu/kernels/chained_solve.cuh"
#include "gpu/kernels/packed/arguments.hpp"

namespace gable::detail::gpu {

struct PackedSystem {
  __device__ T element(int row, int col) const {
    const int last = static_cast<int>(args.chain.n) - 1;
    const int64_t at = transposed ? packed_offset(last - col) + (last - row) : packed_offset(row) + col;
    return row <= last ? load_read_only(static_cast<const T*>(args.p) + at) : 0;
  }
  __device__ T& unknown(int i, int /*column*/) const { return args.x.at<T>(transposed ? args.chain.n - 1 - i : i); }
  __device__ T given(int i, int column) const { return unknown(i, column); }

  const PackedSolveArguments& args;
};

GABLE_KERNEL(solve, PackedSolveArguments, chain_threads, 2) {
  solve_in_chain<transposed>(args.chain, PackedSystem{args});
}

}  // namespace gable::detail::gpu
