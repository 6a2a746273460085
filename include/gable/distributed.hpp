#pragma once

// Matrices split by rows over MPI, for programs that link Gable::distributed. Whatever takes a Communicator, a
// Partition or a Distributed array is called by all ranks, in the same order. If it fails on one, it throws on all.
#include <gable/distributed/array.hpp>
#include <gable/distributed/communicator.hpp>
#include <gable/distributed/expression.hpp>
#include <gable/distributed/io.hpp>
#include <gable/distributed/products.hpp>
#include <gable/distributed/reductions.hpp>
#include <gable/distributed/solvers.hpp>
#include <gable/distributed/sparse.hpp>
#include <gable/gable.hpp>
