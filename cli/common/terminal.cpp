#include "common/terminal.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <iostream>

namespace gable::cli {

std::string printable(std::string_view text) {
  std::string result;
  for (const unsigned char c : text) {
    result += c < ' ' || c == 0x7f ? fmt::format("\\x{:02x}", c) : std::string(1, static_cast<char>(c));
  }
  return result;
}

void warn(std::string_view text) { std::cerr << "gable: warning: " << printable(text) << '\n'; }

ProgressLine::ProgressLine(std::string_view label) : label_(printable(label)), visible_(isatty(STDERR_FILENO) != 0) {}

void ProgressLine::draw(std::string_view state) {
  // Wrapping is off meanwhile, so that a narrow terminal still has one line to redraw.
  std::cerr << fmt::format("\r\033[?7l{}: {}\033[K\033[?7h", label_, state);
  drawn_ = true;
  next_ = watch_.seconds() + 0.1;
}

void ProgressLine::wipe() {
  if (std::exchange(drawn_, false)) std::cerr << "\r\033[K";
}

void ProgressLine::update(std::int64_t bytes, std::int64_t total) {
  if (!is_due()) return;
  const double megabytes = static_cast<double>(bytes) / 1e6;
  if (total == 0) return draw(fmt::format("{:.1f} MB", megabytes));
  draw(fmt::format("{}% of {:.1f} MB", 100 * bytes / total, static_cast<double>(total) / 1e6));
}

}  // namespace gable::cli
