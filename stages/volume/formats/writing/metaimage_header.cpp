// Makes MetaImage headers.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "volume/formats/header_fields.hpp"
#include "volume/formats/header_names.hpp"
#include "volume/formats/meaning_fields.hpp"
#include "volume/formats/writing/output_headers.hpp"

namespace headrace::volume {
namespace {

std::string metaimage_geometry(const VolumeLayout& layout, std::size_t axes) {
  std::string matrix;
  for (const Vector& axis : layout.axes) {
    matrix += fmt::format(" {}", fmt::join(scaled(VolumeLayout::flipped(axis), 1, axes), " "));
  }
  if (axes == 4) matrix += " 0 0 0 1";
  std::vector<double> spacing = spacing_in_mm(layout);
  spacing.resize(axes);
  return fmt::format(
      "TransformMatrix ={}\nOffset = {}\nElementSpacing = {}\n", matrix,
      fmt::join(scaled(VolumeLayout::flipped(layout.origin), layout.unit_in_mm, axes), " "),
      fmt::join(spacing, " "));
}

/// MetaImage has no escapes. ITK skips spaces, = and : before a value, even into the next line, and
/// fails on a value of 32 KiB.
bool fits_metaimage(const std::string& value) {
  return value.find_first_not_of(" =:") == 0 && value.size() <= 32'000 &&
         std::ranges::none_of(value, is_control);
}

}  // namespace

OutputHeader metaimage_header(const VolumeOutput& output, const OutputData& data) {
  const VolumeLayout& layout = *output.layout;
  const auto sides = sides_of(layout).first(has_channels(layout) ? 3 : sides_of(layout).size());
  OutputHeader header{fmt::format("ObjectType = Image\nNDims = {}\nBinaryData = True\n"
                                  "BinaryDataByteOrderMSB = False\nCompressedData = {}\n",
                                  sides.size(), data.is_compressed ? "True" : "False"),
                      {},
                      has_channels(layout)};
  std::string& text = header.bytes;
  if (data.is_compressed) {
    text += fmt::format("CompressedDataSize = {:<20}\n", data.compressed_size);
  }
  if (layout.has_spacing) text += metaimage_geometry(layout, sides.size());
  for (const auto& [key, value] : fields_of(layout.meaning)) {
    if (fits_metaimage(value)) {
      text += fmt::format("{} = {}\n", key, value);
    } else if (!value.empty()) {
      header.not_kept.push_back("the field " + key);
    }
  }
  text += fmt::format("DimSize = {}\n", fmt::join(sides, " "));
  if (has_channels(layout)) text += fmt::format("ElementNumberOfChannels = {}\n", layout.shape[3]);
  text += fmt::format("ElementType = {}\nElementDataFile = {}\n",
                      metaimage_types.at(static_cast<std::size_t>(output.scalar)),
                      data.file.empty() ? "LOCAL" : data.file);
  return header;
}

}  // namespace headrace::volume
