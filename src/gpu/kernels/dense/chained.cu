// b = alpha L⁻¹ b for a real lower triangle and a few columns, as chained_solve.cuh says.
//
// Parameters: T, and by_columns, for an L whose columns are contiguous.
#include "gpu/kernels/chained_solve.cuh"
#include "gpu/kernels/dense/arguments.hpp"

namespace gable::detail::gpu::dense {

struct DenseSystem {
  __device__ T element(int row, int col) const {
    const T* at = static_cast<const T*>(args.l.data) + row * args.l.row_stride + col * args.l.col_stride;
    return row < args.chain.n ? load_read_only(at) : 0;
  }
  __device__ T& unknown(int i, int column) const {
    return static_cast<T*>(args.b.data)[i * args.b.row_stride + column * args.b.col_stride];
  }
  __device__ T given(int i, int column) const { return args.alpha.as<T>() * unknown(i, column); }

  const ChainedArguments& args;
};

GABLE_KERNEL(solve_chained, ChainedArguments, chain_threads, 2) {
  solve_in_chain<by_columns>(args.chain, DenseSystem{args});
}

}  // namespace gable::detail::gpu::dense
