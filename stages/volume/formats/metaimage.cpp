// Reads MetaImage, as one .mha file or as an .mhd header with a data file. Its coordinates are
// LPS.
#include "volume/formats/data_file.hpp"
#include "volume/formats/header_fields.hpp"
#include "volume/formats/header_names.hpp"
#include "volume/formats/meaning_fields.hpp"
#include "volume/formats/streamed_reader.hpp"
#include "volume/formats/text_header.hpp"

namespace headrace::volume {
namespace {

namespace fs = std::filesystem;

TextHeader read_metaimage_header(const fs::path& file) { return {file, "=:", "elementdatafile"}; }

fs::path metaimage_data_file(const TextHeader& header, const fs::path& file) {
  const std::string name = header.text({"ElementDataFile"});
  if (name.empty()) throw Error("the header has no ElementDataFile");
  return normalised(name) == "local" ? fs::path() : data_file_beside(file, name);
}

class MetaImageReader final : public StreamedReader {
 public:
  explicit MetaImageReader(const fs::path& file) {
    const TextHeader header = read_metaimage_header(file);
    const std::size_t axes = header.integers("NDims", 1)[0];
    std::vector<std::int64_t> sides = header.integers("DimSize", axes);
    layout.meaning = meaning_in(header.pairs);
    const std::int64_t channels = header.integers("ElementNumberOfChannels", 1, {1})[0];
    if (channels != 1) {
      while (sides.size() > 3 && sides.back() == 1) sides.pop_back();
      sides.resize(max<std::size_t>(sides.size(), 3), 1);
      sides.push_back(channels);
      layout.fourth_axis =
          layout.meaning.segments.empty() ? FourthAxis::components : FourthAxis::layers;
      layout.has_lps_vectors = true;
    }
    settle_shape(sides);
    read_geometry(header, axes);
    const auto is_set = [&](TextHeader::Keys keys) {
      return header.word(keys).starts_with('t') || header.word(keys) == "1";
    };
    const fs::path detached = metaimage_data_file(header, file);
    warn_of_unread_lines(header, file, !detached.empty());
    layout.format = detached.empty() ? "mha" : "mhd";
    VoxelData data{detached.empty() ? file : detached, detached.empty() ? header.end : 0};
    if (is_set({"CompressedData"})) data.encoding = Encoding::deflate;
    if (header.word({"BinaryData"}).starts_with('f')) data.encoding = Encoding::text;
    const std::int64_t header_size = header.integers("HeaderSize", 1, {0})[0];
    if (header_size > 0) data.offset = header_size;
    data.skip = min<std::int64_t>(header_size, 0);
    data.is_big_endian = is_set({"BinaryDataByteOrderMSB", "ElementByteOrderMSB"});
    std::string type = header.word({"ElementType"});
    if (type == "met_long" || type == "met_ulong") type.replace(type.size() - 4, 4, "int");
    data.stored.scalar =
        scalar_in(metaimage_types, [&](std::string_view name) { return normalised(name) == type; });
    if (channels != 1) data.order.stored = {1, 2, 3, 0};
    open_data(data);
  }

 private:
  /// These lines are no errors, since ITK writes line breaks in a value as they are, and since it
  /// stops at ElementDataFile too.
  void warn_of_unread_lines(const TextHeader& header, const fs::path& file, bool is_detached) {
    const auto stray =
        std::ranges::find_if(header.fields, [](const auto& field) { return field.second.empty(); });
    if (stray != header.fields.end()) {
      warnings.push_back(
          {"unread_lines",
           fmt::format(
               "line {} of the header was ignored, since it lacks the form \"Name = value\"",
               stray->first)});
    } else if (is_detached && RandomFile(file).opening(header.end + 4096).find('=', header.end) !=
                                  std::string::npos) {
      warnings.push_back(
          {"unread_lines",
           "the fields after ElementDataFile were ignored, since it must come last"});
    }
  }

  void read_geometry(const TextHeader& header, std::size_t axes) {
    const auto spacing = header.numbers({"ElementSpacing", "ElementSize"}, axes);
    const auto matrix = header.numbers({"TransformMatrix", "Rotation", "Orientation"}, axes * axes);
    std::array<Vector, 3> steps = layout.axes;
    for (std::size_t axis = 0; axis < min<std::size_t>(axes, 3); ++axis) {
      if (!matrix.empty()) {
        steps[axis] = VolumeLayout::flipped(vector_at(matrix, axis * axes, axes));
      }
      for (double& part : steps[axis]) part *= spacing.empty() ? 1 : spacing[axis];
    }
    const auto origin = header.numbers({"Offset", "Position", "Origin"}, axes);
    if (spacing.empty() && matrix.empty() && origin.empty()) return;
    settle_place(VolumeLayout::flipped(vector_at(origin, 0, axes)), steps);
    if (spacing.size() > 3 && spacing[3] > 0) layout.spacing[3] = spacing[3];
  }
};

}  // namespace

HEADRACE_PLUGIN(volume, registry) {
  Format format = volume_format<MetaImageReader>("metaimage", {".mha", ".mhd"});
  format.data_file = [](const fs::path& file) {
    return metaimage_data_file(read_metaimage_header(file), file);
  };
  registry.add(format);
}

}  // namespace headrace::volume
