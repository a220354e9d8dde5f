// This file gives each stage's options their values, from the file, its params and `--set`.
#pragma once

#include "pipeline/declaration.hpp"
#include "pipeline/plan.hpp"

namespace headrace {

/// `plan.stages` must be in the order of `declared.stages`. An unknown stage has no `info`.
void resolve_options(Plan& plan, const Declaration& declared,
                     const std::vector<std::string>& settings, Problems& problems);

}  // namespace headrace
