#include "runtime/fail.hpp"

#include "portable/fault.hpp"

namespace gable::detail {

void fail(const Fault& fault) {
  if (fault.kind == Fault::overflow) {
    fail<ArgumentError>("a Scalar does not fit {}: cast the array to a wider type", fault.type);
  }
  if (fault.kind == Fault::bad_range) {
    fail<IndexError>("{}: [{}, {}) is no range within size {}", fault.operation, fault.index, fault.end, fault.size);
  }
  fail<IndexError>("{}: index {} is out of range for size {}", fault.operation, fault.index, fault.size);
}

}  // namespace gable::detail
