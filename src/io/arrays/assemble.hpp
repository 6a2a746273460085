#pragma once

#include "io/text/words.hpp"

namespace gable::detail::io {

/// What an entry off the diagonal also says of its mirror image.
enum class Symmetry : std::uint8_t { general, symmetric, skew, hermitian };

/// A sparse matrix from entries in any order, on all cores. Duplicates are summed in the order given.
/// `shape` has the type int64, float64 or complex128. Each entry of `runs` is its position, as `Contents` has it with
/// `column_bits_for(shape)`, and then its value.
Contents assemble(const File& file, const Operand& shape, Symmetry symmetry, WordRuns runs);

}  // namespace gable::detail::io
