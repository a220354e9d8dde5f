#include "dicom_file.hpp"

#include <fmt/format.h>
#include <gdcmMediaStorage.h>
#include <gdcmPixmapReader.h>
#include <gdcmSequenceOfItems.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <fstream>
#include <headrace/random_file.hpp>
#include <nlohmann/json.hpp>
#include <optional>
#include <sstream>

namespace headrace::dicom {

// The child process sends these types to its parent as CBOR.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Frame, index, position, axes, spacing, slope, intercept)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Header, series, series_number, size, frames, is_scout,
                                   is_dicomdir, error)

namespace {

namespace fs = std::filesystem;
using gdcm::DataSet;

/// A DICOM tag is written as 0xGGGGEEEE: its group, and then its element.
using Tag = std::uint32_t;
constexpr Tag media_storage_sop_class = 0x00020002;
constexpr Tag image_type = 0x00080008;
constexpr Tag sop_class = 0x00080016;
constexpr Tag slice_thickness = 0x00180050;
constexpr Tag spacing_between_slices = 0x00180088;
constexpr Tag series_uid = 0x0020000e;
constexpr Tag series_number = 0x00200011;
constexpr Tag image_position = 0x00200032;
constexpr Tag image_orientation = 0x00200037;
constexpr Tag plane_position_group = 0x00209113;
constexpr Tag plane_orientation_group = 0x00209116;
constexpr Tag samples_per_pixel = 0x00280002;
constexpr Tag number_of_frames = 0x00280008;
constexpr Tag rows = 0x00280010;
constexpr Tag columns = 0x00280011;
constexpr Tag pixel_spacing = 0x00280030;
constexpr Tag bits_allocated = 0x00280100;
constexpr Tag bits_stored = 0x00280101;
constexpr Tag pixel_representation = 0x00280103;
constexpr Tag rescale_intercept = 0x00281052;
constexpr Tag rescale_slope = 0x00281053;
constexpr Tag modality_lut = 0x00283000;
constexpr Tag pixel_measures_group = 0x00289110;
constexpr Tag value_transformation_group = 0x00289145;
constexpr Tag shared_groups = 0x52009229;
constexpr Tag per_frame_groups = 0x52009230;
constexpr Tag pixel_data = 0x7fe00010;

gdcm::Tag tag_of(Tag tag) { return gdcm::Tag(tag); }

std::string bytes_of(const DataSet& set, Tag tag) {
  const gdcm::ByteValue* value =
      set.FindDataElement(tag_of(tag)) ? set.GetDataElement(tag_of(tag)).GetByteValue() : nullptr;
  return value != nullptr && value->GetPointer() != nullptr
             ? std::string(value->GetPointer(), value->GetLength())
             : "";
}

std::int64_t short_of(const DataSet& set, Tag tag) {
  return number_at<std::uint16_t>(bytes_of(set, tag), 0,
                                  "the header lacks the picture's size or type");
}

/// Parses a tag that holds a list of numbers as text. Returns `fallback` if the list is missing, or
/// if a fallback is given and the list's length differs from it.
std::vector<double> numbers_of(const DataSet& set, Tag tag, std::vector<double> fallback = {}) {
  std::string text = bytes_of(set, tag);
  std::ranges::replace_if(
      text, [](char c) { return c == '\\' || c == '\0'; }, ' ');
  std::istringstream words(text);
  std::vector<double> numbers;
  for (double number = 0; words >> number;) numbers.push_back(number);
  const bool is_needed =
      tag != slice_thickness && tag != spacing_between_slices && tag != series_number;
  if (!words.eof() && is_needed) {
    throw Error(
        fmt::format("the number in the tag ({:04X},{:04X}) is broken", tag >> 16U, tag & 0xffffU));
  }
  return numbers.empty() || (!fallback.empty() && numbers.size() != fallback.size())
             ? std::move(fallback)
             : numbers;
}

/// Returns the items of a sequence. They are cheap copies, which share their values with `set`.
std::vector<DataSet> items_of(const DataSet& set, Tag tag) {
  std::vector<DataSet> items;
  if (!set.FindDataElement(tag_of(tag))) return items;
  const gdcm::SmartPointer<gdcm::SequenceOfItems> sequence =
      set.GetDataElement(tag_of(tag)).GetValueAsSQ();
  for (std::size_t i = 1; sequence && i <= sequence->GetNumberOfItems(); ++i) {
    items.push_back(sequence->GetItem(i).GetNestedDataSet());
  }
  return items;
}

/// Returns a frame's geometry and rescaling, or nothing if it has no position. An enhanced file
/// keeps these in per-frame or shared functional groups, and any other file at the top level.
std::optional<Frame> frame_of(const DataSet& top, const std::vector<DataSet>& functional_groups) {
  const auto find = [&](Tag group, Tag tag, const std::vector<double>& fallback = {}) {
    for (const DataSet& groups : functional_groups) {
      for (const DataSet& item : items_of(groups, group)) {
        if (item.FindDataElement(tag_of(tag))) return numbers_of(item, tag, fallback);
      }
    }
    return numbers_of(top, tag, fallback);
  };
  const auto position = find(plane_position_group, image_position);
  const auto axes = find(plane_orientation_group, image_orientation);
  const auto spacing = find(pixel_measures_group, pixel_spacing);
  if (position.size() != 3 || axes.size() != 6) return std::nullopt;
  if (spacing.size() != 2 || !(std::ranges::min(spacing) > 0)) {
    throw Error("its pixel spacing is missing or 0");
  }
  const double slope = find(value_transformation_group, rescale_slope, {1})[0];
  if (slope == 0) throw Error("its rescale slope is 0");
  const double thickness = std::abs(find(pixel_measures_group, spacing_between_slices,
                                         find(pixel_measures_group, slice_thickness, {1}))[0]);
  return Frame{0,
               0,
               {position[0], position[1], position[2]},
               {{{axes[0], axes[1], axes[2]}, {axes[3], axes[4], axes[5]}}},
               {spacing[1], spacing[0], thickness > 0 ? thickness : 1},
               slope,
               find(value_transformation_group, rescale_intercept, {0})[0]};
}

/// Throws if the pixel data at offset `at` is cut short, since GDCM would pad it with zeros.
void require_pixels(const RandomFile& file, std::uint64_t at, const gdcm::File& parsed,
                    double frames) {
  const gdcm::TransferSyntax& syntax = parsed.GetHeader().GetDataSetTransferSyntax();
  const DataSet& set = parsed.GetDataSet();
  if (syntax.IsEncoded()) return;  // The whole file is deflated.
  if (!syntax.IsEncapsulated()) {
    const auto bits = static_cast<double>(short_of(set, rows) * short_of(set, columns) *
                                          short_of(set, bits_allocated));
    if (static_cast<double>(at) + frames * bits / 8 > static_cast<double>(file.size())) {
      throw Error("the file is cut short: it holds fewer pixels than its header promises");
    }
    return;
  }
  constexpr std::uint32_t end_of_fragments = 0xe0ddfffe;
  while (at + 8 <= file.size()) {
    const std::string item = file.text(at, 8);
    if (number_at<std::uint32_t>(item, 0) == end_of_fragments) return;
    at += 8 + std::uint64_t{number_at<std::uint32_t>(item, 4)};
  }
  throw Error("the file is cut short within its compressed pixels");
}

/// Returns the file's frames, or none if any lacks a position, as in a dose map or a screen
/// capture.
std::vector<Frame> frames_of(const DataSet& set, double count) {
  std::vector<DataSet> per_frame = items_of(set, per_frame_groups);
  if (per_frame.empty()) per_frame.emplace_back();
  if (static_cast<double>(per_frame.size()) != count) return {};
  const std::vector<DataSet> shared = items_of(set, shared_groups);
  std::vector<Frame> frames;
  for (const DataSet& groups : per_frame) {
    std::vector<DataSet> functional_groups = {groups};
    functional_groups.insert(functional_groups.end(), shared.begin(), shared.end());
    const std::optional<Frame> frame = frame_of(set, functional_groups);
    if (!frame) return {};
    frames.push_back(*frame);
    frames.back().index = frames.size() - 1;
  }
  return frames;
}

void read_header(const fs::path& file, Header& header) {
  const RandomFile bytes(file);
  std::ifstream stream(file);
  stream.exceptions(std::ios::failbit | std::ios::eofbit);  // GDCM misses some short reads.
  gdcm::Reader reader;
  reader.SetStream(stream);
  const bool has_pixels =
      reader.ReadUpToTag(tag_of(pixel_data), {tag_of(pixel_data)}) && stream.good();
  const DataSet& set = reader.GetFile().GetDataSet();
  header.series = bytes_of(set, series_uid);
  header.series_number = std::llround(clamp(numbers_of(set, series_number, {0})[0], 0.0, 1e15));
  if (!has_pixels) {
    const std::string uid = std::max(
        bytes_of(reader.GetFile().GetHeader(), media_storage_sop_class), bytes_of(set, sop_class));
    const auto kind = gdcm::MediaStorage::GetMSType(uid.c_str());
    if (set.IsEmpty() || uid.empty() ||
        (kind != gdcm::MediaStorage::MS_END && gdcm::MediaStorage::IsImage(kind))) {
      throw Error("the file is cut short, or its header is damaged");
    }
    header.is_dicomdir = kind == gdcm::MediaStorage::MediaStorageDirectoryStorage;
    return;
  }
  const std::string type = bytes_of(set, image_type);
  header.is_scout = type.find("LOCALIZER") != std::string::npos;
  const double frames = max(numbers_of(set, number_of_frames, {1})[0], 1.0);
  if (short_of(set, samples_per_pixel) != 1) return;
  header.size = {short_of(set, columns), short_of(set, rows)};
  require_pixels(bytes, stream.tellg(), reader.GetFile(), frames);
  header.frames = frames_of(set, frames);
  if (type.find("MOSAIC") != std::string::npos) {
    throw Error("it is a mosaic of slices; convert it with dcm2niix first");
  }
  if (!header.frames.empty() && !items_of(set, modality_lut).empty()) {
    throw Error("its values go through a modality table, which is not supported");
  }
}

/// Returns the decoded pixels, followed by one byte that holds their `Scalar`.
std::string read_pixels(const fs::path& file) {
  gdcm::PixmapReader reader;
  reader.SetFileName(file.c_str());
  if (!reader.Read()) throw Error("its pixels cannot be read");
  const DataSet& set = reader.GetFile().GetDataSet();
  const gdcm::Pixmap& pixmap = reader.GetPixmap();
  const int bits = pixmap.GetPixelFormat().GetBitsAllocated();
  if (bits != 8 && bits != 16 && bits != 32) throw Error("its pixels must have 8, 16 or 32 bits");
  std::string bytes(pixmap.GetBufferLength(), '\0');
  if (!pixmap.GetBuffer(bytes.data())) throw Error("its pixels cannot be decoded");
  if (short_of(set, pixel_representation) == 0) {
    bytes += static_cast<char>(bits == 8 ? Scalar::uint8
                                         : (bits == 16 ? Scalar::uint16 : Scalar::uint32));
    return bytes;
  }
  // A JPEG 2000 stream can call values unsigned that the DICOM header calls signed. The header is
  // right, so the sign is extended here.
  const auto unused_bits =
      static_cast<int>(16 - clamp<std::int64_t>(short_of(set, bits_stored), 1, 16));
  for (std::size_t at = 0; bits == 16 && unused_bits > 0 && at + 2 <= bytes.size(); at += 2) {
    const auto value = static_cast<std::int16_t>(
        static_cast<std::int16_t>(number_at<std::uint16_t>(bytes, at) << unused_bits) >>
        unused_bits);
    std::memcpy(&bytes[at], &value, sizeof(value));
  }
  bytes +=
      static_cast<char>(bits == 8 ? Scalar::int8 : (bits == 16 ? Scalar::int16 : Scalar::int32));
  return bytes;
}

}  // namespace

std::vector<Header> read_headers(const std::vector<fs::path>& files) {
  Subprocess child(files, [](const fs::path& file) {
    Header header;
    try {
      read_header(file, header);
    } catch (const Error& error) {
      header.error = error.what();
    }
    std::string bytes;
    nlohmann::json::to_cbor(header, bytes);
    return bytes;
  });
  std::vector<Header> headers(files.size());
  for (Header& header : headers) {
    try {
      nlohmann::json::from_cbor(child.next()).get_to(header);
    } catch (const Error& error) {
      header.error = error.what();
    }
    for (Frame& frame : header.frames) frame.file = &header - headers.data();
  }
  return headers;
}

PixelReader::PixelReader(std::vector<fs::path> files) : child_(std::move(files), read_pixels) {}

void PixelReader::read_next() {
  bytes = child_.next();
  scalar = static_cast<Scalar>(bytes.back());
  bytes.pop_back();
}

}  // namespace headrace::dicom
