// Makes NRRD headers.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "volume/formats/header_fields.hpp"
#include "volume/formats/header_names.hpp"
#include "volume/formats/meaning_fields.hpp"
#include "volume/formats/writing/output_headers.hpp"

namespace headrace::volume {
namespace {

std::string_view fourth_kind(const VolumeLayout& layout) {
  if (layout.fourth_axis == FourthAxis::components) {
    const auto* known = std::ranges::find(nrrd_component_kinds, layout.nrrd_kind);
    return known == nrrd_component_kinds.end() ? "vector" : *known;
  }
  return layout.fourth_axis == FourthAxis::layers || layout.nrrd_kind == "list" ? "list" : "domain";
}

/// Returns the entries of the axes in space, with that of a fourth axis before or after them.
std::string per_axis(const VolumeLayout& layout, const std::string& in_space,
                     std::string_view fourth) {
  if (!layout.has_fourth_axis) return in_space;
  return has_channels(layout) ? fmt::format("{} {}", fourth, in_space)
                              : fmt::format("{} {}", in_space, fourth);
}

std::string geometry_lines(const VolumeLayout& layout) {
  // ITK reads a fourth axis as an axis only if the space has four dimensions too.
  const std::size_t size = layout.has_fourth_axis && fourth_kind(layout) == "domain" ? 4 : 3;
  const auto in_lps = [&](const Vector& vector, double factor) {
    return fmt::format("({})", fmt::join(scaled(VolumeLayout::flipped(vector), factor, size), ","));
  };
  const auto step = [&](int axis) {
    return in_lps(layout.axes[axis], layout.spacing[axis] * layout.unit_in_mm);
  };
  const std::string fourth =
      size == 4 ? fmt::format("(0,0,0,{})", spacing_in_mm(layout)[3]) : "none";
  std::string lines =
      fmt::format("{}\nspace directions: {}\nspace origin: {}\n",
                  size == 3 ? "space: left-posterior-superior" : "space dimension: 4",
                  per_axis(layout, fmt::format("{} {} {}", step(0), step(1), step(2)), fourth),
                  in_lps(layout.origin, layout.unit_in_mm));
  if (const auto& frame = layout.measurement_frame; frame && size == 3) {
    lines += fmt::format("measurement frame: {} {} {}\n", in_lps((*frame)[0], 1),
                         in_lps((*frame)[1], 1), in_lps((*frame)[2], 1));
  }
  return lines;
}

/// NRRD can escape a line break, but no other control character, and some of those end a line.
std::string nrrd_escaped(const std::string& value) {
  std::string text;
  for (const char letter : value) {
    if (letter == '\\' || letter == '\n') text += '\\';
    text += letter == '\n' ? 'n' : (is_control(letter) ? ' ' : letter);
  }
  return text;
}

}  // namespace

OutputHeader nrrd_header(const VolumeOutput& output, const OutputData& data) {
  const VolumeLayout& layout = *output.layout;
  const auto [x, y, z, fourth] = layout.shape;
  std::string text = fmt::format(
      "NRRD000{}\ntype: {}\ndimension: {}\nsizes: {}\nkinds: {}\n",
      layout.measurement_frame ? 5 : 4,
      nrrd_types.at(static_cast<std::size_t>(output.scalar)).first, sides_of(layout).size(),
      per_axis(layout, fmt::format("{} {} {}", x, y, z), std::to_string(fourth)),
      per_axis(layout, "domain domain domain", fourth_kind(layout)));
  if (layout.has_spacing) text += geometry_lines(layout);
  text += fmt::format("endian: little\nencoding: {}\n", data.is_compressed ? "gzip" : "raw");
  for (const auto& [key, value] : fields_of(layout.meaning)) {
    text += fmt::format("{}:={}\n", key, nrrd_escaped(value));
  }
  text += data.file.empty() ? "\n" : fmt::format("data file: {}\n", data.file);
  return {text, {}, has_channels(layout)};
}

}  // namespace headrace::volume
