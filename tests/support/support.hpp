#pragma once

// What every suite includes. Tests live in namespace gable::test, and run once on each device as the default one.
#include <gable/gable.hpp>

#include <gtest/gtest.h>

#include "support/checks.hpp"
#include "support/child.hpp"
#include "support/machine.hpp"
#include "support/reference.hpp"
#include "support/sample.hpp"
