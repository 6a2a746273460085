#include "ops/operands.hpp"

#include "expr/evaluate.hpp"
#include "runtime/fail.hpp"

namespace gable::detail {

Device common_device(const char* operation, std::initializer_list<Device> devices) {
  const Device first = *devices.begin();
  for (const Device device : devices) {
    if (device != first) {
      fail<DeviceError>("{}: the operands are on {} and {}; move one with to()", operation, first.name(),
                        device.name());
    }
  }
  return first;
}

Storage scratch_copy(const Operand& a, Layout layout) {
  Storage copy = allocate_scratch(a, a.device, layout);
  transfer("copy", copy.operand, a);
  return copy;
}

Storage apart_from(const Operand& input, const Operand& output) {
  return overlaps(input, output) ? scratch_copy(input, placement_of(input).layout) : Storage{input, {}};
}

ReadyMultiplier ready(const char* operation, const Multiplier& factor, Device device) {
  if (!factor.term) return {{factor.value, nullptr, factor.imag}, {}};
  if (factor.term->placed) common_device(operation, {device, factor.term->device});
  ReadyMultiplier result;
  if (factor.term->placed && device.is_gpu()) {
    result.storage = materialized(factor.term);
    result.pointer = result.storage->array.data;
  } else {
    double parts[2] = {};
    read_scalar(cast(factor.term, is_complex(factor.term->type) ? DType::complex128 : DType::float64), parts);
    result.value = parts[0];
    result.imag = parts[1];
  }
  return result;
}

Term term_of(const Multiplier& factor, DType type) {
  return factor.term ? cast(factor.term, computing_type(type)) : number(type, factor.value, factor.imag);
}

void scale_output(const Multiplier& beta, const Operand& c) {
  if (beta.is(1)) return;
  const Term zero = number(c.type, 0);
  if (beta.is(0)) return assign(c, zero);
  const Term scale = term_of(beta, c.type);
  assign(c, where(scale, apply(Op::multiply, scale, leaf(c)), zero));
}

void combine(const Multiplier& alpha, const Operand& product, const Multiplier& beta, const Operand& c) {
  const Term scaled = apply(Op::multiply, term_of(alpha, c.type), cast(leaf(product), computing_type(c.type)));
  if (beta.is(0)) return assign(c, scaled);
  const Term scale = term_of(beta, c.type);
  assign(c, where(scale, apply(Op::add, scaled, apply(Op::multiply, scale, leaf(c))), scaled));
}

}  // namespace gable::detail
