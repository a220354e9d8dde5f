// Joins outputs to inputs, and checks that the graph can run in bounded memory.
#pragma once

#include "pipeline/declaration.hpp"
#include "pipeline/plan.hpp"

namespace headrace {

/// `plan.stages` come in the order of `declared.stages`, where an unknown one has no `info`.
/// If nothing is wrong they leave in running order.
void wire_stages(Plan& plan, const Declaration& declared, Problems& problems);

}  // namespace headrace
