// These functions compare the settings in a run record with those of a plan.
#pragma once

#include "collection/run_record.hpp"

namespace headrace {

/// Lists the stored settings that are not the plan's, as in "size=512, leaf unset". It names params
/// if any differ, since they are what users set, and else the stages' options.
std::string differing_settings(const RunRecord& record, const Plan& plan);

/// Returns whether the plan differs from the stored one only by stages that were added to installed
/// pipelines.
bool has_only_gained_stages(const RunRecord& record, const Plan& plan);

}  // namespace headrace
