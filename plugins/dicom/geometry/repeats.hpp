// Sorts out frames that lie at one position, which are either copies or phases.
#pragma once

#include <cstddef>
#include <vector>

#include "../dicom_file.hpp"

namespace headrace::dicom {

constexpr const char* salvage_hint = "; --set salvage=true interpolates what is missing";

/// Holds the frames at one position.
using Pile = std::vector<Frame>;

/// Removes the frames of each file that repeats an earlier one. A copy has the same instance UID,
/// geometry and decoded pixels. The UID alone is not enough, since anonymisers may reuse it.
void drop_copies(std::vector<Frame>& frames, const std::vector<Header>& headers,
                 const Files& files);

/// Returns the frames' piles in their order along `normal`.
std::vector<Pile> piles_of(std::vector<Frame> frames, const Vector& normal);

/// A phase has one entry for each pile, which points to its frame there, or is null.
using Phase = std::vector<const Frame*>;

/// Returns the phases in order. Throws unless each has a frame in every pile. With `salvage`, it
/// may lack some between its first and last.
std::vector<Phase> phases_of(const std::vector<Pile>& piles, bool salvage, const Files& files);

}  // namespace headrace::dicom
