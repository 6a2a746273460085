#include "common/overwriting.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/files.hpp"

namespace gable::cli {
namespace {

std::optional<struct stat> status_of_file(const std::string& argument, int stream) {
  struct stat status{};
  if ((argument == "-" ? fstat(stream, &status) : stat(argument.c_str(), &status)) != 0) return std::nullopt;
  return status;
}

bool is_one_file(const std::optional<struct stat>& a, const std::optional<struct stat>& b) {
  return a && b && a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

}  // namespace

bool is_same_file(const std::string& input, const std::string& output) {
  const auto read = status_of_file(input, STDIN_FILENO);
  return is_one_file(read, status_of_file(output, STDOUT_FILENO)) && S_ISREG(read->st_mode);
}

bool is_standard_output(const std::string& output) {
  if (output == "-") return true;
  const auto written = status_of_file(output, STDOUT_FILENO);
  // Nothing is lost where both go to /dev/null or a terminal.
  return is_one_file(written, status_of_file("-", STDOUT_FILENO)) && !S_ISCHR(written->st_mode);
}

void refuse_overwriting(const std::string& input, const std::string& output, const std::string& loss) {
  throw UsageError(fmt::format("{} is also an input{}, and {}: write to another file",
                               output == "-" ? "standard output" : "the output " + output,
                               input == output ? "" : fmt::format(" ({})", input_name(input)),
                               loss.empty() ? "would be overwritten" : "overwriting it would lose " + loss));
}

void protect_input(const Request& request, const std::string& input) {
  for (const std::string& output : {request.output, request.save.index}) {
    if (is_same_file(input, output)) refuse_overwriting(input, output);
  }
}

void protect_inputs(const Request& request) {
  for (const std::string& input : request.inputs) {
    if (!poisson_size(input)) protect_input(request, input);
  }
}

}  // namespace gable::cli
