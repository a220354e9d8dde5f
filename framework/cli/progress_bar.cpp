#include "cli/progress_bar.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <chrono>
#include <cmath>
#include <condition_variable>
#include <iostream>

namespace headrace {
namespace {

using namespace std::chrono_literals;

std::string clock_text(double seconds) {
  const auto whole = static_cast<std::uint64_t>(std::ceil(seconds));
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

/// A line that wraps cannot be redrawn.
std::string fit_terminal(const std::string& line) {
  winsize size{};
  const bool known = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1;
  return fmt::format("{:.{}}", line, known ? size.ws_col - 1 : 79);
}

void paint(const std::stop_token& stop, const std::string& title, const std::string& unit,
           const Progress& progress) {
  const bool terminal = isatty(STDERR_FILENO) != 0;
  const auto begun = std::chrono::steady_clock::now();
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any pause;
  while (!pause.wait_for(lock, stop, terminal ? 100ms : 30'000ms,
                         [&] { return stop.stop_requested(); })) {
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - begun;
    const std::string text = progress_text(progress.rows, progress.expected, unit, elapsed.count());
    std::cerr << (terminal
                      ? fmt::format("\r{}\033[K", fit_terminal(fmt::format("{}  {}", text, title)))
                      : fmt::format("{}: {}\n", title, text));
  }
  if (terminal) std::cerr << "\r\033[K";
}

}  // namespace

std::string with_commas(std::uint64_t number) {
  return fmt::format("{}", fmt::group_digits(number));
}

std::string progress_text(std::uint64_t rows, std::uint64_t expected, const std::string& unit,
                          double seconds) {
  constexpr std::uint64_t cells = 20;
  const double rate = static_cast<double>(rows) / seconds;
  std::string text =
      fmt::format("{} {}  {}/s", with_commas(rows), unit, with_commas(std::llround(rate)));
  if (expected == 0) return text;
  expected = max(expected, rows);
  text = fmt::format("[{:-<{}}] {:3}%  {}", std::string(rows * cells / expected, '#'), cells,
                     rows * 100 / expected, text);
  return rows == 0 ? text
                   : fmt::format("{}  {} left", text,
                                 clock_text(static_cast<double>(expected - rows) / rate));
}

void say_above_bar(const std::string& line) {
  std::cerr << (isatty(STDERR_FILENO) != 0 ? "\r\033[K" : "") + line + "\n";
}

ProgressBar::ProgressBar(std::string title, std::string unit, const Progress& progress)
    : painter_(paint, std::move(title), std::move(unit), std::cref(progress)) {}

}  // namespace headrace
