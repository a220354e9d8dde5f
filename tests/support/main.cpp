// Runs the C++ tests, or exits with CTest's code for a skip if the requested GPU is missing.
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <cstdlib>
#include <iostream>

#include "support/rig.hpp"

int main(int count, char** words) {
  constexpr int skipped = 77;
  setenv("RC_PARAMS", "seed=1 max_success=60", 0);
  try {
    headrace::test::tested_gpu();
  } catch (const headrace::Error& error) {
    std::cout << "GPU tests skipped: " << error.what() << '\n';
    return skipped;
  }
  return doctest::Context(count, words).run();
}
