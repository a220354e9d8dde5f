// This file flattens pipelines that use other pipelines as stages.
#pragma once

#include "pipeline/catalog.hpp"
#include "pipeline/declaration.hpp"

namespace headrace {

/// Replaces each stage that uses another pipeline, called the parent stage, by that pipeline's
/// stages and params. Their names become PARENT.NAME.
Declaration flatten(Declaration outer, const std::filesystem::path& file, const Catalog& catalog,
                    Problems& problems);

}  // namespace headrace
