// Two ways to the SVD of one matrix through its Gram matrix in double precision.
#include "ops/factor/cholesky_qr.hpp"
#include "tuning/table.hpp"

namespace gable::detail {
namespace {

/// A = Q R = (Q U) S Vᴴ, and Q U takes no more passes than Q.
std::optional<Spectrum> svd_of_tall(const Call& call, const Operand& a, Vectors vectors) {
  auto qr = CholeskyQr::of(call, a, vectors == Vectors::none ? CholeskyQr::Wanted::r : CholeskyQr::Wanted::q);
  if (!qr) return {};
  const Storage r = stored_as(qr->r(), a.type);
  std::optional<Spectrum> found = svd_by_gram(call, r.operand, vectors);
  if (!found) found = call.routines<Lapack>().svd(call, r.operand, vectors, Checking::yes);
  found->left = vectors == Vectors::none ? items_like(a, a.rows(), 0) : qr->take_q(found->left.operand);
  return found;
}

/// The Q of `b` whose R has no negative pivot.
Storage orthonormal_columns(const Call& call, const Operand& b, Vectors vectors) {
  if (auto qr = vectors == Vectors::thin ? CholeskyQr::of(call, b, CholeskyQr::Wanted::q) : std::nullopt)
    return qr->take_q();
  Factors f = call.routines<Lapack>().qr(call, b, vectors, {});
  const Operand q = range_of(f.extra.operand, col_axis, 0, b.cols());
  const Term negative =
      apply(Op::less, apply(Op::real, leaf(diagonal(f.matrix.operand))), number(real_type(b.type), 0));
  assign(q, where(negative, apply(Op::negate, leaf(q)), leaf(q)));
  return std::move(f.extra);
}

/// For single precision. The eigenpairs of AᴴA in double give V, and S to within the root of a double's ε, which is
/// less than a float's. The R of A V is as near to S, so its Q is U.
Spectrum svd_by_eigh(const Call& call, const Operand& a, Vectors vectors) {
  const DType wide = wide_type(a.type);
  const Storage gram = allocate_scratch(describe(wide, 2, 1, a.cols(), a.cols()), a.device);
  add_gram(call, a, 0, gram.operand);
  Spectrum pairs = call.routines<Lapack>().eigh(call, gram.operand, vectors == Vectors::none ? vectors : Vectors::thin,
                                                Checking::yes);
  const Term sizes = apply(Op::sqrt, apply(Op::relu, leaf(reversed(pairs.values.operand, col_axis))));
  Spectrum found{evaluate(cast(sizes, real_type(a.type)), 1), items_like(a, a.rows(), 0),
                 stored_as(reversed(pairs.left.operand, col_axis), a.type), std::move(pairs.status)};
  if (vectors == Vectors::none) return found;

  const Storage b = allocate_scratch(a, a.device);
  const Term largest = apply(Op::maximum, reduce(Reducer::max, sizes, all_axes), number(DType::float64, 0x1p-200));
  assign(reversed(b.operand, col_axis),
         cast(apply(Op::divide, leaf(matmul(stored_as(a, wide).operand, pairs.left.operand)), cast(largest, wide)),
              a.type));
  found.left = orthonormal_columns(call, b.operand, vectors);
  return found;
}

}  // namespace

std::optional<Spectrum> svd_by_gram(const Call& call, const Operand& a, Vectors vectors) {
  if (vectors != Vectors::complete && a.rows() > a.cols() && CholeskyQr::suits(call, a))
    return svd_of_tall(call, a, vectors);
  constexpr std::int64_t largest_eigh = 23000;  // cuSOLVER counts its workspace in 32 bits
  const auto above = call.tuning().large.svd_by_eigh;
  if (a.rank != 2 || real_type(a.type) != DType::float32 || !above || a.cols() <= *above || a.cols() > largest_eigh)
    return {};
  return svd_by_eigh(call, a, vectors);
}

}  // namespace gable::detail
