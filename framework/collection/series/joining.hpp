// This file makes one input of a series that the search has found in several folders.
#pragma once

#include <any>
#include <headrace/series_finder.hpp>
#include <vector>

#include "collection/inputs.hpp"

namespace headrace {

/// Describes an input that may be only a part of its series.
struct SeriesPart {
  std::size_t input = 0;  ///< This is its index among the inputs.
  const SeriesFinder* finder = nullptr;
  SeriesOrigin origin;
  std::filesystem::path below;  ///< This is its folder's path below the one that was searched.
  std::any outline;
};

/// Replaces the parts of each series with one input. It is named after the folder that holds them
/// all if that has no other input, and otherwise keeps the name of its first part.
void join_series(FoundInputs& found, const std::vector<SeriesPart>& parts);

}  // namespace headrace
