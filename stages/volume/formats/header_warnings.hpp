// Lets a reader of this plugin report doubts about a header that it can still read.
#pragma once

#include <string>
#include <vector>

namespace headrace::volume {

/// A `VolumeReader` may also derive from this class. `volume.read` then records its warnings.
struct HeaderWarnings {
  /// This says which spacing the file lacks. It is empty if the reader assumed nothing.
  std::string assumed_spacing;
  /// Each entry says how the header disagrees with itself, and which part was believed.
  std::vector<std::string> conflicts;
};

}  // namespace headrace::volume
