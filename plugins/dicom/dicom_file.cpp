#include "dicom_file.hpp"

#include <gdcmMediaStorage.h>
#include <gdcmPixmapReader.h>
#include <gdcmSequenceOfItems.h>
#include <gdcmTrace.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <headrace/random_file.hpp>
#include <sstream>

namespace headrace::dicom {
namespace {

namespace fs = std::filesystem;
using gdcm::DataSet;

/// As 0xGGGGEEEE.
using Tag = std::uint32_t;
constexpr Tag image_type = 0x00080008;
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
constexpr Tag rescale_intercept = 0x00281052;
constexpr Tag rescale_slope = 0x00281053;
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

/// Of a list in text. `fallback` if there is none, or if it has another length than that.
std::vector<double> numbers_of(const DataSet& set, Tag tag, std::vector<double> fallback = {}) {
  std::string text = bytes_of(set, tag);
  std::ranges::replace_if(
      text, [](char c) { return c == '\\' || c == '\0'; }, ' ');
  std::istringstream words(text);
  std::vector<double> numbers;
  for (double number = 0; words >> number;) numbers.push_back(number);
  if (!words.eof()) throw Error("a number in the header is broken");
  return numbers.empty() || (!fallback.empty() && numbers.size() != fallback.size())
             ? std::move(fallback)
             : numbers;
}

/// Of a sequence. The copies share their values.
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

/// An enhanced file keeps a frame's facts in groups, its own or shared; any other at the top.
std::optional<Frame> frame_of(const DataSet& top, const std::vector<DataSet>& holders) {
  const auto find = [&](Tag group, Tag tag, const std::vector<double>& fallback = {}) {
    for (const DataSet& holder : holders) {
      for (const DataSet& item : items_of(holder, group)) {
        if (item.FindDataElement(tag_of(tag))) return numbers_of(item, tag, fallback);
      }
    }
    return numbers_of(top, tag, fallback);
  };
  const auto position = find(plane_position_group, image_position);
  const auto axes = find(plane_orientation_group, image_orientation);
  if (position.size() != 3 || axes.size() != 6) return std::nullopt;
  const auto spacing = find(pixel_measures_group, pixel_spacing, {1, 1});
  const double thickness = std::abs(find(pixel_measures_group, spacing_between_slices,
                                         find(pixel_measures_group, slice_thickness, {1}))[0]);
  return Frame{{},
               0,
               {short_of(top, columns), short_of(top, rows)},
               {position[0], position[1], position[2]},
               {{{axes[0], axes[1], axes[2]}, {axes[3], axes[4], axes[5]}}},
               {spacing[1], spacing[0], thickness > 0 ? thickness : 1},
               find(value_transformation_group, rescale_slope, {1})[0],
               find(value_transformation_group, rescale_intercept, {0})[0]};
}

[[noreturn]] void fail_short() { throw Error("the file is cut short, or its header is damaged"); }

/// GDCM would fill in what is missing with zeros.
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

void silence_gdcm() {
  [[maybe_unused]] static const bool once = [] {
    gdcm::Trace::WarningOff();
    gdcm::Trace::ErrorOff();
    return true;
  }();
}

}  // namespace

Header read_header(const fs::path& file) {
  silence_gdcm();
  const RandomFile bytes(file);
  std::ifstream stream(file);
  // GDCM aborts on some short reads, so the stream must throw first.
  stream.exceptions(std::ios::failbit | std::ios::eofbit);
  gdcm::Reader reader;
  reader.SetStream(stream);
  const bool has_pixels =
      reader.ReadUpToTag(tag_of(pixel_data), {tag_of(pixel_data)}) && stream.good();
  const DataSet& set = reader.GetFile().GetDataSet();
  Header header;
  if (!has_pixels) {
    gdcm::MediaStorage kind;
    if (set.IsEmpty() ||
        (kind.SetFromHeader(reader.GetFile().GetHeader()) && gdcm::MediaStorage::IsImage(kind))) {
      fail_short();
    }
    header.is_index = kind == gdcm::MediaStorage::MediaStorageDirectoryStorage;
    return header;
  }
  header.series = bytes_of(set, series_uid);
  header.series_number = std::llround(clamp(numbers_of(set, series_number, {0})[0], 0.0, 1e15));
  header.is_scout = bytes_of(set, image_type).find("LOCALIZER") != std::string::npos;
  const double frames = max(numbers_of(set, number_of_frames, {1})[0], 1.0);
  require_pixels(bytes, stream.tellg(), reader.GetFile(), frames);
  if (short_of(set, samples_per_pixel) != 1) return header;

  std::vector<DataSet> own = items_of(set, per_frame_groups);
  if (own.empty()) own.emplace_back();
  const std::vector<DataSet> shared = items_of(set, shared_groups);
  for (const DataSet& groups : own) {
    std::vector<DataSet> holders = {groups};
    holders.insert(holders.end(), shared.begin(), shared.end());
    std::optional<Frame> frame = frame_of(set, holders);
    if (!frame) break;
    frame->file = file;
    frame->index = header.frames.size();
    header.frames.push_back(*frame);
  }
  if (!header.frames.empty() && static_cast<double>(header.frames.size()) != frames) {
    throw Error("it does not give each of its frames a position");
  }
  return header;
}

Pixels read_pixels(const fs::path& file) {
  gdcm::PixmapReader reader;
  reader.SetFileName(file.c_str());
  if (!reader.Read()) throw Error("its pixels cannot be read");
  const gdcm::Pixmap& pixmap = reader.GetPixmap();
  const gdcm::PixelFormat& format = pixmap.GetPixelFormat();
  const int bits = format.GetBitsAllocated();
  if (bits != 8 && bits != 16 && bits != 32) throw Error("its pixels must have 8, 16 or 32 bits");
  const auto unsigned_type =
      bits == 8 ? Scalar::uint8 : (bits == 16 ? Scalar::uint16 : Scalar::uint32);
  const auto signed_type = bits == 8 ? Scalar::int8 : (bits == 16 ? Scalar::int16 : Scalar::int32);
  Pixels pixels{std::vector<std::byte>(pixmap.GetBufferLength()),
                format.GetPixelRepresentation() == 0 ? unsigned_type : signed_type};
  if (!pixmap.GetBuffer(reinterpret_cast<char*>(pixels.bytes.data()))) {
    throw Error("its pixels cannot be decoded");
  }
  return pixels;
}

}  // namespace headrace::dicom
