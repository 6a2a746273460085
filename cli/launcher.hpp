#pragma once

#include "common/commands.hpp"

namespace gable::cli {

/// Whether an MPI launcher started this process, and GABLE_MPI is not 0.
bool is_launched();

/// Runs "solve" or "multiply" as one rank of many, and gives the exit status.
int run_on_ranks(const char* command, const Request& request);

/// What the module for MPI exports to that end.
extern "C" GABLE_API int gable_run_on_ranks(const char* command, const Request& request);

}  // namespace gable::cli
