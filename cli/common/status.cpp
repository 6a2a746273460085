#include <iostream>

#include "common/commands.hpp"
#include "common/terminal.hpp"

namespace gable::cli {

int fail_with(int status, const std::string& cause) {
  std::cerr << "gable: " + printable(cause) + '\n';
  return status;
}

void choose_device(const Request& request) {
  try {
    if (request.device) set_default_device(Device::parse(*request.device));
  } catch (const ArgumentError& error) {
    throw UsageError(error.what());
  }
}

int status_of(const std::function<void()>& command) {
  try {
    command();
    return std::cout.flush() ? 0 : fail_with(1, "standard output: cannot write");
  } catch (const UsageError& error) {
    return fail_with(2, error.what() + std::string("; see gable --help"));
  } catch (const std::bad_alloc&) {
    return fail_with(1, "out of memory");
  } catch (const std::exception& error) {
    return fail_with(1, error.what());
  }
}

}  // namespace gable::cli
