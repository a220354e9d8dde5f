// Pipelines inside pipelines.
#pragma once

#include "pipeline/catalog.hpp"
#include "pipeline/declaration.hpp"

namespace headrace {

/// Parses a pipeline, and replaces each stage that uses another pipeline by that one's stages and
/// params, named `stage.inner`.
Declaration parse_nested(const std::string& text, const std::filesystem::path& file,
                         const Catalog& catalog, Problems& problems);

}  // namespace headrace
