// These sources send the arrays that a Python program pushes into a pipeline.
#pragma once

#include <headrace/embedding.hpp>
#include <headrace/points/cloud.hpp>
#include <headrace/volume/slab.hpp>

#include "stages/foreign_array.hpp"

namespace headrace::python {

/// Returns the next batch's arrays, or nothing at the end of the stream.
using Supply = std::function<std::optional<ForeignRows>()>;

struct InletRequest {
  std::string name;
  std::string kind;  ///< This is "tensor", "table", "coordinates" or "volume".
  Supply supply;
  VolumeLayout geometry{};  ///< A volume's shape comes from its array, and the rest from here.
};

/// Throws an `Error` unless the array has the shape (points, 2 to 8).
HEADRACE_API Coordinates coordinates_of(ArrayImporter& importer, const ForeignArray& array);

/// Throws a `UsageError` if there is no such kind.
HEADRACE_API void add_inlet(Pipeline& pipeline, Device device, const InletRequest& request);

}  // namespace headrace::python
