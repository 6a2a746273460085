#include <gable/device.hpp>

#include <fmt/core.h>

#include <iostream>

#include "common/report.hpp"

namespace gable::cli {

void list_devices(const Request& request) {
  // This command is how one finds out why the chosen device is not there, so it lists before it fails for that.
  Report report = {{"devices", Report::array()}, {"backends", Report::array()}};
  std::string text;
  for (const BackendStatus& backend : backends()) {
    Report status = {{"name", backend.name}, {"available", !backend.devices.empty()}};
    if (!backend.problem.empty()) {
      status["problem"] = backend.problem;
      text +=
          fmt::format("{:<7} {}{}\n", backend.name, backend.devices.empty() ? "not available: " : "", backend.problem);
    }
    report["backends"].push_back(status);
    for (const Device device : backend.devices) {
      report["devices"].push_back(
          {{"name", device.name()}, {"description", device.description()}, {"memory", device.total_memory()}});
      text += fmt::format("{:<7} {}, {:.1f} GiB\n", device.name(), device.description(),
                          static_cast<double>(device.total_memory()) / (1 << 30));
    }
  }
  if (!request.json) std::cout << text << std::flush;
  report["default"] = default_device().name();
  if (request.json) return print(request, report);
  std::cout << "default " << default_device() << '\n';
}

}  // namespace gable::cli
