// Reads the values of the DICOM tags that a volume needs.
#pragma once

#include <fmt/format.h>
#include <gdcmDataSet.h>
#include <gdcmSequenceOfItems.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <headrace/random_file.hpp>
#include <sstream>
#include <string>
#include <vector>

namespace headrace::dicom {

using gdcm::DataSet;

/// A DICOM tag is written as 0xGGGGEEEE: its group, and then its element.
using Tag = std::uint32_t;
constexpr Tag media_storage_sop_class = 0x00020002;
constexpr Tag transfer_syntax = 0x00020010;
constexpr Tag image_type = 0x00080008;
constexpr Tag sop_class = 0x00080016;
constexpr Tag sop_instance_uid = 0x00080018;
constexpr Tag series_date = 0x00080021;
constexpr Tag modality = 0x00080060;
constexpr Tag patient_name = 0x00100010;
constexpr Tag patient_id = 0x00100020;
constexpr Tag birth_date = 0x00100030;
constexpr Tag slice_thickness = 0x00180050;
constexpr Tag echo_number = 0x00180086;
constexpr Tag spacing_between_slices = 0x00180088;
constexpr Tag trigger_time = 0x00181060;
constexpr Tag frame_time = 0x00181063;
constexpr Tag frame_time_vector = 0x00181065;
constexpr Tag slice_location_vector = 0x00182005;
constexpr Tag study_uid = 0x0020000d;
constexpr Tag series_uid = 0x0020000e;
constexpr Tag series_number = 0x00200011;
constexpr Tag acquisition_number = 0x00200012;
constexpr Tag instance_number = 0x00200013;
constexpr Tag image_position = 0x00200032;
constexpr Tag image_orientation = 0x00200037;
constexpr Tag frame_of_reference_uid = 0x00200052;
constexpr Tag temporal_position = 0x00200100;
constexpr Tag frame_content_group = 0x00209111;
constexpr Tag plane_position_group = 0x00209113;
constexpr Tag plane_orientation_group = 0x00209116;
constexpr Tag temporal_position_index = 0x00209128;
constexpr Tag frame_acquisition_number = 0x00209156;
constexpr Tag samples_per_pixel = 0x00280002;
constexpr Tag number_of_frames = 0x00280008;
constexpr Tag rows = 0x00280010;
constexpr Tag columns = 0x00280011;
constexpr Tag pixel_spacing = 0x00280030;
constexpr Tag bits_allocated = 0x00280100;
constexpr Tag bits_stored = 0x00280101;
constexpr Tag pixel_representation = 0x00280103;
constexpr Tag pixel_padding_value = 0x00280120;
constexpr Tag pixel_padding_limit = 0x00280121;
constexpr Tag rescale_intercept = 0x00281052;
constexpr Tag rescale_slope = 0x00281053;
constexpr Tag modality_lut = 0x00283000;
constexpr Tag pixel_measures_group = 0x00289110;
constexpr Tag value_transformation_group = 0x00289145;
constexpr Tag grid_frame_offsets = 0x3004000c;
constexpr Tag dose_grid_scaling = 0x3004000e;
constexpr Tag shared_groups = 0x52009229;
constexpr Tag per_frame_groups = 0x52009230;
constexpr Tag pixel_data = 0x7fe00010;

inline gdcm::Tag tag_of(Tag tag) { return gdcm::Tag(tag); }

inline bool has_tag(const DataSet& set, Tag tag) { return set.FindDataElement(tag_of(tag)); }

inline std::string bytes_of(const DataSet& set, Tag tag) {
  const gdcm::ByteValue* value =
      has_tag(set, tag) ? set.GetDataElement(tag_of(tag)).GetByteValue() : nullptr;
  return value != nullptr && value->GetPointer() != nullptr
             ? std::string(value->GetPointer(), value->GetLength())
             : "";
}

inline std::int64_t short_of(const DataSet& set, Tag tag) {
  return number_at<std::uint16_t>(bytes_of(set, tag), 0,
                                  "the header lacks the picture's size or type");
}

/// Parses a tag that holds a list of numbers as text. Returns `fallback` if the list is missing, or
/// if a fallback is given and the list's length differs from it.
inline std::vector<double> numbers_of(const DataSet& set, Tag tag,
                                      std::vector<double> fallback = {}) {
  std::string text = bytes_of(set, tag);
  std::ranges::replace_if(
      text, [](char c) { return c == '\\' || c == '\0'; }, ' ');
  std::istringstream words(text);
  std::vector<double> numbers;
  for (double number = 0; words >> number;) numbers.push_back(number);
  constexpr std::array dispensable = {slice_thickness,   spacing_between_slices, series_number,
                                      echo_number,       trigger_time,           acquisition_number,
                                      temporal_position, instance_number};
  if (!words.eof() && std::ranges::count(dispensable, tag) == 0) {
    throw Error(
        fmt::format("the number in the tag ({:04X},{:04X}) is broken", tag >> 16U, tag & 0xffffU));
  }
  return numbers.empty() || (!fallback.empty() && numbers.size() != fallback.size())
             ? std::move(fallback)
             : numbers;
}

/// Returns the items of a sequence. They are cheap copies, which share their values with `set`.
inline std::vector<DataSet> items_of(const DataSet& set, Tag tag) {
  std::vector<DataSet> items;
  if (!has_tag(set, tag)) return items;
  const gdcm::SmartPointer<gdcm::SequenceOfItems> sequence =
      set.GetDataElement(tag_of(tag)).GetValueAsSQ();
  for (std::size_t i = 1; sequence && i <= sequence->GetNumberOfItems(); ++i) {
    items.push_back(sequence->GetItem(i).GetNestedDataSet());
  }
  return items;
}

}  // namespace headrace::dicom
