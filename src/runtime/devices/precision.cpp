#include <gable/precision.hpp>

#include <utility>

namespace gable {
namespace {

thread_local Precision thread_precision = Precision::exact;

}  // namespace

Precision current_precision() { return thread_precision; }

PrecisionScope::PrecisionScope(Precision precision) : outer_(std::exchange(thread_precision, precision)) {}

PrecisionScope::~PrecisionScope() { thread_precision = outer_; }

}  // namespace gable
