#pragma once

#include "arguments.hpp"

// How operands become one formula: NumPy's rules for types, and when to stop being lazy.
namespace gable::python {

/// Each kind of number holds the kinds before it.
enum class NumberKind : std::uint8_t { boolean, integer, real, complex };

NumberKind kind_of(DType type);

/// An operand of an element-wise operation: an array, or a Python number.
struct Input {
  std::optional<Array> array;
  nb::object number;
  DType type;           ///< for a number, the widest of its kind
  bool direct = false;  ///< another library's object, whose owner expects it to be read before the call returns

  static Input of(const Array& a) { return {a, {}, a.type()}; }
};

/// Nothing for an object that is neither a number nor a dense array.
std::optional<Input> find_input(nb::handle object);
/// Throws TypeError for those.
Input as_input(const char* operation, nb::handle object);

/// NumPy's type for the two together, in which a number has a say only by its kind.
DType common_type(const Input& a, const Input& b);
/// float64 for masks and integers.
inline DType inexact_type(DType type) { return is_inexact(type) ? type : DType::float64; }

/// `term` as `type`. Throws TypeError where imaginary parts would be lost.
Term converted(const char* operation, const Term& term, DType from, DType type);

/// The formula of one operation on some inputs.
class Composition {
 public:
  /// A formula of this many operations is computed before it becomes part of another.
  static constexpr int most_operations = 48;

  Composition(const char* operation, std::initializer_list<const Input*> inputs);

  int ndim() const { return formula_.ndim; }
  const std::vector<Array>& sources() const { return formula_.sources; }

  /// One of the inputs.
  Term term(const Input& input, DType type) const;
  /// A pending array, unless an input was direct. `operations` is about what it adds to them.
  Array result(Term term, int operations = 1) &&;

 private:
  void gather(std::initializer_list<const Input*> inputs);

  const char* operation_;
  Formula formula_;
  bool direct_ = false;
};

/// `build()`, for which the library's refusal of a type is a TypeError.
template <class Build>
Term typed(const Build& build) {
  try {
    return build();
  } catch (const ShapeError&) {
    throw;
  } catch (const ArgumentError& error) {
    throw nb::type_error(error.what());
  }
}

/// `target[...] = value`, from any device. Nothing else refers to a `temporary` value.
void store(const Array& target, Input value, bool temporary = false);

}  // namespace gable::python
