// Takes a product to Gable's kernel, or cuts it into calls that the vendor's routines can take and do well.
#include "ops/dense/product.hpp"

namespace gable::detail {
namespace {

/// The elements that `call_vendor` is sure to compute.
Part computed_part(const Product& p) { return p.gram && p.part == Part::all ? Part::lower : p.part; }

bool is_gemv(const Product& p) { return p.count() == 1 && std::min(p.m(), p.n()) == 1; }

/// The A of a symmetric update as the vendor sees it, to whom a Hermitian output by rows is its conjugate.
Operand updating_factor(const BlasAdapter& adapter, const Product& p) {
  return p.hermitian() && !adapter.takes_by_columns(p.c) ? conjugated(p.a) : p.a;
}

void call_syrk(const BlasAdapter& adapter, const Product& p) {
  BlasTriangle c = adapter.triangle(p.c, p.part == Part::upper ? Triangle::upper : Triangle::lower);
  c.hermitian = p.hermitian();
  const Operand a = updating_factor(adapter, p);
  if (p.k() == 1 && p.beta.is(1) && c.hermitian == is_complex(c.type)) {
    return adapter.blas().syr(adapter.call(), p.alpha, BlasAdapter::vector(adapter.fitted_vector(a).operand), c);
  }
  const Reading reading = adapter.reading_for_update(a, c.hermitian);
  adapter.blas().syrk(adapter.call(), p.alpha, BlasAdapter::matrix(adapter.fitted(a, reading).operand, reading), p.beta,
                      c);
}

void call_gemm(const BlasAdapter& adapter, const Product& p) {
  const Storage a = adapter.fitted(p.a);
  const Operand b = p.gram ? mirrored(a.operand, p.hermitian()) : p.b;
  if (is_gemv(p)) {
    return adapter.blas().gemv(adapter.call(), p.alpha, adapter.matrix(a.operand),
                               BlasAdapter::vector(adapter.fitted_vector(b).operand), p.beta, BlasAdapter::vector(p.c));
  }
  adapter.blas().gemm(adapter.call(), p.count(), p.alpha, adapter.matrix(a.operand),
                      adapter.matrix(adapter.fitted(b).operand), p.beta, adapter.matrix(p.c));
}

/// The elements of the inputs that the vendor cannot read where they lie.
std::int64_t copied_elements(const BlasAdapter& adapter, const Product& p, bool by_syrk) {
  if (!by_syrk) return (adapter.takes(p.a) ? 0 : p.a.size()) + (adapter.takes(p.b) ? 0 : p.b.size());
  const Operand a = updating_factor(adapter, p);
  return adapter.takes(a, adapter.reading_for_update(a, p.hermitian())) ? 0 : a.size();
}

/// One vendor call. The factors are on the host, the types are equal, and the vendor takes `c`. Where it shuns syrk,
/// all of `c` may be written.
void call_vendor(const BlasAdapter& adapter, const Product& p) {
  if (try_split_precision(adapter.call(), {p.alpha, p.a, p.b, p.beta, p.c, p.gram, computed_part(p)})) return;
  const bool by_syrk = p.gram && !adapter.prefers_gemm_to_syrk(p.a);
  if (!by_syrk && (is_gemv(p) ? p.n() > 1 : !adapter.takes_by_columns(p.c))) return call_vendor(adapter, transposed(p));
  const auto routine = by_syrk ? call_syrk : call_gemm;

  // BLAS conjugates only what it transposes. Conjugating the output twice may be less work than copying an input.
  if (!is_complex(p.c.type) ||
      copied_elements(adapter, p, by_syrk) <= copied_elements(adapter, conjugated(p), by_syrk) + 2 * p.c.size()) {
    return routine(adapter, p);
  }
  const Part written = by_syrk ? computed_part(p) : Part::all;
  if (!p.beta.is(0)) conjugate(adapter.call(), p.c, written);
  routine(adapter, conjugated(p));
  conjugate(adapter.call(), p.c, written);
}

/// Whether one vendor call can write the output itself.
bool is_direct(const BlasAdapter& adapter, const Product& p) {
  if (!on_host(p.alpha, p.beta) || !adapter.takes(p.c)) return false;
  if (!p.gram) return true;
  if (p.hermitian() && p.alpha.imag != 0) return false;
  return p.part == Part::all ? p.beta.is(0) : !adapter.prefers_gemm_to_syrk(p.a);
}

/// Whether the sums must be made in pieces. For accuracy alone, the scratch has to be small beside the inputs.
bool needs_pieces(const BlasAdapter& adapter, const Product& p) {
  if (p.a.type != p.c.type || p.k() > adapter.limits().largest_index) return true;
  const std::int64_t longest = is_gemv(p) ? adapter.limits().longest_gemv : adapter.limits().longest_sum;
  return real_type(p.a.type) == DType::float32 && p.k() > longest && p.k() / 4 >= std::min(p.m(), p.n());
}

std::int64_t piece_length(const BlasAdapter& adapter, const Product& p) {
  const std::int64_t longest = adapter.limits().longest_sum;
  constexpr std::int64_t fewest_terms = 512;
  if (p.a.type != p.c.type) {
    const std::int64_t lines = p.m() + (p.gram ? 0 : p.n());
    return std::min(std::max(adapter.call().tuning().tall.band_elements / lines, fewest_terms), longest);
  }
  // Vendors have special kernels for tiny outputs, which add their terms one by one.
  return p.m() * p.n() < 128 ? ceil_div(longest, 8) : longest;
}

Storage widened_copy(const Operand& a) {
  Storage wide = scratch_like(a, wide_type(a.type));
  assign(wide.operand, cast(leaf(a), wide.operand.type));
  return wide;
}

/// The unscaled product in double, as a sum over ranges of k.
Storage sum_of_pieces(const BlasAdapter& adapter, const Product& p) {
  Storage sum = scratch_like(p.c, wide_type(p.c.type));
  const bool widens = p.a.type != p.c.type;
  const Storage piece = p.c.type != sum.operand.type ? scratch_like(p.c, p.c.type) : Storage{};

  for_each_range(p.k(), piece_length(adapter, p), [&](std::int64_t first, std::int64_t count) {
    const Coefficient keep{first == 0 ? 0.0 : 1.0};
    Product next{
        {1},   range_of(p.a, col_axis, first, count), range_of(p.b, row_axis, first, count), keep, sum.operand, p.gram,
        p.part};
    if (widens) {
      const Storage a = widened_copy(next.a),
                    b = p.gram ? Storage{mirrored(a.operand, p.hermitian())} : widened_copy(next.b);
      next.a = a.operand;
      next.b = b.operand;
      call_vendor(adapter, next);
    } else if (p.c.type == sum.operand.type) {
      call_vendor(adapter, next);
    } else {
      next.beta = {0};
      next.c = piece.operand;
      call_vendor(adapter, next);
      update(adapter.call(), {1}, piece.operand, keep, sum.operand, computed_part(p));
    }
  });
  return sum;
}

/// The unscaled product in scratch memory.
Storage bare_product(const BlasAdapter& adapter, const Product& p) {
  if (needs_pieces(adapter, p)) return sum_of_pieces(adapter, p);
  Storage product = scratch_like(p.c, p.c.type);
  call_vendor(adapter, {{1}, p.a, p.b, {0}, product.operand, p.gram, p.part});
  return product;
}

void multiply_by_vendor(const BlasAdapter& adapter, const Product& p) {
  if (is_half(p.a.type)) return multiply_halves(adapter, p);
  const std::int64_t largest = adapter.limits().largest_index;
  if (p.n() > largest && p.m() <= largest) return multiply_by_vendor(adapter, transposed(p));
  if (p.m() > largest) {
    return for_each_range(p.m(), largest, [&](std::int64_t first, std::int64_t count) {
      multiply_by_vendor(adapter, {p.alpha, range_of(p.a, row_axis, first, count), p.b, p.beta,
                                   range_of(p.c, row_axis, first, count)});
    });
  }

  const bool mirrors = computed_part(p) != p.part;
  if (!needs_pieces(adapter, p) && is_direct(adapter, p)) {
    call_vendor(adapter, p);
    if (mirrors) mirror_lower(adapter.call(), p.c, p.hermitian());
    return;
  }
  const Storage product = bare_product(adapter, p);
  if (mirrors) mirror_lower(adapter.call(), product.operand, p.hermitian());
  update(adapter.call(), p.alpha, product.operand, p.beta, p.c, p.part);
}

}  // namespace

void multiply(const Call& call, const Product& product) {
  if (!call.routines<DenseKernels>().try_multiply(call, product)) multiply_by_vendor(BlasAdapter(call), product);
}

}  // namespace gable::detail
