#pragma once

#include "io/bytes/file.hpp"

// From the form that a file has to the one that is wanted, and the other way. Each refuses to lose data unless the
// file is `lossy`.
namespace gable::detail::io {

Contents to_type(const File& file, Contents contents, DType type);
Contents to_structure(const File& file, Contents contents, Structure structure);
/// For a dense array. A vector is one row, and a matrix of one row or column is a vector.
Contents to_rank(const File& file, Contents contents, int rank);

/// As a format for matrices takes it: a vector as one column. A batch is refused.
Contents to_matrix(const File& file, Contents contents, std::string_view format);

/// The array of `shape` whose elements `list` has with the first index running fastest.
Storage from_fortran_order(const File& file, Storage list, const Operand& shape);

/// The bits in which a sparse matrix of `shape` keeps an entry's column. Fails if 63 cannot hold the row as well.
int column_bits_for(const File& file, const Operand& shape);

}  // namespace gable::detail::io
