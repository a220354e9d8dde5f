// This file shows a run's progress on standard error.
#pragma once

#include <chrono>
#include <optional>
#include <string>

namespace headrace {

/// Prints progress and messages. On a terminal the progress is one line that is redrawn. Elsewhere
/// a new line is printed every 30 seconds.
class ProgressBar {
 public:
  explicit ProgressBar(std::string unit) : unit_(std::move(unit)) {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  /// Shows a line such as "[#####-----] 52%  31,200 frames  17,400/s  0:02 left", if an update is
  /// due.
  void show(const std::string& title, std::uint64_t rows, std::optional<double> share);
  void say(const std::string& line);

 private:
  using Clock = std::chrono::steady_clock;

  std::string text(std::uint64_t rows, std::optional<double> share) const;

  std::string unit_;
  std::optional<Clock::time_point> begun_;
  Clock::time_point shown_;
  bool is_drawn_ = false;
};

}  // namespace headrace
