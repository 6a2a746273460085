// Single numbers that meet arrays of a narrower type.
#include <algorithm>
#include <cmath>

#include "expr/evaluate.hpp"
#include "families/element.hpp"
#include "runtime/fail.hpp"

namespace gable::detail {
namespace {

template <class T>
T constant_value(const Term& constant) {
  T value;
  read_scalar(constant, &value);
  return value;
}

/// The value of `type` that is nearest to `number`: an infinity, or an integer type's limit, if it is out of range.
long double nearest(long double number, DType type) {
  switch (type) {
    case DType::int32:
      return std::clamp<long double>(number, INT32_MIN, INT32_MAX);
    case DType::int64:
      return std::clamp<long double>(number, INT64_MIN, INT64_MAX);
    case DType::float16:
      return static_cast<float>(half(static_cast<double>(number)));
    case DType::bfloat16:
      return static_cast<float>(bfloat16(static_cast<double>(number)));
    case DType::float32:
      return static_cast<float>(number);
    default:
      return static_cast<double>(number);
  }
}

/// Whether `to` has the range for every value of `from`. An integer may still round.
bool has_range_for(DType from, DType to) {
  if (from == to || from == DType::boolean || to == DType::boolean) return true;
  if (is_integer(to)) return to == DType::int64 && from == DType::int32;
  if (is_half(to)) return to == DType::bfloat16 && (is_integer(from) || is_half(from));
  return real_type(from) != DType::float64 || real_type(to) == DType::float64;
}

bool converts_exactly(DType from, DType to) {
  return has_range_for(from, to) && !(is_integer(from) && is_inexact(to) && size_of(from) >= size_of(to));
}

/// An operand of `minimum` or `maximum`. One that is out of range on the side that never wins does no harm.
Term as_bound(Op op, Term x, DType type) {
  if (x->type == type) return x;
  if (is_inexact(type)) return cast(std::move(x), type);
  if (is_inexact(x->type)) {  // an unsigned number past the largest int64
    if (op == Op::maximum) require_fit(constant_value<double>(x), type);
    x = constant(INT64_MAX);
  }
  if (has_range_for(x->type, type)) return cast(std::move(x), type);
  return narrowed(apply(op, std::move(x), constant<std::int64_t>(op == Op::minimum ? INT32_MAX : INT32_MIN)), type);
}

/// `array op given`, or with `reversed` `given op array`, for a constant of int64 or float64. The number is rounded to
/// the array's type, and the operator makes up for the direction in which it moved. But a real number within range just
/// takes that type, so that the float 0.1f equals 0.1.
Term compare_with_constant(Op op, const Term& array, const Term& given, bool reversed) {
  const DType type = array->type;
  const bool is_whole = given->type == DType::int64;
  const long double exact = is_whole ? static_cast<long double>(constant_value<std::int64_t>(given))
                                     : static_cast<long double>(constant_value<double>(given));
  const long double rounded = nearest(exact, type);
  const Term other =
      type == DType::int64 ? constant(static_cast<std::int64_t>(rounded)) : number(type, static_cast<double>(rounded));
  const bool takes_type = !is_whole && is_real(type) && rounded != 0 && !std::isinf(rounded);
  if (rounded != exact && !takes_type) {
    if (op == Op::equal || op == Op::not_equal) {
      const Term never = apply(Op::less, array, array);
      return op == Op::equal ? never : apply(Op::logical_not, never);
    }
    op = (rounded < exact) != reversed ? Op::less_equal : Op::less;
  }
  return reversed ? apply(op, other, array) : apply(op, array, other);
}

}  // namespace

void require_fit(long double number, DType type) {
  if (type == DType::boolean || !std::isfinite(number)) return;
  const long double rounded = nearest(number, type);
  if (is_integer(type) ? rounded == number : !std::isinf(rounded)) return;
  if (is_integer(type)) {
    fail<ArgumentError>("the number {:.0f} does not fit {}: cast the array to a wider type", number, name_of(type));
  }
  fail<ArgumentError>("the number {:g} does not fit {}: cast the array to a wider type", number, name_of(type));
}

Term narrowed(Term scalar, DType type) {
  if (has_range_for(scalar->type, type)) return cast(std::move(scalar), type);
  Term result = cast(scalar, type);
  const auto is_infinite = [](const Term& x) {
    return apply(Op::isinf, is_integer(x->type) ? cast(x, DType::float32) : x);
  };
  const Term lost = is_integer(type) ? apply(Op::not_equal, cast(result, scalar->type), scalar)
                                     : apply(Op::less, is_infinite(scalar), is_infinite(result));
  if (scalar->placed && scalar->device.is_gpu()) {
    const Term flag = materialized(lost);
    const Call call("Scalar", scalar->device);
    call.routines<ElementRoutines>().report_overflow(call, static_cast<const bool*>(flag->array.data), name_of(type));
  } else if (constant_value<bool>(lost)) {
    fail({.kind = Fault::overflow, .type = name_of(type)});
  }
  return result;
}

Term compare(Op op, DType type, Term a, Term b) {
  if (op == Op::minimum || op == Op::maximum) {
    return apply(op, as_bound(op, std::move(a), type), as_bound(op, std::move(b), type));
  }
  if (a->type == b->type) return apply(op, std::move(a), std::move(b));
  const bool reversed = a->type != type;
  const Term& single = reversed ? a : b;
  if (converts_exactly(single->type, type)) return apply(op, cast(std::move(a), type), cast(std::move(b), type));
  if (single->is_constant() && size_of(single->type) == 8) {
    return compare_with_constant(op, reversed ? b : a, single, reversed);
  }
  const DType wide = is_integer(type) ? DType::int64 : DType::float64;
  return apply(op, cast(std::move(a), wide), cast(std::move(b), wide));
}

}  // namespace gable::detail
