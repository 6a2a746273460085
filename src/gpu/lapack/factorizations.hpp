#pragma once

#include "families/vendor_lapack.hpp"
#include "gpu/blas/operations.hpp"
#include "gpu/kernels/lapack/arguments.hpp"

// Gable's own LAPACK. Each function has the contract of the member of `VendorLapack` with its name, but that QR takes
// one matrix.
namespace gable::detail::gpu::lapack {

/// The family that stands in for a vendor's library.
const VendorLapack& portable_lapack();

void potrf(const Call& call, const Operand& a, std::int32_t* info);
void getrf(const Call& call, const Operand& a, std::int32_t* swaps);
void geqrf(const Call& call, const Operand& a, void* tau);
void orgqr(const Call& call, const Operand& q, void* tau);

using blas::Diagonal;
using blas::piece_of;
using blas::Range;

}  // namespace gable::detail::gpu::lapack
