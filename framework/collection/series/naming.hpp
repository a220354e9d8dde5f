// A series' name depends on what else its folder holds. This file keeps each series with its own
// result when that changes.
#pragma once

#include "collection/results.hpp"

namespace headrace {

/// Renames each series that has a stored result under another name, and each whose name is that of
/// another series' result. Runs that do this at different times agree on the names.
void name_series_after_results(FoundInputs& found, const ResultSettings& settings);

}  // namespace headrace
