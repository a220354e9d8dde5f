// Sorts out frames that lie at one position, which are either copies or phases.
#pragma once

#include <cstddef>
#include <vector>

#include "dicom_file.hpp"

namespace headrace::dicom {

/// Removes the frames of each file that repeats an earlier one. A copy has the same instance UID,
/// geometry and decoded pixels. The UID alone is not enough, since anonymisers may reuse it.
void drop_copies(std::vector<Frame>& frames, const std::vector<Header>& headers,
                 const Files& files);

/// Sorts the frames by phase and then along `normal`, and returns the number of phases. Throws
/// unless every position has one frame of each phase.
std::size_t sort_into_phases(std::vector<Frame>& frames, const Vector& normal, const Files& files);

}  // namespace headrace::dicom
