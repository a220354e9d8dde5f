// Reduces a cloud of any size to a bounded number of surface elements, on the stage's device.
#pragma once

#include <headrace/context.hpp>
#include <headrace/points/cloud.hpp>
#include <headrace/points/search.hpp>

#include "points/registration/patch.hpp"

namespace headrace::points::registration {

/// Registration works about each cloud's middle, with the same unit of length on all axes.
struct WorkingFrame {
  HEADRACE_ANYWHERE Vector from_file(const Vector& point) const {
    const Vector offset = offset_between(origin, point);
    return {offset[0] * units[0], offset[1] * units[1], offset[2] * units[2]};
  }

  Vector origin;  ///< This is in the file's coordinates.
  Vector units;   ///< One unit along each of the file's axes is this long.
};

/// Describes the points in one voxel, and the surface around them.
struct Surfel {
  Patch patch;            ///< Its position is the mean of the voxel's points.
  Vector point;           ///< This is one of those points, as it was measured.
  double roughness;       ///< This is the RMS distance of the neighbours from the fitted surface.
  double reach;           ///< This is the distance to the furthest neighbour.
  double density;         ///< This is proportional to the cloud's points per unit area.
  bool is_planar;         ///< The normal can be trusted.
  bool is_chord = false;  ///< The neighbours are too sparse to show whether the surface is curved.
};

/// Holds surfels on the stage's device.
struct Surface {
  std::span<const Surfel> surfels() const { return surfel_buffer.as<Surfel>(); }
  /// Returns the surfels' positions, for a search.
  PointSet positions() const { return {position_buffer.as<double>(), 3}; }

  Buffer surfel_buffer;
  Buffer position_buffer;
  double voxel = 0;
};

/// Returns about a million of the usable points, drawn evenly from the rows, as a buffer of
/// `Vector`.
Buffer sample_points(Context& context, const PointCloud& cloud, const WorkingFrame& frame);

/// Returns at most `most` of some points on the device, drawn in the same way.
std::vector<Vector> download_some(Context& context, std::span<const Vector> points,
                                  std::size_t most);

/// There must be points. `extent` is a guess at the root of their surface's area.
Surface surface_of(Context& context, std::span<const Vector> points, double extent);

/// Turns the normals towards the scanner.
void orient_normals(Context& context, Surface& surface, Vector eye);

}  // namespace headrace::points::registration
