// Picks a GPU's method for each decomposition: registers for small items, a team of threads for each larger one, and
// the vendor's routines, which spread one matrix over the card, for a few large ones.
#include <gable/precision.hpp>

#include "families/item_terms.hpp"
#include "gpu/factor/large_cholesky.hpp"
#include "gpu/factor/large_lu.hpp"
#include "gpu/factor/small_items.hpp"
#include "gpu/items/items.hpp"
#include "gpu/lapack/factorizations.hpp"
#include "portable/careful_fit.hpp"

namespace gable::detail::gpu {
namespace {

bool has_vendor_lapack(const Call& call) { return &call.routines<VendorLapack>() != &lapack::portable_lapack(); }

/// Whether the vendor's iterations, which wait, are the faster for `a`.
bool waiting_pays(const Call& call, const Operand& a, Checking checked, std::int64_t largest_alone) {
  return checked == Checking::yes && has_vendor_lapack(call) && items::are_few(a, largest_alone);
}

struct GpuLapack final : Lapack {
  Factors cholesky(const Call& call, const Operand& a) const override {
    if (auto f = small_cholesky(call, a)) return std::move(*f);
    const FactorTuning& tuned = call.tuning().factor;
    const bool beats_vendor =
        a.type == DType::float32 ? tuned.own_float_cholesky : a.rows() >= tuned.own_double_cholesky.value_or(INT64_MAX);
    const bool own = a.count() == 1 && !is_complex(a.type) && (beats_vendor || !has_vendor_lapack(call));
    if (own && a.rows() > call.tuning().items.spread_cholesky) return large_cholesky(call, a);
    const bool by_team = a.rows() <= items::largest_order && !items::are_few(a, call.tuning().items.cholesky_alone);
    return by_team ? items::cholesky(call, a) : by_vendor::cholesky(call, a);
  }

  Factors lu(const Call& call, const Operand& a) const override {
    if (auto f = small_lu(call, a)) return std::move(*f);
    if (!items::takes_lu(call, a)) {
      auto large = large_lu(call, a);
      if (!large) return by_vendor::lu(call, a);
      find_bad_pivots(*large);
      return std::move(*large);
    }
    Factors f = room_for_lu(a);
    items::lu(call, a, f.matrix.operand, integers_of(f.extra), integers_of(f.status));
    return f;
  }

  void lu_in_place(const Call& call, const Operand& a, std::int32_t* permutation) const override {
    if (items::takes_lu(call, a))
      return items::lu(call, a, a, permutation, integers_of(one_for_each_item(a, DType::int32)));
    const auto large = large_lu(call, a);
    if (!large) return by_vendor::lu_in_place(call, a, permutation);
    assign(a, leaf(large->matrix.operand));
    assign(wrap(large->extra.operand, permutation, a.device), leaf(large->extra.operand));
  }

  Factors qr(const Call& call, const Operand& a, Vectors q, const Operand& beside) const override {
    if (auto f = beside.data == nullptr ? small_qr(call, a, q) : std::nullopt) return std::move(*f);
    // A team goes through all of an item's columns, and is slower with wider elements. TSQR spreads a tall item by
    // itself, and needs no copy of it. The exponents fit where the times cross on an H200, for up to four items.
    const double work = std::cbrt(1.0 * std::min<std::int64_t>(a.rows(), items::largest_order) *
                                  std::min(a.rows(), a.cols()) * (a.cols() + beside.cols()));
    const double most_work =
        call.tuning().items.qr_alone * std::pow(4.0 / a.element_size, 0.7) * std::pow(a.count(), 0.75);
    const bool is_tall = q == Vectors::none && a.rows() >= 32 * (a.cols() + beside.cols());
    const bool spread = !is_tall && work > most_work;
    return !spread && items::takes_qr(call, a, q) ? items::qr(call, a, q, beside) : by_vendor::qr(call, a, q, beside);
  }

  Spectrum eigh(const Call& call, const Operand& a, Vectors vectors, Checking checked) const override {
    if (auto found = small_eigh(call, a, vectors)) return std::move(*found);
    const bool own = items::takes_eigh(call, a) && !waiting_pays(call, a, checked, call.tuning().items.eigh_alone);
    return own ? items::eigh(call, a, vectors) : by_vendor::eigh(call, a, vectors);
  }

  Spectrum svd(const Call& call, const Operand& a, Vectors vectors, Checking checked) const override {
    if (auto found = small_svd(call, a, vectors)) return std::move(*found);
    if (!items::takes_eigh(call, range_of(a, row_axis, 0, a.cols())) ||
        waiting_pays(call, a, checked, call.tuning().items.svd_alone)) {
      return by_vendor::svd(call, a, vectors);
    }
    if (items::suits_bidiagonal(call, a)) return items::svd(call, a, vectors);
    if (items::takes_qr(call, a, vectors)) return svd_by_tsqr(call, a, vectors);
    return has_vendor_lapack(call) ? by_vendor::svd(call, a, vectors) : svd_by_stored_q(call, a, vectors);
  }

  // In these two, A = Q R = (Q U) S Vᴴ.
  Spectrum svd_by_stored_q(const Call& call, const Operand& a, Vectors vectors) const {
    Factors f = by_vendor::qr(call, a, vectors, {});
    Spectrum found = svd(call, range_of(f.matrix.operand, row_axis, 0, a.cols()), vectors, Checking::no);
    const Storage of_r = std::exchange(found.left, std::move(f.extra));
    if (vectors == Vectors::none) return found;
    const Operand thin = range_of(found.left.operand, col_axis, 0, a.cols());
    const PrecisionScope exact(Precision::exact);
    gemm({1}, thin, of_r.operand, {0}, thin);
    return found;
  }

  Spectrum svd_by_tsqr(const Call& call, const Operand& a, Vectors vectors) const {
    const items::Reflections q(call, a, {}, vectors != Vectors::none);
    const Storage r = items_like(a, a.cols(), a.cols());
    q.factor(r.operand, nullptr);
    Spectrum found = svd(call, r.operand, vectors == Vectors::none ? vectors : Vectors::thin, Checking::no);
    const Storage of_r = std::exchange(found.left, items_like(a, a.rows(), basis_cols(a, vectors)));
    if (vectors != Vectors::none) q.multiply(of_r.operand, found.left.operand);
    return found;
  }

  bool try_small_fits(const Call& call, const Operand& a, const Fits& fits) const override {
    return small_fits(call, a, fits);
  }

  void settle_fits(const Call& call, DType type, const Fits& fits) const override {
    settle_doubts(call, "factor/careful_fit.cu", type, fits, careful_fit_elements(fits), fits.n + fits.cols);
  }
};

const Provide<Lapack, GpuLapack> provide_gpu_lapack;

}  // namespace
}  // namespace gable::detail::gpu
