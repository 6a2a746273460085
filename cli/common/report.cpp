#include "common/report.hpp"

#include <fmt/core.h>

#include <cmath>
#include <iostream>

#include "common/terminal.hpp"

namespace gable::cli {

Report number(double value) {
  if (std::isfinite(value)) return value;
  return std::isnan(value) ? "nan" : value > 0 ? "inf" : "-inf";
}

void print(const Request& request, const Report& report) {
  std::ostream& out = request.output == "-" ? std::cerr : std::cout;
  if (request.json) {
    out << report.dump(-1, ' ', false, Report::error_handler_t::replace) << '\n';
    return;
  }
  for (const auto& [key, value] : report.items()) {
    const bool measured = value.is_number_float() && (key == "seconds" || key == "residual" || key == "rcond");
    const std::string text = value.is_string() ? printable(value.get<std::string>())
                             : measured        ? fmt::format("{:.3g}", value.get<double>())
                                               : value.dump();
    out << fmt::format("{:<11} {}\n", key, text);
  }
}

}  // namespace gable::cli
