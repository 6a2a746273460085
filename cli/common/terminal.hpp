#pragma once

#include <gable/detail/io.hpp>

#include <chrono>

namespace gable::cli {

/// `text` on one line, with nothing that would steer a terminal.
std::string printable(std::string_view text);

void warn(std::string_view text);

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// A line that is redrawn while long work goes on, and wiped at its end. It shows only if standard error is a terminal.
class ProgressLine : public detail::ReadProgress {
 public:
  explicit ProgressLine(std::string_view label);
  ProgressLine(const ProgressLine&) = delete;
  ~ProgressLine() override { wipe(); }

  bool is_visible() const { return visible_; }
  /// Whether it is time to draw again.
  bool is_due() const { return visible_ && watch_.seconds() >= next_; }
  void draw(std::string_view state);
  void wipe();

  void update(std::int64_t bytes, std::int64_t total) override;

 private:
  std::string label_;
  bool visible_;
  bool drawn_ = false;
  Stopwatch watch_;
  double next_ = 0.3;
};

}  // namespace gable::cli
