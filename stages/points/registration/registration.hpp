// Defines the result of registering a scan.
#pragma once

#include <headrace/batch.hpp>
#include <headrace/table.hpp>
#include <string>

namespace headrace::points::registration {

/// Says how well two scans fit in a pose. Lengths are in the units of the reference's x and y.
struct Residuals {
  /// These are of the distances between the scan's points and the reference's surfaces.
  double rms = 0;
  double median = 0;
  double percentile_95 = 0;
  std::size_t count = 0;
  /// These are the shares of each scan's surface that the other has too.
  double overlap = 0;
  double reference_overlap = 0;
  /// These are the pose's standard errors in the middle of the overlap, along and about x, y and z.
  Vector shift_error{};
  Vector rotation_error{};  ///< This is in degrees.
  int free_directions = 6;  ///< The shared surfaces leave this many of the six unknowns open.
  /// In the worst direction, this share of the faces that both scans have is out of place.
  double displaced_share = 0;
};

/// Has one row, which is the matrix from the scan's coordinates to the reference's, or else none.
struct Registration : Batch {
  static constexpr DataType type{"registration",
                                 "The transform that aligns a scan, and how well it fits",
                                 Weight::light, &Batch::type};

  auto matrix() { return view<double>(0); }
  auto matrix() const { return view<double>(0); }
  std::vector<RowArray> row_arrays() const override {
    return {{"matrix", Scalar::float64, {4, 4}}};
  }

  Vector rotation{};  ///< This is yaw, pitch and roll in degrees.
  Residuals residuals;
  double conflict = 0;
  std::string units;
  std::string doubt;  ///< This says why the pose cannot be trusted, or is empty.
};

}  // namespace headrace::points::registration
