// Reads MetaImage, as one .mha file or as an .mhd header with a data file, and makes its headers.
// MetaImage's coordinates are LPS.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "volume/formats/header_fields.hpp"
#include "volume/formats/output_headers.hpp"
#include "volume/formats/streamed_reader.hpp"
#include "volume/formats/text_header.hpp"

namespace headrace::volume {
namespace {

namespace fs = std::filesystem;

constexpr std::array<std::string_view, 10> metaimage_types = {
    "MET_UCHAR", "MET_CHAR",       "MET_USHORT",    "MET_SHORT", "MET_UINT",
    "MET_INT",   "MET_ULONG_LONG", "MET_LONG_LONG", "MET_FLOAT", "MET_DOUBLE"};

TextHeader read_metaimage_header(const fs::path& file) { return {file, '=', "elementdatafile"}; }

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
    settle_shape(header.integers("DimSize", axes));
    read_geometry(header, axes);
    if (header.integers("ElementNumberOfChannels", 1, {1})[0] != 1) {
      throw Error("a voxel has several channels; it must be one number");
    }
    const auto is_set = [&](TextHeader::Keys keys) {
      return header.word(keys).starts_with('t') || header.word(keys) == "1";
    };
    const fs::path detached = metaimage_data_file(header, file);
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
    open_data(data);
  }

 private:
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

std::string metaimage_header(const VolumeLayout& layout, Scalar scalar,
                             const std::string& data_file) {
  const auto sides = sides_of(layout);
  std::string matrix;
  for (const Vector& axis : layout.axes) {
    matrix +=
        fmt::format(" {}", fmt::join(scaled(VolumeLayout::flipped(axis), 1, sides.size()), " "));
  }
  if (layout.has_fourth_axis) matrix += " 0 0 0 1";
  const std::string geometry = fmt::format(
      "TransformMatrix ={}\nOffset = {}\nElementSpacing = {}\n", matrix,
      fmt::join(scaled(VolumeLayout::flipped(layout.origin), layout.unit_in_mm, sides.size()), " "),
      fmt::join(spacing_in_mm(layout), " "));
  return fmt::format(
      "ObjectType = Image\nNDims = {}\nBinaryData = True\nBinaryDataByteOrderMSB = False\n"
      "CompressedData = False\n{}DimSize = {}\nElementType = {}\nElementDataFile = {}\n",
      sides.size(), layout.has_spacing ? geometry : "", fmt::join(sides, " "),
      metaimage_types.at(static_cast<std::size_t>(scalar)),
      data_file.empty() ? "LOCAL" : data_file);
}

HEADRACE_PLUGIN(volume, registry) {
  Format format = volume_format<MetaImageReader>("metaimage", {".mha", ".mhd"});
  format.data_file = [](const fs::path& file) {
    return metaimage_data_file(read_metaimage_header(file), file);
  };
  registry.add(format);
}

}  // namespace headrace::volume
