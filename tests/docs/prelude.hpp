#pragma once

// What the manual's code takes for granted.

#include <algorithm>
#include <array>
#include <cassert>
#include <numeric>
#include <sstream>

#include "support/support.hpp"

namespace gb = gable;

#undef assert
#define assert(...) EXPECT_TRUE(static_cast<bool>(__VA_ARGS__))
