#pragma once

#include <gable/detail/packed.hpp>
#include <gable/detail/sparse.hpp>
#include <gable/error.hpp>

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <climits>
#include <variant>

#include "work.hpp"

// Python's objects as Gable's, and the checks that C++ leaves to its compiler.
namespace gable::python {

inline constexpr DType element_types[] = {DType::float32,   DType::float64,    DType::int32,
                                          DType::int64,     DType::boolean,    DType::float16,
                                          DType::complex64, DType::complex128, DType::bfloat16};

/// A sparse matrix, or its transpose.
struct Sparse {
  std::shared_ptr<Csr> csr;
  std::vector<Array> borrowed;  ///< the offsets, columns and values under it, or nothing
  bool transposed = false;
  /// The values of `csr`, once they are asked for. All who ask must get one region.
  std::shared_ptr<std::optional<Array>> values = std::make_shared<std::optional<Array>>();

  static Sparse owning(Csr csr) { return {std::make_shared<Csr>(std::move(csr))}; }
  SparseOperand operand() const { return {csr->operand().state, transposed}; }
  Touched touched() const { return with_objects(csr->device(), borrowed); }
};

struct Packed {
  Array elements;
  std::int64_t n;
  Packing packing;
  bool transposed;

  PackedOperand operand() const { return {elements.operand(), n, packing, transposed}; }
};

/// Any operand of a product.
struct Matrix : std::variant<Array, Sparse, Packed> {
  using variant::variant;

  /// Its type, device and shape as a dense array.
  Operand shape() const;
  int ndim() const;
  Extents extents() const;
  std::string shape_text() const;
  /// Adds the arrays that a Work on it needs.
  void list_arrays(std::vector<Array>& arrays) const;
};

/// Nothing for an object that is no kind of array.
std::optional<Matrix> find_matrix(nb::handle object);
// These throw TypeError for other objects.
Matrix as_matrix(const char* operation, nb::handle object);
Array as_array(const char* operation, nb::handle object);
/// Takes only what shares its memory with the array, so that writes reach it.
Array as_output(const char* operation, nb::handle object);

/// Makes the values ready to be written, and adds the arrays that a Work on them needs.
void open_for_writing(const char* operation, const Sparse& a, std::vector<Array>& arrays);

/// NumPy's `axis` of an array of `ndim` dimensions, counted from the first. Raises AxisError if there is none.
int axis_from(const char* operation, nb::handle axis, int ndim);

DType type_named(std::string_view name);
/// The default device for no name.
Device device_named(std::optional<std::string_view> name);

template <class Choice>
struct Named {
  std::string_view name;
  Choice choice;
};

/// Throws ArgumentError, listing the names, for any other.
template <class Choice, std::size_t Count>
Choice choose(const char* what, std::string_view name, const Named<Choice> (&choices)[Count]) {
  for (const auto& each : choices) {
    if (each.name == name) return each.choice;
  }
  std::string text = std::string(what) + " is '" + std::string(name) + "', and not one of";
  for (const auto& each : choices) text += " '" + std::string(each.name) + "'";
  throw ArgumentError(text);
}

[[noreturn]] void fail_type(const char* operation, const std::string& cause);
/// For an element type that Gable lacks.
[[noreturn]] void fail_for_type(const std::string& name);

void require_ndim(const char* operation, const char* name, const Array& a, int least, int most = INT_MAX);
/// float32, float64 or complex.
void require_field(const char* operation, DType type);
void require_one_device(const char* operation, const Operand& a, const Operand& b);
/// One type on one device.
void require_alike(const char* operation, const Operand& a, const Operand& b);

}  // namespace gable::python
