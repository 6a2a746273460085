#pragma once

// Comes before Highway's headers, which then compile for AVX-512, AVX2 or NEON, and for the compiler's baseline.
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_NEON | HWY_EMU128 | HWY_SCALAR | HWY_BASELINE_TARGETS))
