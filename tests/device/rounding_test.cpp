// This file is compiled as a stage is, with optimisation.
#include <doctest/doctest.h>

#include <array>
#include <cstdint>

namespace {

[[gnu::noinline]] void add_rounded(const std::array<double, 2>& values, double offset,
                                   std::array<std::int64_t, 3>& sums) {
  const std::array<double, 3> terms = {static_cast<float>(values[0] - offset),
                                       static_cast<float>(values[1] - offset), offset};
  for (std::size_t i = 0; i < sums.size(); ++i) {
    __atomic_fetch_add(&sums[i], static_cast<std::int64_t>(terms[i] * 1024), __ATOMIC_RELAXED);
  }
}

}  // namespace

TEST_CASE("the compiler keeps the rounding of doubles that go to float and back" *
          doctest::test_suite("device")) {
  const volatile double offset = 1e-12;
  std::array<std::int64_t, 3> sums{};
  add_rounded({offset * 1e12, offset * 2e12}, offset, sums);
  CHECK(sums == std::array<std::int64_t, 3>{1024, 2048, 0});
}
