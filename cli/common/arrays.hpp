#pragma once

#include <gable/detail/io.hpp>

#include "common/commands.hpp"

// Small computations on arrays whose type the files decide.
namespace gable::cli {

/// Waits for a real scalar or a truth value.
double value_of(const detail::Term& scalar);
double reduced(detail::Reducer reducer, detail::Term a);
inline double norm_of(const detail::Operand& a) { return reduced(detail::Reducer::norm, leaf(a)); }

inline detail::Operand column(const detail::Operand& a, std::int64_t j) {
  return select("column", a, detail::col_axis, j);
}
/// A vector as a matrix of one column, and a matrix as it is.
inline detail::Operand as_columns(const detail::Operand& a) { return a.rank == 1 ? transposed(a) : a; }
void fill_with_ones(const detail::Operand& a);

/// Whether the real part of each element is above 0.
bool is_positive(const detail::Operand& a);
bool is_finite(const detail::Operand& a);

/// The type of a product: `--dtype`, or else single precision if neither file has more, and complex if either is.
detail::DType product_type(const Request& request, detail::DType a, detail::DType b);
/// float64, or complex128 if either is complex.
detail::DType system_type(detail::DType a, detail::DType b);

/// What the file of a sparse matrix allows for a dense copy of `shape`.
struct DenseCopy {
  std::string file;
  detail::MemoryLimit limit;
  detail::Operand shape;

  /// Throws FileError if the copy is past a limit that the file has. Any other is for the device's memory to refuse.
  void require_room() const;
};

/// Throws NumericalError, naming the first such number. `a` is of a `system_type`, and its rows start at `first_row`.
void require_finite(const std::string& argument, const detail::Contents& a, std::int64_t first_row = 0);

}  // namespace gable::cli
