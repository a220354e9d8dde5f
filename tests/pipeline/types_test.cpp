// Tests that ports link only if their types have the same name and the same owner.
#include <doctest/doctest.h>

#include <headrace/framework.hpp>
#include <string>

#include "pipeline/plan.hpp"

using namespace headrace;

namespace {

struct Marks : Batch {
  static constexpr DataType type{"marks", "", Weight::light, &Batch::type};
};

struct OtherMarks : Batch {
  static constexpr DataType type{"marks", "", Weight::light, &Batch::type};
};

struct OwnTable : Batch {
  static constexpr DataType type{"table", "", Weight::light, &Batch::type};
};

/// Each library that includes a shared header has its own `copy` of the header's types.
template <int copy>
struct SharedMarks : Batch {
  static constexpr DataType type{"marks", "", Weight::light, &Batch::type, "acme"};
};

struct DatedMarks : SharedMarks<1> {
  static constexpr DataType type{"dated marks", "", Weight::light, &SharedMarks<1>::type};
};

struct DerivedMarks : Marks {
  static constexpr DataType type{"derived marks", "", Weight::light, &Marks::type};
};

template <class T>
struct Producer : Source {
  void produce(Feed& /*feed*/) const override {}
  Output<T> out{this, "out"};
};

template <class T>
struct Consumer : Stage {
  Input<T> in{this, "in"};
};

/// Plans a link from a stage of the plugin "first" to one of `consumer_plugin`, and returns the
/// error, or an empty string if there is none.
template <class Given, class Taken>
std::string link_error(const std::string& consumer_plugin = "second") {
  Registry first{"first", {}, {}};
  Registry second{"second", {}, {}};
  first.add<Producer<Given>>("give", "");
  (consumer_plugin == "first" ? first : second).add<Consumer<Taken>>("take", "");
  try {
    Catalog catalog;
    catalog.add_linked({{Device::cpu, first}});
    catalog.add_linked({{Device::cpu, second}});
    make_plan("stages:\n  a: {use: first.give}\n  b: {from: a, use: " + consumer_plugin + ".take}",
              "test.yaml", catalog);
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

}  // namespace

TEST_SUITE_BEGIN("pipeline");

TEST_CASE("two plugins' types of one name do not link, and the message names both owners") {
  const std::string expected =
      "test.yaml:3:13: second.take takes the marks of second, but \"a\" gives the marks of first; "
      "if these are one type from a shared header, name its owner in its DataType";
  CHECK(link_error<Marks, OtherMarks>() == expected);
  CHECK(link_error<DerivedMarks, OtherMarks>() == expected);
  // A type that names no owner belongs to each plugin that uses it.
  CHECK(link_error<Marks, Marks>() == expected);
  CHECK(link_error<Marks, Marks>("first") == "");
}

TEST_CASE("a plugin's own type does not link to the built-in type of the same name") {
  CHECK(doctest::String(link_error<OwnTable, Table>().c_str()) ==
        doctest::Contains("takes the table of headrace, but \"a\" gives the table of first"));
  CHECK(doctest::String(link_error<Table, OwnTable>().c_str()) ==
        doctest::Contains("takes the table of second, but \"a\" gives the table of headrace"));
  CHECK(link_error<Table, Table>() == "");
}

TEST_CASE("a type that names its owner links across plugins, also as a base type") {
  CHECK(link_error<SharedMarks<1>, SharedMarks<2>>() == "");
  CHECK(link_error<DatedMarks, SharedMarks<2>>() == "");
  CHECK(doctest::String(link_error<Marks, SharedMarks<2>>().c_str()) ==
        doctest::Contains("takes the marks of acme, but \"a\" gives the marks of first"));
}

TEST_CASE("one plugin may not have two types of one name") {
  const std::string expected = "first has two types named \"marks\"; rename one";
  CHECK(link_error<Marks, OtherMarks>("first") == expected);
  CHECK(link_error<DerivedMarks, OtherMarks>("first") == expected);
}
