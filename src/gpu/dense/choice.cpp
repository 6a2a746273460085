// Looks a product up in the card's rules.
#include "gpu/dense/launch.hpp"

namespace gable::detail::gpu::dense {
namespace {

using enum ProductRule::Types;
using enum ProductRule::Needs;

ProductRule::Types types_of(DType type) {
  if (is_complex(type)) return type == DType::complex64 ? complex_floats : complex_doubles;
  return is_half(type) ? halves : type == DType::float32 ? floats : doubles;
}

}  // namespace

ProductMethod choose_method(const Call& call, const Product& p) {
  const auto& tuned = call.tuning().dense;
  if (tuned.method) return *tuned.method;
  const ProductRule::Types type = types_of(p.a.type);
  const int has = (p.gram ? symmetric : 0) | (card(call).has_fp64_tensor_cores() ? cores : 0) |
                  (p.a.row_stride() == 1 && p.b.col_stride() == 1 ? across_k : 0) |
                  (has_packs_across_k(p) ? packs : 0) | (has_packs_along_k(p) ? along_k : 0) |
                  (type != floats || current_precision() == Precision::exact ? exact : 0);
  const bool widens = real_type(p.c.type) == DType::float64 && p.a.type != p.c.type;
  const double work = static_cast<double>(round_up(p.m(), 64)) *
                      static_cast<double>(p.n() == 1 ? 1 : round_up(p.n(), 64)) * static_cast<double>(p.k());
  const std::int64_t count = p.count(), m = p.m(), n = p.n(), k = p.k();
  for (const ProductRule& rule : tuned.rules) {
    if ((rule.types & type) == 0 || (rule.needs & ~has) != (widens ? widening : 0)) continue;
    if (rule.count.hold(count) && rule.m.hold(m) && rule.n.hold(n) && rule.k.hold(k) &&
        work <= static_cast<double>(rule.most_work))
      return rule.method;
  }
  return ProductMethod::vendor;
}

}  // namespace gable::detail::gpu::dense
