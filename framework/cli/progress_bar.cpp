#include "cli/progress_bar.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cmath>
#include <headrace/wording.hpp>
#include <iostream>
#include <utility>

#include "pipeline/problems.hpp"

namespace headrace {
namespace {

using namespace std::chrono_literals;

constexpr const char* clear_line = "\r\033[K";

std::string clock_text(double seconds) {
  const auto whole = static_cast<std::uint64_t>(std::ceil(seconds));
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

/// Cuts the line to the terminal's width, since a line that wraps cannot be redrawn.
std::string fit_terminal(const std::string& line) {
  winsize size{};
  const bool known = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1;
  return fmt::format("{:.{}}", line, known ? size.ws_col - 1 : 79);
}

}  // namespace

ProgressBar::~ProgressBar() {
  if (is_drawn_) std::cerr << clear_line;
}

std::string ProgressBar::text(std::uint64_t rows, std::optional<double> share) const {
  constexpr int cells = 20;
  const double seconds = std::chrono::duration<double>(shown_ - *begun_).count();
  std::string text = fmt::format("{} {}  {}/s", with_commas(rows), unit_,
                                 with_commas(std::llround(static_cast<double>(rows) / seconds)));
  if (!share) return text;
  text = fmt::format("[{:-<{}}] {:3}%  {}", std::string(static_cast<int>(*share * cells), '#'),
                     cells, static_cast<int>(*share * 100), text);
  return *share == 0 ? text
                     : fmt::format("{}  {} left", text, clock_text(seconds / *share - seconds));
}

void ProgressBar::show(const std::string& title, std::uint64_t rows, std::optional<double> share) {
  static const bool terminal = isatty(STDERR_FILENO) != 0;
  const Clock::time_point now = Clock::now();
  if (!begun_) begun_ = shown_ = now;
  if (now - shown_ < (terminal ? 90ms : 30'000ms)) return;
  shown_ = now;
  if (!terminal) return say(fmt::format("{}: {}", title, text(rows, share)));
  std::cerr << fmt::format("\r{}\033[K", fit_terminal(text(rows, share) + "  " + printable(title)));
  is_drawn_ = true;
}

void ProgressBar::say(const std::string& line) {
  std::cerr << (std::exchange(is_drawn_, false) ? clear_line : "") + printable(line) + "\n";
}

}  // namespace headrace
