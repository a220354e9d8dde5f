#include "dicom_file.hpp"

#include <gdcmMediaStorage.h>
#include <gdcmPixmapReader.h>
#include <gdcmUIDs.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <fstream>
#include <headrace/random_file.hpp>
#include <memory>
#include <nlohmann/json.hpp>
#include <optional>
#include <sstream>

#include "deflated.hpp"
#include "frames.hpp"
#include "tags.hpp"

namespace headrace::dicom {

// The child process sends these types to its parent as CBOR.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Frame, index, position, axes, spacing, slope, intercept, padding,
                                   phase_keys)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Header, series, instance, series_number, size, frames, is_scout,
                                   stands_alone, is_dicomdir, error)

namespace {

namespace fs = std::filesystem;

/// A file's bytes as GDCM should see them, which is inflated if the file is deflated.
struct PlainFile {
  explicit PlainFile(const fs::path& path) : stored(path), size(stored.size()) {
    if (std::optional<std::string> bytes = inflated(stored)) {
      size = bytes->size();
      stream = std::make_unique<std::istringstream>(std::move(*bytes));
    } else {
      stream = std::make_unique<std::ifstream>(path);
    }
  }

  RandomFile stored;
  std::uint64_t size;
  std::unique_ptr<std::istream> stream;
};

/// Throws if the pixel data at the stream's position is cut short, since GDCM would pad it with
/// zeros.
void require_pixels(const PlainFile& file, const gdcm::File& parsed, double frames) {
  const gdcm::TransferSyntax& syntax = parsed.GetHeader().GetDataSetTransferSyntax();
  const DataSet& set = parsed.GetDataSet();
  std::uint64_t at = file.stream->tellg();
  if (!syntax.IsEncapsulated()) {
    const auto bits = static_cast<double>(short_of(set, rows) * short_of(set, columns) *
                                          short_of(set, bits_allocated));
    if (static_cast<double>(at) + frames * bits / 8 > static_cast<double>(file.size)) {
      throw Error("the file is cut short: it holds fewer pixels than its header promises");
    }
    return;
  }
  constexpr std::uint32_t end_of_fragments = 0xe0ddfffe;
  while (at + 8 <= file.size) {
    const std::string item = file.stored.text(at, 8);
    if (number_at<std::uint32_t>(item, 0) == end_of_fragments) return;
    at += 8 + std::uint64_t{number_at<std::uint32_t>(item, 4)};
  }
  throw Error("the file is cut short within its compressed pixels");
}

/// Returns whether a file of this SOP class must have pixels. GDCM's `IsImage` alone is also true
/// of registrations, fiducials and treatment records, so the class's name in the standard is
/// checked too. An RT Dose need not have pixels, and has them if it states their rows.
bool needs_pixels(const std::string& uid, const DataSet& set) {
  const auto kind = gdcm::MediaStorage::GetMSType(uid.c_str());
  if (kind == gdcm::MediaStorage::MS_END || !gdcm::MediaStorage::IsImage(kind)) return false;
  gdcm::UIDs known;
  if (has_tag(set, rows) || !known.SetFromUID(uid.c_str())) return true;
  const std::string_view name = known.GetName();
  return name.find("Image Storage") != std::string_view::npos;
}

void read_header(const fs::path& path, Header& header) {
  const PlainFile file(path);
  file.stream->exceptions(std::ios::failbit | std::ios::eofbit);  // GDCM misses some short reads.
  gdcm::Reader reader;
  reader.SetStream(*file.stream);
  const bool has_more =
      reader.ReadUpToTag(tag_of(pixel_data), {tag_of(pixel_data)}) && file.stream->good();
  const DataSet& set = reader.GetFile().GetDataSet();
  header.series = bytes_of(set, series_uid);
  header.instance = bytes_of(set, sop_instance_uid);
  header.series_number = std::llround(clamp(numbers_of(set, series_number, {0})[0], 0.0, 1e15));
  if (!has_more || (!has_tag(set, samples_per_pixel) && !has_tag(set, rows))) {
    const std::string uid = std::max(
        bytes_of(reader.GetFile().GetHeader(), media_storage_sop_class), bytes_of(set, sop_class));
    if (set.IsEmpty() || uid.empty() || needs_pixels(uid, set)) {
      throw Error("the file is cut short, or its header is damaged");
    }
    header.is_dicomdir = gdcm::MediaStorage::GetMSType(uid.c_str()) ==
                         gdcm::MediaStorage::MediaStorageDirectoryStorage;
    return;
  }
  const std::string type = bytes_of(set, image_type);
  header.is_scout = type.find("LOCALIZER") != std::string::npos;
  const double frames = max(numbers_of(set, number_of_frames, {1})[0], 1.0);
  if (short_of(set, samples_per_pixel) != 1) return;
  header.size = {short_of(set, columns), short_of(set, rows)};
  require_pixels(file, reader.GetFile(), frames);
  header.stands_alone = has_implied_positions(set, frames);
  header.frames = frames_of(set, frames);
  // Writers disagree on the order of the two halves of such a number.
  if (has_tag(set, dose_grid_scaling) && short_of(set, bits_allocated) == 32 &&
      reader.GetFile().GetHeader().GetDataSetTransferSyntax() ==
          gdcm::TransferSyntax::ExplicitVRBigEndian) {
    throw Error("a 32-bit dose in big-endian byte order is ambiguous; export it as little-endian");
  }
  if (type.find("MOSAIC") != std::string::npos) {
    throw Error("it is a mosaic of slices; convert it with dcm2niix first");
  }
  if (!header.frames.empty() && !items_of(set, modality_lut).empty()) {
    throw Error("its values go through a modality table, which is not supported");
  }
}

/// Returns the decoded pixels, followed by one byte that holds their `Scalar`.
std::string read_pixels(const fs::path& path) {
  const PlainFile file(path);
  gdcm::PixmapReader reader;
  reader.SetStream(*file.stream);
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

bool is_dicom(const fs::path& file) {
  try {
    return RandomFile(file).text(128, 4) == "DICM";
  } catch (const Error&) {
    return false;
  }
}

PixelReader::PixelReader(std::vector<fs::path> files) : child_(std::move(files), read_pixels) {}

void PixelReader::read_next() {
  bytes = child_.next();
  scalar = static_cast<Scalar>(bytes.back());
  bytes.pop_back();
}

}  // namespace headrace::dicom
