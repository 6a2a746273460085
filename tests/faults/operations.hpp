#pragma once

#include <span>

#include "faults/trial.hpp"

namespace gable::test {

/// A row of the table of every public family of operations. Together the rows reach every kernel file.
struct Operation {
  struct Constant {
    const char* name;
    int64_t value;
  };

  const char* name;
  /// Takes operands from the trial, and gives it one call to run.
  void (*body)(Trial&);
  /// Tuning constants that send these small operands down the path of large ones.
  std::vector<Constant> tuning = {};

  Results results(Conditions conditions = {}) const {
    Trial trial(conditions);
    body(trial);
    return trial.results();
  }
};

using Operations = std::vector<Operation>;

Operations array_operations();
Operations ordering_operations();
Operations product_operations();
Operations factor_operations();
Operations sparse_operations();

const Operations& all_operations();

}  // namespace gable::test
