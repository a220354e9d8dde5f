// Converts between a `VoxelMeaning` and the free fields of NRRD and MetaImage. The intent has the
// keys that ITK gives it, and the segments have 3D Slicer's.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <headrace/volume/layout.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace headrace::volume {

using TextFields = std::vector<std::pair<std::string, std::string>>;

/// Returns whether the key is Segmentation_NAME or SegmentN_NAME, with a plain name.
inline bool is_segment_key(std::string_view key) {
  constexpr std::string_view prefix = "Segment";
  constexpr std::size_t longest = 200;  // ITK's MetaImage reader has room for 254 characters.
  const auto is_plain = [](unsigned char c) {
    return c < 0x80 && (std::isalnum(c) != 0 || c == '_');
  };
  if (!key.starts_with(prefix) || key.size() > longest || !std::ranges::all_of(key, is_plain)) {
    return false;
  }
  const std::size_t end = key.find_first_not_of("0123456789", prefix.size());
  return key.starts_with("Segmentation_") ||
         (end > prefix.size() && end != std::string_view::npos && key[end] == '_');
}

inline bool is_control(unsigned char letter) { return letter < ' ' || letter == 0x7f; }

/// Every other field is dropped, since it may name a patient.
inline VoxelMeaning meaning_in(const TextFields& fields) {
  VoxelMeaning meaning;
  for (const auto& [key, value] : fields) {
    const char* end = value.data() + value.size();
    if (is_segment_key(key)) meaning.segments.emplace_back(key, value);
    if (std::int16_t code = 0; key == "intent_code") {
      std::from_chars(value.data(), end, code);
      meaning.nifti_intent = code;
    }
    for (std::size_t i = 0; i < 3; ++i) {
      if (key != std::array{"intent_p1", "intent_p2", "intent_p3"}[i]) continue;
      std::from_chars(value.data(), end, meaning.nifti_intent_parameters[i]);
    }
  }
  return meaning;
}

/// Returns the fields to write. Their keys are safe in a header, but their values may be any text.
inline TextFields fields_of(const VoxelMeaning& meaning) {
  TextFields fields;
  if (meaning.nifti_intent != 0) {
    fields.emplace_back("intent_code", std::to_string(meaning.nifti_intent));
  }
  for (std::size_t i = 0; i < 3; ++i) {
    const double parameter = meaning.nifti_intent_parameters[i];
    if (parameter == 0) continue;
    fields.emplace_back(fmt::format("intent_p{}", i + 1), fmt::format("{}", parameter));
  }
  for (const auto& field : meaning.segments) {
    if (is_segment_key(field.first)) fields.push_back(field);
  }
  return fields;
}

}  // namespace headrace::volume
