// Which of a file's columns are the axes that distances are measured along.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <headrace/point_reader.hpp>
#include <headrace/points.hpp>

#include "points/editing.hpp"
#include "points/formats/text_lines.hpp"

namespace headrace::points {

struct Axes {
  /// `asked` is empty, "all", or names. An array's or spreadsheet's nameless columns are all axes,
  /// but those after a scanner's first three are its intensity and colour.
  Axes(const PointLayout& file, const std::string& asked, bool is_scanners) : layout(file) {
    give_usual_names(layout);
    const bool has_axes = layout.find("x") != nullptr && layout.find("y") != nullptr;
    if (!asked.empty() && asked != "all") {
      for (const std::string_view word : Dialect{','}.split(asked)) {
        const std::string name(word);
        slots.push_back(slot_of(
            layout.find(name) != nullptr && file.find(name) == nullptr ? layout : file, name));
      }
    } else if (asked.empty() && has_axes &&
               (file.columns_guessed ? is_scanners : file.find("w") == nullptr)) {
      for (const char* name : {"x", "y", "z"}) {
        if (const Field* field = layout.find(name)) slots.push_back(field->slot);
      }
    } else {
      for (const Field& field : file.fields) {
        if (asked == "all" || !is_label(field.name)) slots.push_back(field.slot);
      }
    }
    for (const Field& field : file.fields) {
      (std::ranges::count(slots, field.slot) > 0 ? used : unused).push_back(field.name);
    }
    if (slots.size() < 2 || slots.size() > Coordinates::most_dimensions) {
      throw Error(
          fmt::format("points have 2 to 8 dimensions, and these have {}; --set "
                      "columns=NAME,NAME picks among {:.200}",
                      slots.size(), fmt::format("{}", fmt::join(used, ", "))));
    }
  }

  PointLayout layout;  ///< With the usual names, and the units that they imply.
  std::vector<Slot> slots;
  std::vector<std::string> used;
  std::vector<std::string> unused;

 private:
  /// pandas and R write the row's number in a column with no name.
  static bool is_label(std::string name) {
    std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
    return name.empty() || name == "id" || name == "index" || name == "row" || name == "point" ||
           name == "label";
  }
};

}  // namespace headrace::points
