// Parses the facts about a stack that ImageJ and OME keep in a TIFF file's ImageDescription tag.
#pragma once

#include <cmath>
#include <cstdlib>
#include <headrace/error.hpp>
#include <headrace/table.hpp>
#include <string>
#include <utility>

namespace headrace::volume {

class TiffDescription {
 public:
  /// `x_resolution` and `y_resolution` are the TIFF tags of those names, in which ImageJ stores the
  /// number of pixels per unit of length.
  TiffDescription(std::string description, double x_resolution, double y_resolution)
      : text_(std::move(description)) {
    if (text_.starts_with("ImageJ=")) {
      channels = number("\nchannels=", 1);
      images = number("\nimages=", 0);
      slices = number("\nslices=", 1);
      unit = value_after("\nunit=");
      if (unit.empty() || unit.starts_with("pixel")) return;
      spacing = {1 / x_resolution, 1 / y_resolution, std::abs(number("\nspacing=", 1))};
    } else if (text_.find("<OME") != std::string::npos) {
      channels = number(" SizeC=\"", 1);
      slices = number(" SizeZ=\"", 1);
      images = slices * number(" SizeT=\"", 1);
      const std::string order = value_after(" DimensionOrder=\"");
      if (slices > 1 && slices < images && order.find('T') < order.find('Z')) {
        throw Error("its pages run through time before depth, which is not supported");
      }
      unit = value_after(" PhysicalSizeXUnit=\"", "um");
      spacing = {number(" PhysicalSizeX=\"", 0), number(" PhysicalSizeY=\"", 0),
                 number(" PhysicalSizeZ=\"", 1)};
    } else if (text_.find("\"truncated\": true") != std::string::npos) {
      throw Error("only its first slice has a page; save it without tifffile's truncate");
    }
  }

  double channels = 1;
  double images = 0;  ///< The number of pages, or 0 if the description does not give it.
  double slices = 1;  ///< The number of slices in one volume.
  Vector spacing{};   ///< It is 0 if the description does not give it.
  std::string unit;

 private:
  std::string value_after(const std::string& key, const char* fallback = "") const {
    const std::size_t at = text_.find(key);
    if (at == std::string::npos) return fallback;
    const std::size_t first = at + key.size();
    return text_.substr(first, text_.find_first_of("\n\"", first) - first);
  }
  double number(const std::string& key, double fallback) const {
    return value_after(key).empty() ? fallback : std::strtod(value_after(key).c_str(), nullptr);
  }

  std::string text_;
};

}  // namespace headrace::volume
