#pragma once

#include <algorithm>
#include <charconv>
#include <headrace/error.hpp>
#include <headrace/points/layout.hpp>

namespace headrace::points {

/// Returns the slot of an attribute that must hold numbers. One cell such as "90°" makes a table's
/// whole column text, and its slot then holds indices of texts, so that is an `Error`.
inline Slot numeric_slot(const Field& field) {
  if (!field.texts) return field.slot;
  const auto odd = std::ranges::find_if(*field.texts, [](const std::string& text) {
    double number = 0;
    return std::from_chars(text.data(), text.data() + text.size(), number).ptr !=
           text.data() + text.size();
  });
  const std::string& text = odd != field.texts->end() ? *odd : field.texts->back();
  throw Error("the column " + field.name + " must hold plain numbers, but holds the text \"" +
              text.substr(0, 40) + "\"");
}

}  // namespace headrace::points
