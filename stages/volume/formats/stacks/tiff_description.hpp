// Parses the facts about a stack that a TIFF page keeps in its description and resolution tags.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <headrace/error.hpp>
#include <headrace/table.hpp>
#include <string>

#include "volume/formats/length_units.hpp"
#include "volume/formats/stacks/imagej_calibration.hpp"
#include "volume/formats/stacks/tiff_file.hpp"

namespace headrace::volume {

class TiffDescription {
 public:
  explicit TiffDescription(const TiffFile& tiff)
      : text_(tiff.field<const char*>(TIFFTAG_IMAGEDESCRIPTION, "")) {
    if (text_.starts_with("ImageJ=")) {
      parse_imagej(tiff);
    } else if (text_.find("<OME") != std::string::npos) {
      parse_ome(tiff);
    } else if (text_.find("\"truncated\": true") != std::string::npos) {
      throw Error("only its first slice has a page; save it without tifffile's truncate");
    } else {
      parse_resolution(tiff);
    }
  }

  bool is_imagej = false;
  double channels = 1;
  double images = 0;  ///< The number of pages, or 0 if the description does not give it.
  double slices = 1;  ///< The number of slices in one volume.
  Vector spacing{};   ///< Each component is 0 if the file does not give it.
  double unit_in_mm = 1;
  std::string unknown_unit;  ///< If it is set, the spacing was dropped because of this unit.
  ImageJCalibration calibration;

 private:
  void parse_imagej(const TiffFile& tiff) {
    is_imagej = true;
    channels = number("\nchannels=", 1);
    images = number("\nimages=", 0);
    slices = number("\nslices=", 1);
    parse_calibration(tiff);
    const std::string unit = value_after("\nunit=");
    if (unit.empty()) {
      parse_resolution(tiff);
      return;
    }
    // The tags count pixels per `unit`. ImageJ's one exception is centimetres beside "um".
    const double scale =
        unit == "um" && tiff.field<std::uint16_t>(TIFFTAG_RESOLUTIONUNIT) == RESUNIT_CENTIMETER
            ? 1e4
            : 1;
    // ImageJ leaves out a stack's spacing if it is 1, but never gives it for a single slice.
    const double z_step = std::abs(number("\nspacing=", images > 1 ? 1 : 0));
    set_spacing({scale / tiff.field<float>(TIFFTAG_XRESOLUTION, 1),
                 scale / tiff.field<float>(TIFFTAG_YRESOLUTION, 1), z_step},
                {unit, value_after("\nyunit=", unit), value_after("\nzunit=", unit)});
  }

  void parse_calibration(const TiffFile& tiff) {
    using Function = ImageJCalibration::Function;
    const double code = number("\ncf=", static_cast<int>(Function::none));
    if (!(code >= 0 && code <= UINT8_MAX)) throw Error("its ImageJ calibration is broken");
    const auto function = static_cast<Function>(static_cast<int>(code));
    // ImageJ too ignores a function that lacks its coefficients.
    if (function != Function::optical_density && value_after("\nc1=").empty()) return;
    calibration.function = function;
    for (std::size_t i = 0; i < calibration.coefficients.size(); ++i) {
      calibration.coefficients[i] = number(fmt::format("\nc{}=", i), 0);
    }
    calibration.clips_at_zero = value_after("\nzeroclip=") == "true";
    calibration.is_inverted =
        tiff.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK) ==
        PHOTOMETRIC_MINISWHITE;
  }

  void parse_ome(const TiffFile& tiff) {
    // Only the first image's attributes count, since another image may have other units.
    if (const std::size_t at = text_.find(" SizeX=\""); at != std::string::npos) {
      text_.resize(min(text_.find('>', at), text_.size()));
    }
    channels = number(" SizeC=\"", 1);
    slices = number(" SizeZ=\"", 1);
    images = slices * number(" SizeT=\"", 1);
    const std::string order = value_after(" DimensionOrder=\"");
    if (slices > 1 && slices < images && order.find('T') < order.find('Z')) {
      throw Error("its pages run through time before depth, which is not supported");
    }
    if (value_after(" PhysicalSizeX=\"").empty()) {
      parse_resolution(tiff);
      return;
    }
    set_spacing(
        {number(" PhysicalSizeX=\"", 0), number(" PhysicalSizeY=\"", 0),
         number(" PhysicalSizeZ=\"", 0)},
        {value_after(" PhysicalSizeXUnit=\"", "um"), value_after(" PhysicalSizeYUnit=\"", "um"),
         value_after(" PhysicalSizeZUnit=\"", "um")});
  }

  void parse_resolution(const TiffFile& tiff) {
    const auto unit = tiff.field<std::uint16_t>(TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
    const double x = tiff.field<float>(TIFFTAG_XRESOLUTION);
    const double y = tiff.field<float>(TIFFTAG_YRESOLUTION);
    if (!(x > 0 && y > 0) || (unit != RESUNIT_INCH && unit != RESUNIT_CENTIMETER)) return;
    // Programs write these numbers of dots per inch when they know no size.
    if (unit == RESUNIT_INCH && x == y && (x == 1 || x == 72 || x == 96)) return;
    const double length = unit == RESUNIT_INCH ? 25.4 : 10;
    spacing = {length / x, length / y, 0};
  }

  /// Converts each axis's step to the unit of x. Sets no spacing if a unit is not a length.
  void set_spacing(Vector steps, const std::array<std::string, 3>& units) {
    const double x_unit = length_in_mm(units[0]).value_or(1);
    for (int axis = 0; axis < 3; ++axis) {
      const std::optional<double> length = length_in_mm(units[axis]);
      if (!length) {
        if (!units[axis].starts_with("pixel")) unknown_unit = units[axis];
        // The name goes into a message, and its encoding is unknown.
        std::ranges::replace_if(
            unknown_unit, [](char c) { return c < ' ' || c > '~'; }, '?');
        return;
      }
      steps[axis] *= *length / x_unit;
    }
    spacing = steps;
    unit_in_mm = x_unit;
  }

  std::string value_after(const std::string& key, const std::string& fallback = "") const {
    const std::size_t at = text_.find(key);
    if (at == std::string::npos) return fallback;
    const std::size_t first = at + key.size();
    return text_.substr(first, text_.find_first_of("\r\n\"", first) - first);
  }
  double number(const std::string& key, double fallback) const {
    return value_after(key).empty() ? fallback : std::strtod(value_after(key).c_str(), nullptr);
  }

  std::string text_;
};

}  // namespace headrace::volume
