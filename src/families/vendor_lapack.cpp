#include "families/vendor_lapack.hpp"

#include <gable/precision.hpp>

#include "families/item_terms.hpp"
#include "runtime/operands/ranges.hpp"
#include "tuning/table.hpp"

namespace gable::detail::by_vendor {
namespace {

Operand columns(const Operand& a, std::int64_t first, std::int64_t count) {
  return with_rank(range_of(a, col_axis, first, count), 3);
}

/// LAPACK's iterations are not defined on an item that is not finite, and some never end. So it gets zeros in its
/// place, and NaN for its values.
class FiniteItems {
 public:
  FiniteItems(const Operand& a, const Term& elements)
      : finite_(reduce_items(Reducer::all, is_finite(elements))),
        copy(stored_like(a, where(finite_, elements, number(a.type, 0)), Layout::col_major)) {}

  /// Turns the vendor's `info` into the status.
  void finish(const Spectrum& found) const {
    const Operand status = elements_as_items(found.status.operand), values = rows_as_items(found.values.operand);
    assign(values, where(finite_, leaf(values), number(values.type, std::numeric_limits<double>::quiet_NaN())));
    assign(status,
           where(finite_, cast(cast(leaf(status), DType::boolean), DType::int32), term_of(Verdict::not_finite)));
  }

 private:
  Term finite_;

 public:
  Storage copy;
};

Spectrum plain_svd(const Call& call, const Operand& a, Vectors vectors) {
  const FiniteItems items(a, items_of(a));
  Spectrum found = room_for_svd(a, vectors, Layout::col_major);
  Operand& right = found.right.operand;
  call.routines<VendorLapack>().gesvd(call, items.copy.operand, rows_as_items(found.values.operand), found.left.operand,
                                      right, integers_of(found.status));
  if (vectors != Vectors::none) {
    if (is_complex(a.type)) assign(right, leaf(conjugated(right)));
    right = transposed(right);
  }
  items.finish(found);
  return found;
}

/// Whether `found` has the accuracy of `gesvd`, as far as a few random vectors show.
bool holds_for_probes(const Operand& a, const Spectrum& found) {
  const Operand &u = found.left.operand, &v = found.right.operand;
  const Storage probes = allocate_scratch(describe(a.type, 2, 1, u.cols(), 4), a.device);
  const Operand &z = probes.operand, thin_z = range_of(z, row_axis, 0, a.cols());
  assign(z, cast(random(Op::normal, real_type(a.type), flat_index(leaf(z)), constant(std::int64_t{1})), a.type));
  const auto length = [](const Term& x) { return value_of<double>(reduce(Reducer::norm, x, all_axes)); };
  const double tolerance = 4 * std::sqrt(static_cast<double>(a.rows())) * epsilon(a.type) * length(leaf(z));
  const auto is_orthonormal = [&](const Operand& q, const Operand& x) {
    return length(apply(Op::subtract, leaf(matmul(adjoint(q), matmul(q, x).operand)), leaf(x))) <= tolerance;
  };
  const Term values = leaf(transposed(found.values.operand)), largest = reduce(Reducer::max, values, all_axes);
  const Storage stretched = evaluate(apply(Op::multiply, leaf(thin_z), cast(values, a.type)), 2);
  const Term residual = apply(Op::subtract, leaf(matmul(a, matmul(v, thin_z).operand)),
                              leaf(matmul(range_of(u, col_axis, 0, a.cols()), stretched.operand)));
  return is_orthonormal(u, z) && is_orthonormal(v, thin_z) && length(residual) / value_of<double>(largest) <= tolerance;
}

/// It leaves to `gesvd` any matrix whose rank a cutoff may have to judge, since it perturbs those.
std::optional<Spectrum> polar_svd(const Call& call, const Operand& a, Vectors vectors) {
  const auto above = call.tuning().large.polar_svd;
  if (a.rank != 2 || vectors == Vectors::none || !above || a.cols() <= *above) return {};
  const auto size = value_of<double>(reduce(Reducer::norm, leaf(a), all_axes));
  if (!(size > 0x1p-40 && size < 0x1p40)) return {};
  Spectrum found = room_for_svd(a, vectors, Layout::col_major);
  const Operand& values = found.values.operand;
  if (!call.routines<VendorLapack>().try_gesvdp(call, stored_like(a, items_of(a), Layout::col_major).operand, values,
                                                found.left.operand, found.right.operand)) {
    return {};
  }
  const auto extreme = [&](Reducer reducer) { return value_of<double>(reduce(reducer, leaf(values), all_axes)); };
  const bool regular = extreme(Reducer::min) > long_sum_rounding(epsilon(a.type), a.rows()) * extreme(Reducer::max);
  if (!regular || !holds_for_probes(a, found)) return {};
  assign(found.status.operand, term_of(Verdict::solved));
  return found;
}

/// Those with a singular value that a cutoff would keep, but that may be nothing but the rounding of long sums.
std::vector<std::int64_t> items_with_rounding(const Operand& a, const Operand& values) {
  const double low = rank_cutoff(epsilon(a.type), a.cols()) / 2, high = long_sum_rounding(epsilon(a.type), a.rows());
  if (a.cols() < 2 || high <= low) return {};
  const auto share = [&](double part) {
    return apply(Op::multiply, leaf(range_of(values, row_axis, 0, 1)), number(values.type, part));
  };
  const Term between = apply(Op::logical_and, apply(Op::less, share(low), leaf(values)),
                             apply(Op::less_equal, leaf(values), share(high)));
  return marked_items(one_for_each_item(a, DType::int32, reduce_items(Reducer::any, between)).operand);
}

}  // namespace

Factors padded_room_for_cholesky(const Operand& a) {
  const std::int64_t stride = a.count() == 1 ? round_up(a.rows(), cholesky_padding) : 0;
  return {FactorKind::cholesky,
          allocate(a, {.device = a.device, .layout = Layout::col_major, .stride = stride}),
          {},
          one_for_each_item(a, DType::int32)};
}

Factors cholesky(const Call& call, const Operand& a) {
  Factors f = padded_room_for_cholesky(a);
  assign(with_rank(f.matrix.operand, 3), hermitian_half(a));
  call.routines<VendorLapack>().potrf(call, f.matrix.operand, integers_of(f.status));
  find_bad_pivots(f, leaf(elements_as_items(f.status.operand)));
  return f;
}

Factors lu(const Call& call, const Operand& a) {
  Factors f = room_for_lu(a, Layout::col_major);
  assign(with_rank(f.matrix.operand, 3), items_of(a));
  const Storage swaps = allocate_scratch(f.extra.operand, a.device);
  call.routines<VendorLapack>().getrf(call, f.matrix.operand, integers_of(swaps));
  const auto& kernels = call.routines<FactorKernels>();
  kernels.mend_extreme_pivots(call, a.type,
                              {strided_items(a), f.matrix.operand.data, integers_of(swaps), a.count(), a.rows()});
  kernels.compose_swaps(call, a.count(), a.rows(), integers_of(swaps), integers_of(f.extra));
  find_bad_pivots(f);
  return f;
}

void lu_in_place(const Call& call, const Operand& a, std::int32_t* permutation) {
  const Buffer memory = call.scratch(a.count() * a.rows() * sizeof(std::int32_t));
  auto* const swaps = static_cast<std::int32_t*>(memory.data());
  call.routines<VendorLapack>().getrf(call, a, swaps);
  call.routines<FactorKernels>().compose_swaps(call, a.count(), a.rows(), swaps, permutation);
}

// A complete Q is that of A with columns of zeros after it, whose reflectors do nothing.
Factors qr(const Call& call, const Operand& a, Vectors q, const Operand& beside) {
  const std::int64_t m = a.rows(), n = a.cols(), width = n + beside.cols(), q_cols = basis_cols(a, q);
  Factors f{FactorKind::qr,
            {},
            items_like(a, m, std::max(width, q_cols), Layout::col_major),
            one_for_each_item(a, DType::int32)};
  Operand& work = f.extra.operand;
  const Storage tau = items_like(a, std::min(m, work.cols()), 1);
  assign(columns(work, 0, n), items_of(a));
  if (width > n) assign(columns(work, n, width - n), items_of(beside));
  if (q_cols > width) {
    assign(columns(work, width, q_cols - width), number(a.type, 0));
    assign(tau.operand, number(a.type, 0));
  }
  const auto& lapack = call.routines<VendorLapack>();
  lapack.geqrf(call, columns(work, 0, width), tau.operand);
  const Operand r = range_of(range_of(work, col_axis, 0, width), row_axis, 0, std::max(std::min(m, n), q_cols));
  f.matrix = stored_like(r, triangle_of({r, Triangle::upper}));
  work.shape[col_axis] = q_cols;
  if (q_cols > 0) lapack.orgqr(call, work, tau.operand);
  // A column that needs no reflection passes nothing on to the diagonal.
  find_bad_pivots(f, first_unsound(is_finite(leaf(columns(f.matrix.operand, 0, n)))));
  return f;
}

Spectrum eigh(const Call& call, const Operand& a, Vectors vectors) {
  if (a.device.is_gpu()) call.require_waitable();
  FiniteItems items(a, hermitian_half(a));
  Spectrum found = room_for_eigh(a, Vectors::none);
  call.routines<VendorLapack>().syevd(call, items.copy.operand, vectors != Vectors::none,
                                      rows_as_items(found.values.operand), integers_of(found.status));
  if (vectors != Vectors::none) found.left = std::move(items.copy);
  items.finish(found);
  return found;
}

// A vendor's error in each column is in proportion to that column. In A V, the columns of the small singular values are
// small themselves, and no long sum has gone into them, so its SVD finds those values to a few ε of the largest.
Spectrum svd(const Call& call, const Operand& a, Vectors vectors) {
  if (a.device.is_gpu()) call.require_waitable();
  const PrecisionScope exact(Precision::exact);
  if (auto polar = polar_svd(call, a, vectors)) return std::move(*polar);
  Spectrum found = plain_svd(call, a, vectors);
  if (vectors == Vectors::none) return found;
  for (const std::int64_t item : items_with_rounding(a, rows_as_items(found.values.operand))) {
    const auto own = [&](const Operand& all) { return with_rank(range_of(all, item_axis, item, 1), 2); };
    const Operand right = own(found.right.operand);
    const Spectrum again = plain_svd(call, matmul(own(a), right).operand, vectors);
    assign(own(found.left.operand), leaf(again.left.operand));
    assign(own(rows_as_items(found.values.operand)), leaf(transposed(again.values.operand)));
    gemm({1}, right, again.right.operand, {0}, right);
  }
  return found;
}

}  // namespace gable::detail::by_vendor
