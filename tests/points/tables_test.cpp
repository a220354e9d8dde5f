// Tests points that go through a table and are edited there.
#include <doctest/doctest.h>

#include <headrace/points/point_table.hpp>

#include "support/stages.hpp"

using namespace headrace;
using namespace headrace::test;

namespace point_tables {

using Doubles = std::vector<double>;
using Texts = std::vector<std::string>;

void drop(Table& table, const std::string& name) {
  const auto place = std::ranges::find(table.columns, name, &Column::name) - table.columns.begin();
  if (place == std::ssize(table.columns)) return;
  table.columns.erase(table.columns.begin() + place);
  table.buffers.erase(table.buffers.begin() + place);
}

/// Adds a column, or replaces the one of that name.
template <class T>
void set(Table& table, const Column& column, const std::vector<T>& values) {
  drop(table, column.name);
  table.count = values.size() / column.width;
  auto alone = make_batch<Table>(table.count, std::string("row"), std::vector{column});
  std::ranges::copy(values, alone.view<T>(0).begin());
  table.columns.push_back(column);
  table.buffers.push_back(alone.buffers.front());
}

template <class T = double>
std::vector<T> get(const Table& table, const std::string& name) {
  const auto place = std::ranges::find(table.columns, name, &Column::name) - table.columns.begin();
  REQUIRE_MESSAGE(place < std::ssize(table.columns), name);
  REQUIRE(size_of(table.columns[place].scalar) == sizeof(T));
  const auto values = table.view<T>(place);
  return {values.begin(), values.end()};
}

PointTable three_points() {
  PointTable table;
  set(table, {"x"}, Doubles{500'000.25, 500'001.5, 500'002.75});
  set(table, {"y"}, Doubles{5'400'000, 5'400'001, 5'400'002});
  set(table, {"z"}, Doubles{100.125, 101, 102});
  return table;
}

/// Packs the batches, passes the records through the stage `middle`, and unpacks them.
PointTable through(const Script<PointTable>& script, const std::string& options = "",
                   const std::string& middle = "points.load") {
  PointTable result;
  Rig rig;
  rig.add<Give<PointTable>>("give", &script);
  rig.add<Look<PointTable>>("look", [&](const PointTable& table) { result = table; });
  rig.run("  a: {use: test.give}\n  b: {use: points.from_table, from: a, with: {" + options +
          "}}\n  c: {use: " + middle + ", from: b}\n  d: {use: points.to_table, from: c}\n" +
          "  e: {use: test.look, from: d}\n");
  return result;
}

/// Writes the table as LAS, in batches of two rows, and returns what is read from that file.
PointTable through_las(const PointTable& table) {
  const auto script = cut_up(table, 2, 2);
  PointTable result;
  Rig rig;
  rig.add<Give<PointTable>>("give", &script);
  rig.add<Look<PointTable>>("look", [&](const PointTable& read) { result = read; });
  const TemporaryFolder folder;
  Engine(rig.settings)
      .run(rig.plan("stages: {a: {use: test.give}, b: {use: points.from_table, from: a}, "
                    "c: {use: points.write, from: b, with: {format: las}}}"),
           {"", folder.path()});
  rig.run(
      "  a: {use: points.read, with: {path: $input}}\n  b: {use: points.load, from: a}\n"
      "  c: {use: points.to_table, from: b}\n  d: {use: test.look, from: c}\n",
      folder.path() / "cloud.las");
  return result;
}

void check_near(const Doubles& found, const Doubles& expected, double tolerance) {
  REQUIRE(found.size() == expected.size());
  for (std::size_t i = 0; i < found.size(); ++i) {
    CHECK(std::abs(found[i] - expected[i]) <= tolerance);
  }
}

TEST_SUITE_BEGIN("points");

TEST_CASE("any table with positions becomes points") {
  PointTable table;
  const std::vector<std::uint64_t> ids = {UINT64_MAX - 1, 7};
  set(table, {"id", Scalar::uint64}, ids);
  set(table, {"positions", Scalar::float32, 3}, std::vector<float>{1, 2, 3, 4, 5, 6.5});
  set(table, {"normals", Scalar::float64, 3}, Doubles{0, 0, 1, 0, 1, 0});
  set(table, {"pair", Scalar::int16, 2}, std::vector<std::int16_t>{-1, 2, -3, 4});
  const PointTable result = through({{table}}, "crs: 'EPSG:25832'");
  CHECK(result.columns.front().name == "x");
  CHECK(get(result, "z") == Doubles{3, 6.5});
  CHECK(get<std::uint64_t>(result, "id") == ids);
  CHECK(get(result, "normal_y") == Doubles{0, 1});
  CHECK(get<std::int16_t>(result, "pair_0") == std::vector<std::int16_t>{-1, -3});
  CHECK(result.layout->units == "metre");
  CHECK(result.layout->most_points == 2);
}

TEST_CASE("the batches of a table may each have their own list of texts") {
  PointTable first = three_points();
  PointTable second = three_points();
  set(first, Column::of_texts("code", {"kerb", "tree"}), std::vector<std::uint32_t>{1, 0, 1});
  set(second, Column::of_texts("code", {"wall", "", "kerb"}), std::vector<std::uint32_t>{0, 1, 2});
  const PointTable result = through({{first}, {second}});
  Texts codes;
  for (const std::uint32_t index : get<std::uint32_t>(result, "code")) {
    codes.push_back(result.columns.back().texts->at(index));
  }
  CHECK(codes == Texts{"tree", "kerb", "tree", "wall", "", "kerb"});
  CHECK(result.columns.back().texts->front().empty());
}

TEST_CASE("a table without rows keeps its columns") {
  PointTable table = three_points();
  set(table, {"range"}, Doubles{1, 2, 3});
  table.keep(0, 0);
  const PointTable result = through({{table}}, "", "points.reproject");
  CHECK(result.count == 0);
  CHECK(result.columns.size() == 4);
}

TEST_CASE("values that fit keep the fields and the grid of a LAS source") {
  const PointTable source = through_las(three_points());
  PointTable table = source;
  set(table, {"x"}, Doubles{500'000.25 + 0.1, 500'001.5 + 0.2, 500'002.75 - 0.3});
  set(table, {"classification", Scalar::int64}, std::vector<std::int64_t>{2, 6, 255});
  set(table, {"return_number"}, Doubles{1, 15, 3});
  table.keep(1, 2);
  const PointTable result = through_las(table);
  CHECK(result.layout->fields == source.layout->fields);
  CHECK(result.layout->clock == source.layout->clock);
  check_near(get(result, "x"), {500'001.7, 500'002.45}, 1e-9);
  CHECK(get<std::uint8_t>(result, "classification") == std::vector<std::uint8_t>{6, 255});
  CHECK(get<std::uint8_t>(result, "return_number") == std::vector<std::uint8_t>{15, 3});
  CHECK(get<std::uint8_t>(result, "number_of_returns") == std::vector<std::uint8_t>{1, 1});
}

TEST_CASE("values that do not fit a LAS source's fields are neither wrapped nor clipped") {
  const PointTable source = through_las(three_points());
  PointTable table = source;
  // Only the last batch shows that a field is too narrow.
  const Doubles off_grid = {5'400'000, 5'400'001, 5'400'002.0004};
  set(table, {"x"}, Doubles{9e6, 9e6 + 1, 9e6 + 2});
  set(table, {"y"}, off_grid);
  set(table, {"intensity"}, Doubles{1, 2, 70'000});
  set(table, {"user_data"}, Doubles{1, 2, -1});
  set(table, {"return_number"}, Doubles{1, 2, 16});
  set(table, {"point_source_id"}, Doubles{1, 2, 2.5});
  set(table, {"height"}, Doubles{0.1, 0.2, 0.3});
  drop(table, "scan_angle");
  const PointTable result = through_las(table);
  check_near(get(result, "x"), {9e6, 9e6 + 1, 9e6 + 2}, 1e-8);
  check_near(get(result, "y"), off_grid, 1e-8);
  CHECK(result.layout->fields[2] == source.layout->fields[2]);
  CHECK(get(result, "source_intensity") == Doubles{1, 2, 70'000});
  CHECK(get(result, "source_user_data") == Doubles{1, 2, -1});
  CHECK(get(result, "source_return_number") == Doubles{1, 2, 16});
  CHECK(get(result, "source_point_source_id") == Doubles{1, 2, 2.5});
  CHECK(get(result, "height") == Doubles{0.1, 0.2, 0.3});
}

TEST_CASE("what a layout says is kept for as long as the columns bear it out") {
  const auto layout = std::make_shared<PointLayout>();
  for (const char* name : {"x", "y", "z"}) layout->add(name, Scalar::float64);
  for (const char* name : {"red", "green", "scan"}) layout->add(name, Scalar::uint8);
  layout->add("depth", Scalar::int16).slot.no_data = -1;
  layout->white = 255;
  layout->stations.resize(2);
  PointTable table = three_points();
  table.layout = layout;
  for (const char* name : {"red", "green", "scan"}) set(table, {name}, Doubles{0, 1, 1});
  set(table, {"depth"}, Doubles{5, NAN, 7});
  const PointTable kept = through({{table}});
  CHECK(kept.layout->fields == layout->fields);
  CHECK(kept.layout->white == 255);
  CHECK(kept.layout->stations.size() == 2);
  CHECK(std::isnan(get<float>(kept, "depth")[1]));

  set(table, {"red"}, Doubles{0, 0.5, 1});
  set(table, {"depth"}, Doubles{5, -1, 7});
  drop(table, "scan");
  const PointTable changed = through({{table}});
  CHECK(get(changed, "green") == Doubles{0, 1, 1});
  CHECK(get(changed, "depth") == Doubles{5, -1, 7});
  CHECK(changed.layout->white == 0);
  CHECK(changed.layout->stations.empty());
}

TEST_CASE("a table that holds no valid points is refused with the cause") {
  const PointTable good = three_points();
  const auto refuses = [](const Script<PointTable>& script, const char* cause) {
    CHECK_THROWS_WITH(through(script), doctest::Contains(cause));
  };
  const auto with = [&](const Column& column, const auto& values) {
    PointTable table = good;
    set(table, column, values);
    return table;
  };
  const std::vector<std::uint32_t> indices = {0, 1, 0};
  PointTable flat = good;
  drop(flat, "z");
  refuses({{flat}}, "or a column positions of width 3, and the table has x, y");
  refuses({{good, with({"z"}, Doubles{1, NAN, 2})}}, "z in row 4 is not a finite number");
  refuses({{with({"x"}, Doubles{-HUGE_VAL, 1, 2})}}, "x in row 0 is not a finite number");
  refuses({{with({"positions", Scalar::float64, 3}, Doubles(9))}}, "give the attribute x");
  refuses({{with(Column::of_texts("y", {"a", "b"}), indices)}}, "the column y holds text");
  refuses({{with(Column::of_texts("code", {"a"}), indices)}}, "code in row 1 is an index beyond");
  refuses({{with({""}, Doubles(3))}}, "a column of the table has no name");
  refuses({{good, with({"more"}, Doubles(3))}}, "columns change their names or types at row 3");
  CHECK_THROWS_WITH(through({{good}}, "crs: nowhere"), doctest::Contains("crs"));
}

TEST_SUITE_END();

}  // namespace point_tables
