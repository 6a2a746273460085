#pragma once

#include "io/input.hpp"

// The parts of a Kaldi object, for the readers that come upon one in the middle of something else.
namespace gable::detail::io {

/// Takes the two bytes that open a binary file or entry, if they are next.
bool take_binary_mark(Input& in);

/// Whether `token` is FM, DM, FV, DV, FP, DP, CM, CM2 or CM3.
bool is_kaldi_array(std::string_view token);
/// The binary object whose token, with the space after it, has just been taken.
Contents read_kaldi_binary(Input& in, std::string_view token);

}  // namespace gable::detail::io
