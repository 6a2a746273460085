#pragma once

#include "arguments.hpp"

// NumPy 2's rules for the types of operands that meet (NEP 50).
namespace gable::python {

/// Each kind of number holds the kinds before it.
enum class NumberKind : std::uint8_t { boolean, integer, real, complex };

NumberKind kind_of(DType type);

/// An operand of an element-wise operation: an array, or a number.
struct Input {
  /// How it promotes, where `type` does not tell: as Python's own number, or as an integer type that Gable lacks.
  enum class Promotion : std::uint8_t { as_type, weak, of_8_bits, of_16_bits, unsigned_64 };

  std::optional<Array> array;
  nb::object number;  ///< Python's bool, int, float or complex
  DType type;
  Promotion promotion = Promotion::as_type;
  bool direct = false;  ///< another library's object, whose owner expects it to be read before the call returns

  static Input of(const Array& a) { return {a, {}, a.type()}; }
};

/// Nothing for an object that is neither a number nor a dense array. NumPy's arrays of no dimensions count as numbers.
std::optional<Input> find_input(nb::handle object);
/// Throws TypeError for those.
Input as_input(const char* operation, nb::handle object);

/// NumPy's type for two arrays together.
DType promoted(DType a, DType b);
/// The same for any inputs. Python's own numbers have a say only by their kind.
DType common_type(const Input& a, const Input& b);
/// The type in which the two compare exactly. An integer beyond int64 is replaced with an infinity.
DType comparison_type(Input& a, Input& b);
/// float64 for masks and integers.
inline DType inexact_type(DType type) { return is_inexact(type) ? type : DType::float64; }
/// What NumPy's linear algebra computes in.
inline DType solving_type(DType a, DType b) { return promoted(inexact_type(a), inexact_type(b)); }

/// Makes a number a constant of `type`. Throws OverflowError for an integer that does not fit, and warns as NumPy does
/// of a real number that becomes infinite.
Term constant_of(const char* operation, const Input& number, DType type);
/// `term` as `type`. Throws TypeError where imaginary parts would be lost.
Term converted(const char* operation, const Term& term, DType from, DType type);
/// `a` if it has the type, and otherwise a copy in memory that has.
Array converted(const char* operation, const Array& a, DType type);
Matrix converted(const char* operation, const Matrix& a, DType type);

/// Issues a RuntimeWarning, which the user may have made an exception.
void warn(const std::string& text);

}  // namespace gable::python
