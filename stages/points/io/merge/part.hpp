// Holds what a merge knows of each of its files.
#pragma once

#include <filesystem>
#include <headrace/points/layout.hpp>
#include <optional>

#include "points/io/usual_names.hpp"
#include "points/records/converter.hpp"

namespace headrace::points::merging {

/// Holds what some of a file's points show of the attributes whose scale files do not state.
struct PointSample {
  double brightest = 0;  ///< This is the largest value of any colour channel.
  bool is_whole_file = false;
  /// These leave out the time 0, which stands for none.
  double first_time = HUGE_VAL;
  double last_time = -HUGE_VAL;
  double least_intensity = 0;
  double most_intensity = 0;
  bool has_whole_intensities = true;
  /// A list of points has these numbers, in order, in each column that may hold names or codes.
  std::map<std::string, std::vector<std::uint32_t>> codes{};
};

/// Returns whether a field is a table's column of numbers whose meaning Headrace does not know.
inline bool is_free_column(const Field& field) {
  return field.untyped && usual_name(field.name).empty();
}

struct Part {
  Field* find(std::string_view name) { return const_cast<Field*>(layout.find(name)); }

  /// Gives a field another name, or failing that one with "source_" before it.
  void rename(std::string_view old_name, std::string name) {
    Field* field = find(old_name);
    if (field == nullptr) return;
    while (find(name) != nullptr) name.insert(0, "source_");
    field->name = std::move(name);
  }

  std::filesystem::path file;
  /// This describes the file's records under the names and scales that they have in the merge.
  PointLayout layout;
  /// The file's reader gave these fields.
  std::vector<Field> own_fields;
  std::optional<PointSample> sample{};
  RecordConverter::Renumbering renumbering{};
  /// These attributes' numbers become texts. Each number's text is at its place in `Field::texts`.
  std::map<std::string, std::vector<std::uint32_t>> spelt_out{};
};

}  // namespace headrace::points::merging
