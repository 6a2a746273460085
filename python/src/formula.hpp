#pragma once

#include <array>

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

  /// The formula has at least `ndim` dimensions.
  Composition(const char* operation, std::initializer_list<TypedInput> inputs, Use use = Use::as_array, int ndim = 0);

  using Terms = std::array<Term, 3>;

  /// `build(terms)` gives the operation's term from those of the inputs, in their types. It may be called again later,
  /// without the GIL. `operations` is about what it adds to the inputs.
  template <class Build>
  Formula formula(const Build& build, int operations = 1) && {
    formula_.term = build(terms_);
    formula_.operations += operations;
    if (formula_.ndim > operand_ndim) unfold(build);
    return std::move(formula_);
  }
  /// A pending array, unless another library could change an input first.
  template <class Build>
  Array result(const Build& build, int operations = 1) && {
    const bool urgent = urgent_;
    Formula value = std::move(*this).formula(build, operations);
    return urgent ? value.evaluate() : Array(std::move(value));
  }

  /// The `build` of the first input as it is.
  static Term first(const Terms& terms) { return terms[0]; }

 private:
  /// Gives false if an input had to be computed, so that another thread may have changed the others.
  bool gather(std::initializer_list<TypedInput> inputs);
  void unfold(std::function<Term(const Terms&)> build);

  const char* operation_;
  Formula formula_;
  Terms terms_;
  std::array<std::shared_ptr<const Unfolded>, 3> unfolded_;  ///< of the arrays among the inputs, past three dimensions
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
