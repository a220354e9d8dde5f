// Tests `Team::sum` on the tested device, through the stage in support/team_sums.cpp.
#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>

#include "support/stages.hpp"

using namespace headrace;
using namespace headrace::test;

namespace {

constexpr std::array term_counts = {0, 1, 255, 256, 257, 5000};
constexpr std::size_t terms_per_row = 5000;

/// Returns a row for each count. The terms past a row's count are not zero, so adding one shows.
Table random_terms() {
  auto table = make_batch<Table>(term_counts.size(), "row",
                                 std::vector<Column>{{"count", Scalar::int32},
                                                     {"floats", Scalar::float32, terms_per_row},
                                                     {"doubles", Scalar::float64, terms_per_row},
                                                     {"integers", Scalar::int64, terms_per_row},
                                                     {"flags", Scalar::uint8, terms_per_row}});
  std::ranges::copy(term_counts, table.view<std::int32_t>(0).begin());
  std::mt19937_64 random(table.count);
  for (std::size_t i = 0; i < table.count * terms_per_row; ++i) {
    const double fraction = static_cast<double>(random() % 1'000'003) / 1'000'003 - 0.25;
    table.view<float>(1)[i] = static_cast<float>(fraction);
    table.view<double>(2)[i] = fraction;
    table.view<std::int64_t>(3)[i] = static_cast<std::int64_t>((1ULL << 32U) + (random() >> 20U));
    table.view<bool>(4)[i] = random() % 3 != 0;
  }
  return table;
}

/// Runs the stage on `gpu`, or on the CPU if that is null.
Table team_sums(const Table& terms, const std::shared_ptr<Gpu>& gpu) {
  const Script<Table> script = {{terms}};
  Table sums;
  Rig rig;
  rig.add<Give<Table>>("give", &script);
  rig.add<Look<Table>>("look", [&](const Table& batch) { sums = batch; });
  Catalog catalog = rig.catalog();
  catalog.add_folder(prefix() / "lib/headrace-faults");
  const Plan plan = make_plan(R"(stages:
  terms: {use: test.give}
  sums: {use: faults.team_sums, from: terms}
  look: {use: test.look, from: sums}
)",
                              "test.yaml", catalog);
  const RunReport report = Engine({gpu, 2}).run(plan, {"", rig.folder()});
  REQUIRE(report.stages[1].device == (gpu ? Device::cuda : Device::cpu));
  REQUIRE(sums.count == terms.count);
  return sums;
}

template <class T>
std::span<const T> terms_of(const Table& terms, std::size_t column, std::size_t row) {
  return terms.view<T>(column).subspan(row * terms_per_row, term_counts.at(row));
}

/// Returns the sum of one column of the terms, and checks that all members of the team got it.
template <class T>
T sum_of(const Table& sums, std::size_t column, std::size_t row) {
  const auto members = sums.view<T>(column - 1).subspan(row * Team::gpu_threads, Team::gpu_threads);
  CHECK(std::ranges::count(members, members[0]) == Team::gpu_threads);
  return members[0];
}

/// No term goes through more than 32 additions, and each rounds by at most half an epsilon.
template <class Real>
void check_to_rounding(Real sum, std::span<const Real> terms) {
  long double exact = 0;
  long double magnitude = 0;
  for (const Real term : terms) {
    exact += term;
    magnitude += std::abs(term);
  }
  CHECK(std::abs(sum - exact) <= 16 * std::numeric_limits<Real>::epsilon() * magnitude);
}

/// Adds as a block of 256 GPU threads does, so that the order is tested without a GPU too. Each
/// thread adds every 256th term, the threads of a warp exchange sums, and the warps are added up.
template <class Real>
Real sum_in_block_order(std::span<const Real> terms) {
  std::array<Real, 256> threads{};
  for (std::size_t i = 0; i < terms.size(); ++i) threads[i % 256] += terms[i];
  for (const std::size_t mask : {16, 8, 4, 2, 1}) {
    const std::array<Real, 256> before = threads;
    for (std::size_t i = 0; i < 256; ++i) threads[i] += before[i ^ mask];
  }
  Real sum = 0;
  for (std::size_t first = 0; first < 256; first += 32) sum += threads[first];
  return sum;
}

}  // namespace

TEST_SUITE_BEGIN("device");

TEST_CASE("a team's sum keeps fractions and all 64 bits, counts flags, and reaches every member") {
  const Table terms = random_terms();
  const Table sums = team_sums(terms, tested_gpu());
  for (std::size_t row = 0; row < terms.count; ++row) {
    CAPTURE(term_counts.at(row));
    check_to_rounding(sum_of<float>(sums, 1, row), terms_of<float>(terms, 1, row));
    check_to_rounding(sum_of<double>(sums, 2, row), terms_of<double>(terms, 2, row));
    const auto integers = terms_of<std::int64_t>(terms, 3, row);
    CHECK(sum_of<std::int64_t>(sums, 3, row) ==
          std::accumulate(integers.begin(), integers.end(), std::int64_t{0}));
    CHECK(sum_of<int>(sums, 4, row) == std::ranges::count(terms_of<bool>(terms, 4, row), true));
  }
}

TEST_CASE("a team's sum has the same bits on both devices") {
  const Table terms = random_terms();
  const Table sums = team_sums(terms, tested_gpu());
  Rows tested;
  Rows on_cpu;
  append_rows(tested, sums);
  append_rows(on_cpu, team_sums(terms, nullptr));
  CHECK((tested == on_cpu));
  for (std::size_t row = 0; row < terms.count; ++row) {
    CAPTURE(term_counts.at(row));
    CHECK(sum_of<float>(sums, 1, row) == sum_in_block_order(terms_of<float>(terms, 1, row)));
    CHECK(sum_of<double>(sums, 2, row) == sum_in_block_order(terms_of<double>(terms, 2, row)));
  }
}
