// Products of 16-bit numbers. Sums and factors are in float, and each element of the output is rounded once.
#include "ops/dense/product.hpp"

namespace gable::detail {
namespace {

/// A copy in float, of only one item if all are the same.
Storage in_float(const Operand& a) {
  const bool is_shared = a.item_stride() == 0;
  const Operand distinct = is_shared ? range_of(a, item_axis, 0, 1) : a;
  Storage copy = scratch_like(distinct, DType::float32);
  assign(copy.operand, cast(leaf(distinct), DType::float32));
  copy.operand.shape[item_axis] = a.count();
  if (is_shared) copy.operand.strides[item_axis] = 0;
  return copy;
}

/// For inputs that are already in float.
void multiply_and_round(const Call& call, const Product& p) {
  if (p.c.type == DType::float32) return multiply(call, p);
  const Storage sums = scratch_like(p.c, DType::float32);
  multiply(call, {{1}, p.a, p.b, {0}, sums.operand, p.gram});
  update(call, p.alpha, sums.operand, p.beta, p.c);
}

/// Converts some items, or some rows of `a`, at a time: few enough to stay in cache, unless `b` is so wide that the
/// arithmetic outweighs that.
void multiply_widened(const Call& call, const Product& p) {
  constexpr std::int64_t slab_elements = 1 << 19, ample_rows = 2048;
  if (p.gram) {
    const Storage a = in_float(p.a);
    return multiply_and_round(call, {p.alpha, a.operand, transposed(a.operand), p.beta, p.c, true});
  }
  if (p.count() > 1) {
    const std::int64_t items = ceil_div(slab_elements, std::max(p.m(), p.k()) * std::max(p.n(), p.k()));
    return for_each_range(p.count(), items, [&](std::int64_t first, std::int64_t count) {
      const auto some = [&](const Operand& x) { return range_of(x, item_axis, first, count); };
      multiply_and_round(call, {p.alpha, in_float(some(p.a)).operand, in_float(some(p.b)).operand, p.beta, some(p.c)});
    });
  }
  if (p.n() > p.m()) return multiply_widened(call, transposed(p));
  const Storage b = in_float(p.b);
  const std::int64_t rows = std::clamp(32 * p.n(), slab_elements / p.k(), std::max(slab_elements / p.k(), ample_rows));
  for_each_range(p.m(), rows, [&](std::int64_t first, std::int64_t count) {
    const auto some = [&](const Operand& x) { return range_of(x, row_axis, first, count); };
    multiply_and_round(call, {p.alpha, in_float(some(p.a)).operand, b.operand, p.beta, some(p.c)});
  });
}

/// The factors are on the host, and the vendor takes `c`.
void call_half_gemm(const BlasAdapter& adapter, const Product& p) {
  if (!adapter.takes_by_columns(p.c)) return call_half_gemm(adapter, transposed(p));
  const Storage a = adapter.fitted(p.a), b = adapter.fitted(p.b);
  adapter.blas().gemm(adapter.call(), p.count(), p.alpha, adapter.matrix(a.operand), adapter.matrix(b.operand), p.beta,
                      adapter.matrix(p.c));
  if (p.gram) mirror_lower(adapter.call(), p.c);
}

/// Elements in 16 bytes.
constexpr std::int64_t half_pack = 8;

bool lies_in_packs(const Operand& a) {
  return suits_tensor_cores(a.data) && a.rows() % half_pack == 0 && a.cols() % half_pack == 0 &&
         std::min(a.row_stride(), a.col_stride()) == 1 && std::max(a.row_stride(), a.col_stride()) % half_pack == 0;
}

/// Whether the product is so large that the vendor's kernels for whole packs repay copies of its operands.
bool repays_padding(const Call& call, const Product& p) {
  const std::int64_t order = call.tuning().dense.halves.padded_order;
  return p.count() == 1 && !(lies_in_packs(p.a) && lies_in_packs(p.b) && lies_in_packs(p.c)) &&
         3 * std::min({p.m(), p.n(), p.k()}) >= order && p.c.size() >= order * order * order / p.k();
}

/// Uninitialized scratch that holds the shape of `like` in whole packs.
Storage packs_for(Operand like, DType type) {
  for (const Axis axis : {row_axis, col_axis}) like.shape[axis] = round_up(like.shape[axis], half_pack);
  return scratch_like(like, type);
}

Operand corner_of(const Storage& padded, const Operand& like) {
  return range_of(range_of(padded.operand, row_axis, 0, like.rows()), col_axis, 0, like.cols());
}

/// `a` as it is, or else with zeros that fill its packs.
Storage in_packs(const Call& call, const Operand& a) {
  if (lies_in_packs(a)) return {a};
  Storage padded = packs_for(a, a.type);
  if (padded.operand.size() != a.size()) scale_part(call, {0}, padded.operand);
  assign(corner_of(padded, a), leaf(a));
  return padded;
}

void multiply_padded(const BlasAdapter& adapter, const Product& p) {
  const Storage a = in_packs(adapter.call(), p.a), b = in_packs(adapter.call(), p.b);
  if (lies_in_packs(p.c)) return multiply_halves(adapter, {p.alpha, a.operand, b.operand, p.beta, p.c, p.gram});
  const bool is_final = on_host(p.alpha, p.beta) && p.beta.is(0);
  const Storage sums = packs_for(p.c, is_final ? p.c.type : DType::float32);
  call_half_gemm(adapter, {is_final ? p.alpha : Coefficient{1}, a.operand, b.operand, {0}, sums.operand, p.gram});
  is_final ? assign(p.c, leaf(corner_of(sums, p.c)))
           : update(adapter.call(), p.alpha, corner_of(sums, p.c), p.beta, p.c);
}

}  // namespace

void multiply_halves(const BlasAdapter& adapter, const Product& p) {
  if (!adapter.limits().multiplies_halves) return multiply_widened(adapter.call(), p);
  if (repays_padding(adapter.call(), p)) return multiply_padded(adapter, p);
  if (on_host(p.alpha, p.beta) && adapter.takes(p.c) && (!p.gram || p.beta.is(0))) return call_half_gemm(adapter, p);
  const Storage sums = scratch_like(p.c, DType::float32);
  call_half_gemm(adapter, {{1}, p.a, p.b, {0}, sums.operand, p.gram});
  update(adapter.call(), p.alpha, sums.operand, p.beta, p.c);
}

}  // namespace gable::detail
