#pragma once

// The release that these headers belong to. Each has all that the ones before it had: see docs/compatibility.md.
#define GABLE_VERSION_MAJOR 0
#define GABLE_VERSION_MINOR 2
#define GABLE_VERSION_PATCH 0
