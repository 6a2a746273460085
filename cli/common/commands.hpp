#pragma once

#include <gable/detail/dtype.hpp>
#include <gable/error.hpp>
#include <gable/file_options.hpp>

#include <functional>
#include <vector>

namespace gable::cli {

/// The command line.
struct Request {
  bool json = false;
  std::optional<std::string> device;

  std::vector<std::string> inputs;
  std::string output;
  Format format = Format::automatic;
  LoadOptions load;
  SaveOptions save;
  std::optional<detail::DType> type;

  bool transpose_a = false;
  bool transpose_b = false;
  bool conjugate_a = false;
  bool conjugate_b = false;

  std::string method = "auto";
  std::string preconditioner = "auto";
  double tolerance = 1e-8;
  std::optional<std::int64_t> max_iterations;
};

/// Arguments that do not go together. The exit status is 2.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Makes that of --device the default one.
void choose_device(const Request& request);
/// Runs a command, says what went wrong, and gives the exit status.
int status_of(const std::function<void()>& command);
int fail_with(int status, const std::string& cause);

void list_devices(const Request& request);
void info(const Request& request);
void show(const Request& request);
void convert(const Request& request);
void multiply(const Request& request);
void solve(const Request& request);

}  // namespace gable::cli
