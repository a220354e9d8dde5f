// What a TIFF file's description says of its stack, in the words of ImageJ or of OME.
#pragma once

#include <cmath>
#include <headrace/error.hpp>
#include <headrace/table.hpp>

namespace headrace::volume {

class StackNotes {
 public:
  /// ImageJ keeps the pixels in a unit of length in the tags for resolution.
  StackNotes(std::string description, double pixels_across, double pixels_down)
      : text_(std::move(description)) {
    if (text_.starts_with("ImageJ=")) {
      channels = number("\nchannels=", 1);
      images = number("\nimages=", 0);
      slices = number("\nslices=", 1);
      unit = word("\nunit=");
      if (unit.empty() || unit.starts_with("pixel")) return;
      spacing = {1 / pixels_across, 1 / pixels_down, std::abs(number("\nspacing=", 1))};
    } else if (text_.find("<OME") != std::string::npos) {
      channels = number(" SizeC=\"", 1);
      slices = number(" SizeZ=\"", 1);
      images = slices * number(" SizeT=\"", 1);
      const std::string order = word(" DimensionOrder=\"");
      if (slices > 1 && slices < images && order.find('T') < order.find('Z')) {
        throw Error("its pages run through time before depth, which is not supported");
      }
      unit = word(" PhysicalSizeXUnit=\"", "um");
      spacing = {number(" PhysicalSizeX=\"", 0), number(" PhysicalSizeY=\"", 0),
                 number(" PhysicalSizeZ=\"", 1)};
    } else if (text_.find("\"truncated\": true") != std::string::npos) {
      throw Error("only its first slice has a page; save it without tifffile's truncate");
    }
  }

  double channels = 1;
  double images = 0;  ///< 0 if it does not say.
  double slices = 1;  ///< In one volume.
  Vector spacing{};   ///< 0 if it does not say.
  std::string unit;

 private:
  std::string word(const std::string& key, const char* fallback = "") const {
    const std::size_t at = text_.find(key);
    if (at == std::string::npos) return fallback;
    const std::size_t first = at + key.size();
    return text_.substr(first, text_.find_first_of("\n\"", first) - first);
  }
  double number(const std::string& key, double fallback) const {
    return word(key).empty() ? fallback : std::strtod(word(key).c_str(), nullptr);
  }

  std::string text_;
};

}  // namespace headrace::volume
