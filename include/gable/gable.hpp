#pragma once

// All of Gable, but for the optional interop headers and complex.hpp.
#include <gable/assign.hpp>
#include <gable/blas.hpp>
#include <gable/device.hpp>
#include <gable/error.hpp>
#include <gable/expression.hpp>
#include <gable/factor.hpp>
#include <gable/functions.hpp>
#include <gable/graph.hpp>
#include <gable/half.hpp>
#include <gable/indexing.hpp>
#include <gable/io.hpp>
#include <gable/iterative.hpp>
#include <gable/matrix.hpp>
#include <gable/memory.hpp>
#include <gable/packed.hpp>
#include <gable/precision.hpp>
#include <gable/random.hpp>
#include <gable/reductions.hpp>
#include <gable/scalar.hpp>
#include <gable/span.hpp>
#include <gable/sparse.hpp>
#include <gable/spectral.hpp>
#include <gable/stream.hpp>
#include <gable/structure.hpp>
#include <gable/version.hpp>
