// Wiring links outputs to inputs, and checks that the graph can run in bounded memory.
#pragma once

#include "pipeline/declaration.hpp"
#include "pipeline/plan.hpp"

namespace headrace {

/// `plan.stages` must be in the order of `declared.stages`, and an unknown stage has no `info`. If
/// there are no problems, the stages end up in running order.
void wire_stages(Plan& plan, const Declaration& declared, Problems& problems);

}  // namespace headrace
