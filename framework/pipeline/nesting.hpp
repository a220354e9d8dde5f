// Pipelines inside pipelines.
#pragma once

#include "pipeline/catalog.hpp"
#include "pipeline/declaration.hpp"

namespace headrace {

/// Replaces each stage that uses another pipeline by that one's stages and
/// params, named `stage.inner`.
Declaration flatten(Declaration outer, const std::filesystem::path& file, const Catalog& catalog,
                    Problems& problems);

}  // namespace headrace
