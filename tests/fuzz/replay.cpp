// headrace-replay TARGET FILE... says what a fuzz target makes of each file, in any build.
#include <iostream>
#include <span>

#include "collection/files.hpp"
#include "fuzz/targets.hpp"
#include "pipeline/problems.hpp"

int main(int count, char** words) try {
  using namespace headrace;
  if (count < 3) throw UsageError("give a target and files");
  for (const char* file : std::span(words, count).subspan(2)) {
    std::cout << printable(fuzz::feed(words[1], read_file(file))) << '\n';
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "headrace-replay: " << error.what() << '\n';
  return 1;
}
