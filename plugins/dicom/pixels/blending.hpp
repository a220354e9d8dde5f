// Interpolates a slice between two others.
#pragma once

#include <cmath>
#include <headrace/volume/conversion.hpp>
#include <headrace/volume_reader.hpp>
#include <vector>

namespace headrace::dicom {

/// Holds the memory of the latest interpolated slice.
class SliceBlender {
 public:
  /// Returns the slice of `count` voxels that lies `weight` of the way from the `nearer` slice to
  /// the `farther` one. Its numbers have the nearer one's scale, and are rounded to its type if
  /// both have the same. Where either is padding, the nearer one's voxel is taken as it is.
  StoredSlice blend(const StoredSlice& nearer, const StoredSlice& farther, double weight,
                    std::size_t count) {
    load(nearer, count, blended_);
    load(farther, count, farther_);
    const double slope = farther.slope / nearer.slope;
    const double intercept = (farther.intercept - nearer.intercept) / nearer.slope;
    const bool are_alike = nearer.scalar == farther.scalar && slope == 1 && intercept == 0;
    for (std::size_t i = 0; i < count; ++i) {
      if (is_padding(blended_[i], nearer) || is_padding(farther_[i], farther)) continue;
      const double exact = blended_[i] + weight * (farther_[i] * slope + intercept - blended_[i]);
      const double number = are_alike ? std::round(exact) : exact;
      if (!is_padding(number, nearer)) blended_[i] = number;
    }
    StoredSlice slice = nearer;
    slice.scalar = are_alike ? nearer.scalar : Scalar::float64;
    bytes_.resize(count * size_of(slice.scalar));
    volume::convert_voxels(reinterpret_cast<const std::byte*>(blended_.data()), {Scalar::float64},
                           count, bytes_.data(), slice.scalar);
    slice.bytes = bytes_.data();
    return slice;
  }

 private:
  static bool is_padding(double number, const StoredSlice& slice) {
    return number >= slice.padding[0] && number <= slice.padding[1];
  }

  static void load(const StoredSlice& slice, std::size_t count, std::vector<double>& numbers) {
    numbers.resize(count);
    volume::convert_voxels(slice.bytes, {slice.scalar}, count,
                           reinterpret_cast<std::byte*>(numbers.data()), Scalar::float64);
  }

  std::vector<double> blended_;
  std::vector<double> farther_;
  std::vector<std::byte> bytes_;
};

}  // namespace headrace::dicom
