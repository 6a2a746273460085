#pragma once

#include "io/bytes/output.hpp"

// The parts of a Kaldi object, for the readers that come upon one in the middle of something else.
namespace gable::detail::io {

/// Takes the two bytes that open a binary file or entry, if they are next.
bool take_binary_mark(Input& in);

/// A size, which comes after a byte that gives its width.
std::int64_t read_kaldi_size(Input& in);
/// Up to a space, a semicolon or a closing bracket.
std::string take_kaldi_token(Input& in);

/// Whether `token` is FM, DM, FV, DV, FP, DP, CM, CM2 or CM3.
bool is_kaldi_array(std::string_view token);
/// The binary object whose token, with the space after it, has just been taken.
Contents read_kaldi_binary(Input& in, std::string_view token);
/// The object that is next. `marked` says whether the mark of binary data has just been taken.
Contents read_kaldi_object(Input& in, bool marked, std::optional<DType> bound_for);

/// The key of an archive's next entry, and nothing of what follows it; empty at the end.
std::string take_ark_key(Input& in, bool first);

// Vectors of int32. In binary, an archive's elements each have their width before them, and a model's do not.

Contents read_binary_integers(Input& in, bool in_model);
/// The rest of the line.
Contents read_text_integers(Input& in);
void write_integers(Output& out, const Contents& vector, const SaveOptions& options);

/// Where an .scp says that an entry lies.
struct Location {
  std::string path;
  std::int64_t offset = 0;
  std::optional<std::string> range;
};

/// What follows the key on a line.
Location parse_location(const File& line, std::string_view text);

/// For a dense matrix of float32 or float64 that is not empty.
void write_compressed_matrix(Output& out, const Contents& a);

}  // namespace gable::detail::io
