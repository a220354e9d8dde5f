#pragma once

#include <string>
#include <thread>

#include "runtime/engine.hpp"

namespace headrace {

/// Such as "[#####-----] 52%  31,200 frames  17,400/s  0:02 left".
std::string progress_text(std::uint64_t rows, std::uint64_t expected, const std::string& unit,
                          double seconds);

std::string with_commas(std::uint64_t number);

void say_above_bar(const std::string& line);

/// Shows progress on standard error for as long as it lives: one line that is redrawn on a
/// terminal, and elsewhere a line now and then.
class ProgressBar {
 public:
  ProgressBar(std::string title, std::string unit, const Progress& progress);

 private:
  std::jthread painter_;
};

}  // namespace headrace
