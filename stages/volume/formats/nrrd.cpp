// Reads NRRD, with attached data or a separate data file, and makes its headers.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <headrace/random_file.hpp>
#include <iomanip>
#include <limits>
#include <sstream>

#include "volume/formats/header_fields.hpp"
#include "volume/formats/length_units.hpp"
#include "volume/formats/output_headers.hpp"
#include "volume/formats/streamed_reader.hpp"
#include "volume/formats/text_header.hpp"

namespace headrace::volume {
namespace {

namespace fs = std::filesystem;

/// Each `Scalar` has the name that Headrace writes, and a list of aliases with their spaces
/// removed.
constexpr std::array<std::pair<std::string_view, std::string_view>, 10> nrrd_types = {
    {{"uint8", " uchar unsignedchar uint8_t "},
     {"int8", " signedchar int8_t "},
     {"uint16", " ushort unsignedshort unsignedshortint uint16_t "},
     {"int16", " short shortint signedshort signedshortint int16_t "},
     {"uint32", " uint unsignedint uint32_t "},
     {"int32", " int signedint int32_t "},
     {"uint64", " ulonglong unsignedlonglong unsignedlonglongint uint64_t "},
     {"int64", " longlong longlongint signedlonglong signedlonglongint int64_t "},
     {"float", ""},
     {"double", ""}}};

Encoding nrrd_encoding(const std::string& encoding) {
  if (encoding == "raw") return Encoding::raw;
  if (encoding == "gzip" || encoding == "gz") return Encoding::deflate;
  if (encoding == "bzip2" || encoding == "bz2") return Encoding::bzip2;
  if (encoding == "ascii" || encoding == "text" || encoding == "txt") return Encoding::text;
  throw Error("the header's encoding must be raw, gzip, bzip2 or ascii");
}

fs::path nrrd_data_file(const TextHeader& header, const fs::path& file) {
  const std::string name = header.text({"data file"});
  return name.empty() ? fs::path() : data_file_beside(file, name);
}

class NrrdReader final : public StreamedReader {
 public:
  explicit NrrdReader(const fs::path& file) {
    const TextHeader header(file, ':');
    if (!starts_with(file, "NRRD") && !starts_with(file, "\xef\xbb\xbfNRRD")) {
      throw Error("not a NRRD file");
    }
    const std::size_t axes = header.integers("dimension", 1)[0];
    settle_shape(header.integers("sizes", axes));
    read_geometry(header, axes);

    const fs::path detached = nrrd_data_file(header, file);
    layout.format = detached.empty() ? "nrrd" : "nhdr";
    VoxelData data{detached.empty() ? file : detached, detached.empty() ? header.end : 0,
                   nrrd_encoding(header.word({"encoding"})),
                   header.integers("byte skip", 1, {0})[0], header.word({"endian"}) == "big"};
    const std::string type = header.word({"type"});
    data.stored.scalar = scalar_in(nrrd_types, [&](const auto& names) {
      return names.first == type ||
             names.second.find(fmt::format(" {} ", type)) != std::string::npos;
    });
    if (size_of(data.stored.scalar) > 1 && data.encoding != Encoding::text && !data.is_big_endian &&
        header.word({"endian"}) != "little") {
      throw Error("the header must say endian: little, or big");
    }
    std::ifstream lines(data.file);
    lines.seekg(static_cast<std::streamoff>(data.offset));
    for (std::int64_t left = header.integers("line skip", 1, {0})[0]; left > 0 && lines; --left) {
      data.offset += lines.ignore(std::numeric_limits<std::streamsize>::max(), '\n').gcount();
    }
    open_data(data);
  }

 private:
  void read_geometry(const TextHeader& header, std::size_t axes) {
    const std::string directions = header.word({"space directions"});
    const std::string kinds = header.word({"kinds"});
    const bool starts_in_space = kinds.empty() || kinds.starts_with("domain") ||
                                 kinds.starts_with("space") || kinds.starts_with("???") ||
                                 kinds.starts_with("none");
    if (directions.find("none(") != std::string::npos || !starts_in_space) {
      throw Error("an axis that is not in space comes before one that is; it must be the last");
    }
    std::vector<std::string> units;
    std::istringstream words(header.text({"space units", "units"}));
    for (std::string unit; units.size() < 3 && words >> std::quoted(unit);) units.push_back(unit);
    for (const std::string& unit : units) {
      layout.unit_in_mm = length_in_mm(units[0]).value_or(1);
      if (length_in_mm(unit).value_or(1) != layout.unit_in_mm) {
        throw Error("its axes have different units");
      }
    }
    if (directions.empty()) return read_spacings(header, axes);
    read_directions(header, std::ranges::count(directions, '('));
  }

  /// Reads the geometry from "spacings" and "axis mins". An axis's minimum is the edge of its first
  /// voxel, or that voxel's centre if the header says that the samples are nodes.
  void read_spacings(const TextHeader& header, std::size_t axes) {
    const std::vector<double> spacings = header.numbers({"spacings"}, axes);
    const std::vector<double> mins = header.numbers({"axis mins"}, axes);
    if (spacings.empty()) return;
    const double inset = header.word({"centerings", "centers"}).starts_with("node") ? 0 : 0.5;
    std::array<Vector, 3> steps = layout.axes;
    Vector origin{};
    for (std::size_t axis = 0; axis < min<std::size_t>(axes, 3); ++axis) {
      if (!std::isnormal(spacings[axis])) continue;
      steps[axis][axis] *= spacings[axis];
      if (!mins.empty() && std::isfinite(mins[axis])) {
        origin[axis] = mins[axis] + inset * spacings[axis];
      }
    }
    settle_place(VolumeLayout::flipped(origin), steps);
    if (axes > 3 && spacings[3] > 0) layout.spacing[3] = spacings[3];
  }

  /// Reads the geometry from "space directions". Like ITK, it takes a space that is unnamed or not
  /// anatomical as LPS.
  void read_directions(const TextHeader& header, std::size_t vectors) {
    const std::string space = header.word({"space"});
    const bool has_time = space.ends_with("time") || (space.size() == 4 && space.ends_with('t'));
    const std::size_t size = header.integers("space dimension", 1, {has_time ? 4 : 3})[0];
    if (size < 1 || size > 4) throw Error("the header's space dimension must be from 1 to 4");
    const bool x_is_right = space.starts_with("right-") || space.starts_with("ras");
    const bool y_is_front =
        x_is_right || space.starts_with("left-anterior") || space.starts_with("las");
    const auto in_ras = [&](const Vector& v) {
      return Vector{x_is_right ? v[0] : 0 - v[0], y_is_front ? v[1] : 0 - v[1], v[2]};
    };
    const std::vector<double> numbers = header.numbers({"space directions"}, vectors * size);
    std::array<Vector, 3> steps = layout.axes;
    for (std::size_t axis = 0; axis < min<std::size_t>(vectors, 3); ++axis) {
      steps[axis] = in_ras(vector_at(numbers, axis * size, size));
    }
    settle_place(in_ras(vector_at(header.numbers({"space origin"}, size), 0, size)), steps);
    if (numbers.size() == 16 && numbers.back() > 0) layout.spacing[3] = numbers.back();
  }
};

std::string geometry_lines(const VolumeLayout& layout) {
  const std::size_t axes = sides_of(layout).size();
  const auto in_lps = [&](const Vector& vector, double factor) {
    return fmt::format(
        "({})",
        fmt::join(scaled(VolumeLayout::flipped(vector), factor * layout.unit_in_mm, axes), ","));
  };
  // ITK reads a fourth axis as an axis only if the space has four dimensions too.
  std::string lines = axes == 3 ? "space: left-posterior-superior\n" : "space dimension: 4\n";
  lines += "space directions:";
  for (int axis = 0; axis < 3; ++axis) {
    lines += fmt::format(" {}", in_lps(layout.axes[axis], layout.spacing[axis]));
  }
  if (axes == 4) lines += fmt::format(" (0,0,0,{})", spacing_in_mm(layout)[3]);
  return fmt::format("{}\nspace origin: {}\n", lines, in_lps(layout.origin, 1));
}

}  // namespace

std::string nrrd_header(const VolumeLayout& layout, Scalar scalar, const std::string& data_file) {
  const auto sides = sides_of(layout);
  std::string text = fmt::format("NRRD0004\ntype: {}\ndimension: {}\nsizes: {}\nkinds: {}\n",
                                 nrrd_types.at(static_cast<std::size_t>(scalar)).first,
                                 sides.size(), fmt::join(sides, " "),
                                 fmt::join(std::vector<std::string>(sides.size(), "domain"), " "));
  if (layout.has_spacing) text += geometry_lines(layout);
  text += "endian: little\nencoding: raw\n";
  return text + (data_file.empty() ? "\n" : fmt::format("data file: {}\n", data_file));
}

HEADRACE_PLUGIN(volume, registry) {
  Format format = volume_format<NrrdReader>("nrrd", {".nhdr", ".nrrd"});
  format.data_file = [](const fs::path& file) {
    return nrrd_data_file(TextHeader(file, ':'), file);
  };
  registry.add(format);
}

}  // namespace headrace::volume
