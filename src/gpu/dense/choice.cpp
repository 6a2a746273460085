// The one table that chooses between Gable's kernels and the vendor's. The sweep/ benchmarks test it.
#include <gable/detail/tuning.hpp>

#include <limits>

#include "gpu/dense/launch.hpp"

namespace gable::detail::gpu::dense {
namespace {

struct Span {
  std::int64_t least, most;
  bool holds(std::int64_t size) const { return least <= size && size <= most; }
};

constexpr std::int64_t endless = std::numeric_limits<std::int64_t>::max();
constexpr Span any{1, endless}, one{1, 1};
constexpr Span up_to(std::int64_t most) { return {1, most}; }
constexpr Span from(std::int64_t least) { return {least, endless}; }

/// The orders whose tiles gram.cu has blocks enough for.
constexpr Span one_launch = up_to(1 << 17);

enum Types : std::uint8_t {
  floats = 1,
  doubles = 2,
  reals = floats | doubles,
  complex_floats = 4,
  complex_doubles = 8,
  complexes = complex_floats | complex_doubles,
  halves = 16
};

Types types_of(DType type) {
  if (is_complex(type)) return type == DType::complex64 ? complex_floats : complex_doubles;
  return is_half(type) ? halves : type == DType::float32 ? floats : doubles;
}

enum Needs : std::uint8_t {
  gram = 1,
  cores = 2,     ///< tensor cores that are fast with doubles
  across_k = 4,  ///< both operands are contiguous across k, as in AᵀB of row-major matrices
  packs = 8,     ///< of 16 bytes, across k
  along_k = 16,  ///< such packs along k, as in ABᵀ of row-major matrices
  exact = 32     ///< no faster precision has been asked for
};

struct Rule {
  Method method;
  Types types;
  Span count, m, n, k;
  int needs = 0;
};

// The first rule that fits holds, and the vendor takes what none does. Products are turned so that m ≥ n. The limits
// were set by the sweep on an H100.
// clang-format off
constexpr Rule rules[] = {
    // method, types, count, m, n, k, needs
    {Method::batched, floats, from(2), up_to(64),  up_to(64), up_to(64)},
    {Method::batched, floats, from(2), up_to(128), up_to(8),  up_to(128)},
    {Method::batched, reals,  from(2), up_to(48),  up_to(48), up_to(48)},
    {Method::batched, reals,  from(2), up_to(128), one,       up_to(128)},

    {Method::inner, reals, one, up_to(12),  one, from(4096)},
    {Method::inner, reals, one, up_to(64),  one, {4096, 1 << 17}},
    {Method::gemv,  reals, one, from(2048), one, from(2048)},
    {Method::gemv,  reals, one, any,        one, from(1 << 16)},

    {Method::gram,    reals,   one, from(640),   one_launch, up_to(64),      cores | gram},
    {Method::gram,    reals,   one, from(900),   one_launch, up_to(128),     cores | gram | exact},
    {Method::gram,    floats,  one, from(1344),  one_launch, up_to(1 << 30), cores | gram | exact},
    {Method::gram,    doubles, one, from(1344),  one_launch, up_to(256),     cores | gram},
    {Method::gram,    doubles, one, from(1344),  one_launch, up_to(512),     cores | along_k | gram},
    {Method::squares, reals,   one, {33, 128},   {33, 128},  {256, 1 << 13}, cores | packs},
    {Method::inner,   reals,   one, up_to(64),   {2, 64},    from(256),      gram},
    {Method::squares, floats,  one, {33, 128},   {33, 128},  {256, 1 << 16}, cores | packs},
    {Method::inner,   reals,   one, up_to(40),   {2, 40},    from(4096)},
    {Method::squares, reals,   one, {33, 64},    {33, 64},   {256, 1 << 16}, cores | across_k},
    {Method::squares, reals,   one, {65, 128},   {65, 128},  up_to(1 << 16), cores | across_k | gram},
    {Method::squares, reals,   one, {65, 256},   {65, 256},  up_to(1 << 15), cores | across_k | gram},
    {Method::vendor,  doubles, one, {481, 512},  {481, 512}, {768, 2047},    gram},
    {Method::squares, reals,   one, up_to(512),  {2, 512},   up_to(1 << 12), cores | across_k | gram},
    {Method::squares, reals,   one, {16, 32},    {16, 32},   {256, 4095},    cores | across_k},
    {Method::squares, reals,   one, up_to(1024), {2, 1024},  up_to(1 << 10), cores | across_k | gram},
    {Method::squares, reals,   one, up_to(256),  {2, 256},   up_to(1 << 11), cores | gram},
    {Method::squares, floats,  one, up_to(128),  {2, 128},   up_to(1 << 14), cores | gram},
    {Method::squares, reals,   one, {65, 256},   {65, 256},  up_to(1 << 15), cores | along_k | gram},
    {Method::squares, reals,   one, up_to(800),  {2, 800},   up_to(1 << 9),  cores | along_k | gram},
    {Method::squares, doubles, one, {577, 704},  {577, 704}, up_to(1 << 11), cores | along_k | gram},
    {Method::squares, doubles, one, {577, 704},  {577, 704}, up_to(1 << 11), cores | packs | gram},
    {Method::squares, floats,  one, up_to(512),  {2, 512},   up_to(1 << 15), cores | along_k | gram | exact},
    {Method::squares, floats,  one, up_to(1024), {2, 1024},  up_to(1 << 13), cores | along_k | gram | exact},
    {Method::squares, floats,  one, up_to(1024), {2, 1024},  up_to(1 << 13), cores | packs | gram | exact},
    {Method::gram,    reals,   one, from(400),   one_launch, up_to(128),     cores | gram | exact},
    {Method::gram,    floats,  one, from(640),   one_launch, up_to(512),     cores | gram | exact},
    {Method::inner,   reals,   one, up_to(64),   {2, 64},    from(4096)},
    {Method::inner,   reals,   one, up_to(128),  {2, 32},    from(4096)},
    {Method::inner,   reals,   one, up_to(80),   {2, 80},    from(1 << 16),  cores},
    {Method::inner,   floats,  one, up_to(96),   {2, 96},    from(1 << 16),  cores},
    {Method::inner,   floats,  one, up_to(128),  {2, 128},   from(1 << 18),  cores},

    {Method::tall, reals,  one, from(1 << 14), up_to(16),  up_to(16)},
    {Method::tall, reals,  one, from(1 << 14), up_to(4),   up_to(128)},
    {Method::tall, reals,  one, from(1 << 17), up_to(31),  up_to(31)},
    {Method::tall, floats, one, from(1 << 14), up_to(16),  up_to(128)},
    {Method::tall, floats, one, from(1 << 14), up_to(128), up_to(16)},
    {Method::tall, floats, one, from(1 << 17), up_to(64),  up_to(64)},

    {Method::portable, reals,  one, up_to(2047),    one,       up_to(2047)},
    {Method::portable, reals,  one, up_to(128),     one,       up_to(1 << 14)},
    {Method::portable, reals,  one, up_to(1 << 14), one,       up_to(128)},
    {Method::portable, floats, one, up_to(256),     any,       up_to(256),  exact},
    {Method::portable, reals,  one, up_to(128),     any,       up_to(128),  exact},
    {Method::portable, floats, one, up_to(1 << 14), up_to(64), up_to(64),   exact},
    {Method::portable, reals,  one, up_to(1 << 14), up_to(32), up_to(32),   exact},

    {Method::batched, complexes,      from(2), up_to(24),     up_to(24), up_to(24)},
    {Method::batched, complex_floats, from(2), up_to(48),     up_to(48), up_to(48)},
    {Method::batched, complex_floats, from(2), up_to(64),     one,       up_to(64)},
    {Method::batched, complexes,      from(2), up_to(32),     one,       up_to(32)},
    {Method::gemv,    complexes,      one,     from(2048),    one,       from(2048)},
    {Method::gemv,    complexes,      one,     any,           one,       from(1 << 16)},
    {Method::tall,    complexes,      one,     from(1 << 14), up_to(16), up_to(16)},

    {Method::batched, halves, from(2), up_to(24),     up_to(24), up_to(24)},
    {Method::batched, halves, from(2), up_to(128),    one,       up_to(128)},
    {Method::gemv,    halves, one,     any,           one,       from(2048)},
    {Method::tall,    halves, one,     from(1 << 14), up_to(16), up_to(16)},
};
// clang-format on

/// Data-centre cards, whose tensor cores do doubles as fast as their other cores do floats.
bool has_fast_doubles(const Card& card) {
  return card.compute_capability == 80 || card.compute_capability == 90 || card.compute_capability == 100;
}

}  // namespace

Method choose_method(const Card& card, const Product& p) {
  if (const std::int64_t forced = tuned("dense.method", -1); forced >= 0) return static_cast<Method>(forced);
  const Types type = types_of(p.a.type);
  const int has = (p.gram ? gram : 0) | (has_fast_doubles(card) ? cores : 0) |
                  (p.a.row_stride() == 1 && p.b.col_stride() == 1 ? across_k : 0) |
                  (has_packs_across_k(p) ? packs : 0) | (has_packs_along_k(p) ? along_k : 0) |
                  (type != floats || current_precision() == Precision::exact ? exact : 0);
#pragma GCC unroll 64
  for (const Rule& rule : rules) {
    if ((rule.types & type) == 0 || (rule.needs & ~has) != 0) continue;
    if (rule.count.holds(p.count()) && rule.m.holds(p.m()) && rule.n.holds(p.n()) && rule.k.holds(p.k())) {
      return rule.method;
    }
  }
  return Method::vendor;
}

bool sums_on_tensor_cores(const Card& card, const Product& p) {
  // With fewer columns, most of each square of 8 × 8 is waste.
  return tuned("dense.inner.tensor", has_fast_doubles(card) && p.n() > 4) != 0;
}

}  // namespace gable::detail::gpu::dense
