// Reads NRRD, with attached data or a separate data file.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <headrace/random_file.hpp>
#include <iomanip>
#include <limits>
#include <set>
#include <sstream>

#include "volume/formats/data_file.hpp"
#include "volume/formats/header_fields.hpp"
#include "volume/formats/header_names.hpp"
#include "volume/formats/length_units.hpp"
#include "volume/formats/meaning_fields.hpp"
#include "volume/formats/nrrd_space.hpp"
#include "volume/formats/streamed_reader.hpp"
#include "volume/formats/text_header.hpp"

namespace headrace::volume {
namespace {

namespace fs = std::filesystem;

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

/// A misspelt or repeated field would otherwise lose the spacing or the origin in silence.
void require_known_fields(const TextHeader& header) {
  std::set<std::string_view> seen;
  for (const auto& [line, key] : header.fields) {
    if (!key.empty() && !seen.insert(key).second) {
      throw Error(fmt::format("line {} of the header gives a field for the second time", line));
    }
    if (line > 1 && nrrd_fields.find(" " + key + " ") == std::string_view::npos) {
      throw Error(fmt::format(
          "line {} of the header is none of NRRD's fields, which have the form \"name: value\"",
          line));
    }
  }
}

/// Returns the key:=value lines. In a value, \n stands for a line break and \\ for a backslash.
TextFields unescaped_pairs(const TextHeader& header) {
  TextFields fields;
  for (const auto& [key, escaped] : header.pairs) {
    std::string& value = fields.emplace_back(key, "").second;
    for (std::size_t i = 0; i < escaped.size(); ++i) {
      const bool is_escape =
          escaped[i] == '\\' && (escaped[i + 1] == 'n' || escaped[i + 1] == '\\');
      value += is_escape && escaped[++i] == 'n' ? '\n' : escaped[i];
    }
  }
  return fields;
}

std::vector<std::string> words_in(const std::string& text) {
  std::vector<std::string> all;
  std::istringstream words(text);
  for (std::string word; words >> std::quoted(word);) all.push_back(word);
  return all;
}

/// Describes the axis that is not in space. If there is none, its index is the number of axes.
struct OtherAxis {
  OtherAxis(const TextHeader& header, std::size_t axes) : index(axes) {
    const std::string directions = header.word({"space directions"});
    const std::size_t none = directions.find("none");
    if (none != std::string::npos) {
      index = min<std::size_t>(axes, std::ranges::count(directions.substr(0, none), '('));
    }
    const std::vector<std::string> kinds = words_in(header.text({"kinds"}));
    for (std::size_t axis = 0; axis < min(axes, kinds.size()) && axis <= index; ++axis) {
      const std::string name = normalised(kinds[axis]);
      if (name == "domain" || name == "space" || name == "???" || name == "none") continue;
      index = axis;
      kind = name;
    }
  }

  /// Moves this axis's entry of a list that has one for each axis to the fourth place. An image
  /// with only two axes in space gets `filler` for z.
  template <class T>
  std::vector<T> placed_fourth(std::vector<T> entries, const T& filler) const {
    if (index >= min<std::size_t>(entries.size(), 3)) return entries;
    const T own = entries[index];
    entries.erase(entries.begin() + index);
    entries.resize(max<std::size_t>(entries.size(), 3), filler);
    entries.insert(entries.begin() + 3, own);
    return entries;
  }

  std::size_t index;
  std::string kind;
};

class NrrdReader final : public StreamedReader {
 public:
  explicit NrrdReader(const fs::path& file) {
    const TextHeader header(file, ":");
    if (!starts_with(file, "NRRD") && !starts_with(file, "\xef\xbb\xbfNRRD")) {
      throw Error("not a NRRD file");
    }
    require_known_fields(header);
    const std::size_t axes = header.integers("dimension", 1)[0];
    const std::vector<std::int64_t> sizes = header.integers("sizes", axes);
    layout.meaning = meaning_in(unescaped_pairs(header));
    const OtherAxis other = read_shape(OtherAxis(header, axes), sizes);
    read_geometry(header, axes, other);

    const fs::path detached = nrrd_data_file(header, file);
    layout.format = detached.empty() ? "nrrd" : "nhdr";
    VoxelData data{detached.empty() ? file : detached, detached.empty() ? header.end : 0,
                   nrrd_encoding(header.word({"encoding"})),
                   header.integers("byte skip", 1, {0})[0], header.word({"endian"}) == "big"};
    if (other.index < min<std::size_t>(axes, 3)) {
      std::ranges::copy(other.placed_fourth<std::size_t>({0, 1, 2, 3}, 0),
                        data.order.stored.begin());
    }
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
  /// Returns the axis that has become the fourth.
  OtherAxis read_shape(OtherAxis other, const std::vector<std::int64_t>& sizes) {
    const auto* kind = std::ranges::find(nrrd_component_kinds, other.kind, normalised);
    const bool has_components = kind != nrrd_component_kinds.end();
    const bool is_last = other.index + 1 == sizes.size();
    const bool is_known = has_components || other.kind.empty() || other.kind == "list" ||
                          other.kind == "time" || sizes[other.index] == 1;
    if (!is_known && !is_last) {
      throw Error(fmt::format("the header's kind of axis \"{:.40}\" is unknown", other.kind));
    }
    // Pictures that follow one another in a list or in time are slices.
    if (is_last && !has_components) other.index = sizes.size();
    settle_shape(other.placed_fourth<std::int64_t>(sizes, 1));
    if (!layout.has_fourth_axis) return other;
    if (has_components) {
      layout.fourth_axis = FourthAxis::components;
      layout.nrrd_kind = *kind;
    } else if (other.kind == "list") {
      // Diffusion images and 3D Slicer's sequences are lists of whole volumes.
      if (!is_last || !layout.meaning.segments.empty()) layout.fourth_axis = FourthAxis::layers;
      layout.nrrd_kind = other.kind;
    }
    layout.has_lps_vectors = true;
    return other;
  }

  void read_geometry(const TextHeader& header, std::size_t axes, const OtherAxis& other) {
    std::vector<std::string> units = words_in(header.text({"space units", "units"}));
    if (header.text({"space units"}).empty() && !units.empty()) {
      units = other.placed_fourth(units, units[other.index == 0 ? units.size() - 1 : 0]);
    }
    units.resize(min<std::size_t>(units.size(), 3));
    for (const std::string& unit : units) {
      layout.unit_in_mm = length_in_mm(units[0]).value_or(1);
      if (length_in_mm(unit).value_or(1) != layout.unit_in_mm) {
        throw Error("its axes have different units");
      }
    }
    if (!units.empty() && !units[0].empty() && !length_in_mm(units[0])) {
      warnings.push_back(
          {"spacing_assumed", "the header's unit is no known length, so mm was assumed"});
    }
    if (!header.word({"space directions"}).empty()) return read_directions(header, axes, other);
    if (!header.word({"space origin"}).empty()) {
      throw Error(
          "the header has a space origin, and so must give its spacing as space directions");
    }
    read_spacings(header, axes, other);
  }

  /// Reads the geometry from "spacings" and "axis mins". An axis's minimum is the edge of its first
  /// voxel, or that voxel's centre if the header says that the samples are nodes.
  void read_spacings(const TextHeader& header, std::size_t axes, const OtherAxis& other) {
    const auto spacings = other.placed_fourth<double>(header.numbers({"spacings"}, axes), NAN);
    const auto mins = other.placed_fourth<double>(header.numbers({"axis mins"}, axes), NAN);
    if (spacings.empty()) return;
    const bool has_nodes = header.word({"centerings", "centers"}).find("node") != std::string::npos;
    const double inset = has_nodes ? 0 : 0.5;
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
    if (spacings.size() > 3 && spacings[3] > 0) layout.spacing[3] = spacings[3];
  }

  /// Reads the geometry from "space directions".
  void read_directions(const TextHeader& header, std::size_t axes, const OtherAxis& other) {
    const std::string directions = header.word({"space directions"});
    const std::size_t vectors = std::ranges::count(directions, '(');
    if (vectors < min<std::size_t>(axes, 3) && directions.find("none") == std::string::npos) {
      throw Error("the header's space directions must give (x,y,z) or none for each axis");
    }
    const NrrdSpace space(header.word({"space"}));
    const std::size_t size = header.integers("space dimension", 1, {space.has_time ? 4 : 3})[0];
    if (size < 1 || size > 4) throw Error("the header's space dimension must be from 1 to 4");
    const std::vector<double> numbers = header.numbers({"space directions"}, vectors * size);
    std::array<Vector, 3> steps = layout.axes;
    for (std::size_t axis = 0; axis < min<std::size_t>(vectors, 3); ++axis) {
      const std::size_t stored = axis + (vectors == axes && axis >= other.index ? 1 : 0);
      if (stored < vectors) steps[axis] = space.in_ras(vector_at(numbers, stored * size, size));
    }
    if (vectors == 2) steps[2] = normal_of(steps[0], steps[1]);
    settle_place(space.in_ras(vector_at(header.numbers({"space origin"}, size), 0, size)), steps);
    const double interval =
        numbers.size() == 16 ? numbers[min<std::size_t>(other.index, 3) * 4 + 3] : 0;
    if (interval > 0) layout.spacing[3] = interval;
    const std::vector<double> frame = header.numbers({"measurement frame"}, size * size);
    if (frame.size() != 9 || !layout.has_fourth_axis) return;
    layout.measurement_frame = {space.in_ras(vector_at(frame, 0, 3)),
                                space.in_ras(vector_at(frame, 3, 3)),
                                space.in_ras(vector_at(frame, 6, 3))};
  }
};

}  // namespace

HEADRACE_PLUGIN(volume, registry) {
  Format format = volume_format<NrrdReader>("nrrd", {".nhdr", ".nrrd"});
  format.data_file = [](const fs::path& file) {
    return nrrd_data_file(TextHeader(file, ":"), file);
  };
  registry.add(format);
}

}  // namespace headrace::volume
