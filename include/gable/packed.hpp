#pragma once

// Symmetric and triangular matrices that store n (n + 1) / 2 elements: the lower triangle, row by row.
#include <gable/packed/blas.hpp>
#include <gable/packed/factor.hpp>
#include <gable/packed/matrix.hpp>
