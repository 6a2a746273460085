#pragma once

#include <gable/detail/dtype.hpp>
#include <gable/error.hpp>
#include <gable/file_options.hpp>

#include <vector>

namespace gable::cli {

/// The command line.
struct Request {
  bool json = false;

  std::vector<std::string> inputs;
  std::string output;
  Format format = Format::automatic;
  LoadOptions load;
  SaveOptions save;
  std::optional<detail::DType> type;

  bool transpose_a = false;
  bool transpose_b = false;

  std::string method = "auto";
  double tolerance = 1e-8;
  std::optional<std::int64_t> max_iterations;
};

/// Arguments that do not go together. The exit status is 2.
class UsageError : public Error {
 public:
  using Error::Error;
};

void list_devices(const Request& request);
void info(const Request& request);
void show(const Request& request);
void convert(const Request& request);
void multiply(const Request& request);
void solve(const Request& request);

}  // namespace gable::cli
