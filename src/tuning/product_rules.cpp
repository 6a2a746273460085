#include "tuning/product_rules.hpp"

#include <limits>

namespace gable::detail {
namespace product_rules {
namespace {

using enum ProductMethod;
using enum ProductRule::Types;
using enum ProductRule::Needs;
using Sizes = ProductRule::Sizes;

constexpr Sizes up_to(std::int64_t most) { return {1, most}; }
constexpr Sizes from(std::int64_t least) { return {least, std::numeric_limits<std::int64_t>::max()}; }
constexpr Sizes any = from(1), one = up_to(1);

/// The orders whose tiles gram.cu has blocks enough for.
constexpr Sizes one_launch = up_to(1 << 17);

// clang-format off

/// Only shapes that are bound by memory on any card, and far smaller than the tiles of a general gemm.
constexpr ProductRule cautious[] = {
    // method, types, count, m, n, k
    {batched, reals,     from(2), up_to(16),     up_to(16), up_to(16)},
    {batched, complexes, from(2), up_to(8),      up_to(8),  up_to(8)},
    {batched, halves,    from(2), up_to(8),      up_to(8),  up_to(8)},
    {inner,   reals,     one,     up_to(16),     {2, 16},   from(1 << 16)},
    {tall,    reals,     one,     from(1 << 16), up_to(8),  up_to(8)},
    {inner,   floats,    one,     up_to(64),     up_to(64), from(4096),    widening},
};

/// Set on an H100 by the sweep/ benchmarks.
constexpr ProductRule hopper[] = {
    // method, types, count, m, n, k, needs, most work
    {batched, floats, from(2), up_to(64),  up_to(64), up_to(64)},
    {batched, floats, from(2), up_to(128), up_to(8),  up_to(128)},
    {batched, reals,  from(2), up_to(48),  up_to(48), up_to(48)},
    {batched, reals,  from(2), up_to(128), one,       up_to(128)},

    {inner, reals, one, up_to(12),  one, from(4096)},
    {inner, reals, one, up_to(64),  one, {4096, 1 << 17}},
    {gemv,  reals, one, from(2048), one, from(2048)},
    {gemv,  reals, one, any,        one, from(1 << 16)},
    {gemv,  reals, one, from(128),  one, from(1 << 14)},

    {gram,    reals,   one, from(640),   one_launch, up_to(64),      cores | symmetric},
    {gram,    reals,   one, from(900),   one_launch, up_to(128),     cores | symmetric | exact},
    {gram,    floats,  one, from(1344),  one_launch, up_to(1 << 30), cores | symmetric | exact},
    {gram,    doubles, one, from(1344),  one_launch, up_to(256),     cores | symmetric},
    {gram,    doubles, one, from(1344),  one_launch, up_to(512),     cores | along_k | symmetric},
    {squares, reals,   one, {33, 128},   {33, 128},  {256, 1 << 13}, cores | packs},
    {inner,   reals,   one, up_to(64),   {2, 64},    from(256),      symmetric},
    {squares, floats,  one, {33, 128},   {33, 128},  {256, 1 << 16}, cores | packs},
    {inner,   reals,   one, up_to(40),   {2, 40},    from(4096)},
    {squares, reals,   one, {33, 64},    {33, 64},   {256, 1 << 16}, cores | across_k},
    {squares, reals,   one, {65, 128},   {65, 128},  up_to(1 << 16), cores | across_k | symmetric},
    {squares, reals,   one, {65, 256},   {65, 256},  up_to(1 << 15), cores | across_k | symmetric},
    {vendor,  doubles, one, {481, 512},  {481, 512}, {768, 2047},    symmetric},
    {squares, reals,   one, up_to(512),  {2, 512},   up_to(1 << 12), cores | across_k | symmetric},
    {squares, reals,   one, {16, 32},    {16, 32},   {256, 4095},    cores | across_k},
    {squares, reals,   one, up_to(1024), {2, 1024},  up_to(1 << 10), cores | across_k | symmetric},
    {squares, reals,   one, up_to(256),  {2, 256},   up_to(1 << 11), cores | symmetric},
    {squares, floats,  one, up_to(128),  {2, 128},   up_to(1 << 14), cores | symmetric},
    {squares, reals,   one, {65, 256},   {65, 256},  up_to(1 << 15), cores | along_k | symmetric},
    {squares, reals,   one, up_to(800),  {2, 800},   up_to(1 << 9),  cores | along_k | symmetric},
    {squares, doubles, one, {577, 704},  {577, 704}, up_to(1 << 11), cores | along_k | symmetric},
    {squares, doubles, one, {577, 704},  {577, 704}, up_to(1 << 11), cores | packs | symmetric},
    {squares, floats,  one, up_to(512),  {2, 512},   up_to(1 << 15), cores | along_k | symmetric | exact},
    {squares, floats,  one, up_to(1024), {2, 1024},  up_to(1 << 13), cores | along_k | symmetric | exact},
    {squares, floats,  one, up_to(1024), {2, 1024},  up_to(1 << 13), cores | packs | symmetric | exact},
    {gram,    reals,   one, from(400),   one_launch, up_to(128),     cores | symmetric | exact},
    {gram,    floats,  one, from(640),   one_launch, up_to(512),     cores | symmetric | exact},
    {inner,   reals,   one, up_to(64),   {2, 64},    from(4096)},
    {inner,   reals,   one, up_to(128),  {2, 32},    from(4096)},
    {inner,   reals,   one, up_to(80),   {2, 80},    from(1 << 16),  cores},
    {inner,   floats,  one, up_to(96),   {2, 96},    from(1 << 16),  cores},
    {inner,   floats,  one, up_to(128),  {2, 128},   from(1 << 18),  cores},

    {tall, reals,  one, from(1 << 14), up_to(16),  up_to(16)},
    {tall, reals,  one, from(1 << 14), up_to(4),   up_to(128)},
    {tall, reals,  one, from(1 << 17), up_to(31),  up_to(31)},
    {tall, floats, one, from(1 << 14), up_to(16),  up_to(128)},
    {tall, floats, one, from(1 << 14), up_to(128), up_to(16)},
    {tall, floats, one, from(1 << 17), up_to(64),  up_to(64)},

    {portable, reals,  one, up_to(2047),    one,       up_to(2047)},
    {portable, reals,  one, up_to(128),     one,       up_to(1 << 14)},
    {portable, reals,  one, up_to(1 << 14), one,       up_to(128)},
    {portable, floats, one, up_to(256),     any,       up_to(256),  exact},
    {portable, reals,  one, up_to(128),     any,       up_to(128),  exact},
    {portable, floats, one, up_to(1 << 14), up_to(64), up_to(64),   exact},
    {portable, reals,  one, up_to(1 << 14), up_to(32), up_to(32),   exact},
    {portable, reals,  one, up_to(1 << 14), one,       any,         0,     4'000'000},
    {portable, floats, one, any,            from(2),   from(48),    exact, 80'000'000},
    {portable, reals,  one, any,            from(2),   from(48),    exact, 40'000'000},
    {portable, reals,  one, any,            from(2),   from(16),    exact, 20'000'000},

    {inner,   floats, one, up_to(64),   up_to(64),  from(256),      widening},
    {inner,   floats, one, up_to(128),  up_to(32),  from(4096),     widening},
    {inner,   floats, one, up_to(128),  up_to(128), from(1 << 16),  widening | cores},
    {gram,    floats, one, from(1344),  one_launch, up_to(1 << 30), widening | cores | symmetric},
    {squares, floats, one, up_to(4096), any,        any,            widening | cores},

    {batched, complexes,      from(2), up_to(24),     up_to(24), up_to(24)},
    {batched, complex_floats, from(2), up_to(48),     up_to(48), up_to(48)},
    {batched, complex_floats, from(2), up_to(64),     one,       up_to(64)},
    {batched, complexes,      from(2), up_to(32),     one,       up_to(32)},
    {gemv,    complexes,      one,     from(2048),    one,       from(2048)},
    {gemv,    complexes,      one,     any,           one,       from(1 << 16)},
    {tall,    complexes,      one,     from(1 << 14), up_to(16), up_to(16)},

    {batched, halves, from(2), up_to(24),     up_to(24), up_to(24)},
    {batched, halves, from(2), up_to(128),    one,       up_to(128)},
    {gemv,    halves, one,     any,           one,       from(2048)},
    {tall,    halves, one,     from(1 << 14), up_to(16), up_to(16)},
};

// clang-format on

}  // namespace
}  // namespace product_rules

ProductRules cautious_product_rules() { return product_rules::cautious; }
ProductRules hopper_product_rules() { return product_rules::hopper; }

}  // namespace gable::detail
