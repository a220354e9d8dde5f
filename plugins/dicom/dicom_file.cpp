#include "dicom_file.hpp"

#include <gdcmMediaStorage.h>
#include <gdcmReader.h>
#include <gdcmUIDs.h>

#include <algorithm>
#include <cmath>
#include <headrace/random_file.hpp>
#include <nlohmann/json.hpp>

#include "deflated.hpp"
#include "frames.hpp"
#include "header_cache.hpp"
#include "subprocess.hpp"
#include "tags.hpp"

namespace headrace::dicom {

// The child process sends these types to its parent as CBOR.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Frame, index, position, axes, spacing, slope, intercept, padding,
                                   phase_keys, number)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PixelLayout, storage, scalar, bits_stored, syntax, offsets)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Header, series, instance, identity, series_number, size, frames,
                                   pixels, is_scout, stands_alone, is_dicomdir, error)

namespace {

namespace fs = std::filesystem;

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

std::string identity_of(const DataSet& set) {
  std::string identity;
  for (const Tag tag : {series_uid, series_number, series_date, study_uid, frame_of_reference_uid,
                        patient_id, patient_name, birth_date}) {
    const std::string value = bytes_of(set, tag);
    // Writers differ in how they pad a value to an even length.
    identity.append(value, 0, value.find_last_not_of(std::string_view(" \0", 2)) + 1).append("\\");
  }
  return identity;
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
  header.identity = identity_of(set);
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
  header.pixels = locate_pixels(file, reader.GetFile(), frames);
  header.stands_alone = has_implied_positions(set, frames);
  header.frames = frames_of(set, frames);
  const std::int64_t bits = short_of(set, bits_allocated);
  if (!header.frames.empty() && bits != 8 && bits != 16 && bits != 32) {
    throw Error("its pixels must have 8, 16 or 32 bits");
  }
  // Writers disagree on the order of the two halves of such a number.
  if (has_tag(set, dose_grid_scaling) && bits == 32 &&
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

std::string encoded_header(const fs::path& file) {
  limit_memory(file);
  Header header;
  try {
    read_header(file, header);
  } catch (const Error& error) {
    header.error = error.what();
  }
  std::string bytes;
  nlohmann::json::to_cbor(header, bytes);
  return bytes;
}

}  // namespace

std::vector<Header> read_headers(const std::vector<fs::path>& files) {
  if (files.empty()) return {};
  const std::lock_guard lock(parsing_mutex(files.front()));
  std::vector<Header> headers(files.size());
  std::vector<std::pair<std::size_t, FileVersion>> unknown;
  for (std::size_t i = 0; i < files.size(); ++i) {
    const FileVersion version = version_of(files[i]);
    if (!recall_header(version, headers[i])) unknown.emplace_back(i, version);
  }
  Subprocesses children(
      unknown.size(), [&](std::size_t task) { return encoded_header(files[unknown[task].first]); });
  std::string bytes;
  for (const auto& [i, version] : unknown) {
    try {
      children.next(bytes);
      nlohmann::json::from_cbor(bytes).get_to(headers[i]);
      if (headers[i].error.empty()) remember_header(version, headers[i]);
    } catch (const Error& error) {
      headers[i].error = error.what();
    }
  }
  for (std::size_t i = 0; i < files.size(); ++i) {
    for (Frame& frame : headers[i].frames) frame.file = i;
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

std::string name_of(std::size_t file, const Files& files) {
  const fs::path& path = files[file];
  const bool is_spread = files.front().parent_path() != files.back().parent_path();
  return is_spread ? path.parent_path().filename() / path.filename() : path.filename();
}

std::string name_of(const Frame& frame, const Files& files) {
  return name_of(frame.file, files) +
         (frame.index > 0 ? fmt::format(" (frame {})", frame.index + 1) : "");
}

}  // namespace headrace::dicom
