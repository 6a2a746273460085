#pragma once

#include "promotion.hpp"

// How operands become one formula, and when to stop being lazy.
namespace gable::python {

/// An input, and the type that an operation reads it as.
struct TypedInput {
  const Input& input;
  DType type;
};

/// The formula of one operation on up to three inputs.
///
/// Other threads heed a formula only once it is an Array's or a Work's. So the GIL must be kept until then.
class Composition {
 public:
  /// A formula of this many operations is computed before it becomes part of another.
  static constexpr int most_operations = 48;

  enum class Use : std::uint8_t { at_once, as_array };

  Composition(const char* operation, std::initializer_list<TypedInput> inputs, Use use = Use::as_array);

  /// An input, in its type.
  const Term& operator[](std::size_t index) const { return terms_[index]; }

  /// `operations` is about what `term` adds to the inputs.
  Formula formula(Term term, int operations = 1) &&;
  /// A pending array, unless another library could change an input first.
  Array result(Term term, int operations = 1) &&;

 private:
  /// Gives false if an input had to be computed, so that another thread may have changed the others.
  bool gather(const char* operation, std::initializer_list<TypedInput> inputs);

  Formula formula_;
  Term terms_[3];
  std::optional<Array> snapshots_[3];
  bool urgent_ = false;
};

/// `build()`, for which the library's refusal of a type is a TypeError.
template <class Build>
auto typed(const Build& build) {
  try {
    return build();
  } catch (const ShapeError&) {
    throw;
  } catch (const ArgumentError& error) {
    throw nb::type_error(error.what());
  }
}

/// `target[...] = value`, from any device.
void store(const Array& target, Input value);

}  // namespace gable::python
