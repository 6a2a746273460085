#pragma once

#include "common/commands.hpp"

// A command does not write over a file that it reads. Files are compared by identity, so links, other spellings of a
// path and redirected standard streams make no difference.
namespace gable::cli {

/// Whether two arguments, in which - is a standard stream, are one regular file.
bool is_same_file(const std::string& input, const std::string& output);
/// Whether the result goes to the process's standard output, as - or under another name.
bool is_standard_output(const std::string& output);

/// `loss` may say more about what would be lost.
[[noreturn]] void refuse_overwriting(const std::string& input, const std::string& output, const std::string& loss = "");

/// Throws UsageError if the output or the index is this file.
void protect_input(const Request& request, const std::string& input);
/// The same for each of the inputs.
void protect_inputs(const Request& request);

}  // namespace gable::cli
