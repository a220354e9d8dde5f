// Derives an example pipeline for a stage from the declarations of the installed stages.
#pragma once

#include <string>

#include "pipeline/catalog.hpp"

namespace headrace {

/// Returns the YAML of a whole pipeline, in which the fewest stages lead from the input file to
/// `stage`. If no installed stage gives a type that it needs, its `from` has the placeholder STAGE.
std::string example_pipeline(const StageInfo& stage, const Catalog& catalog);

}  // namespace headrace
