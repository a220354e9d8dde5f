// Compares the settings in a run record with those of a plan.
#pragma once

#include "collection/run_record.hpp"

namespace headrace {

/// Lists the stored settings that are not the plan's, as in "size=512, leaf unset". It names params
/// if any differ, since they are what users set, and else the stages' options.
std::string settings_unlike(const RunRecord& record, const Plan& plan);

/// Whether the plan is the stored one with more stages, all of which installed pipelines have
/// gained.
bool has_only_gained_stages(const RunRecord& record, const Plan& plan);

}  // namespace headrace
