// Finds the odds of a transition at every frame of a film.
#pragma once

#include <headrace/context.hpp>
#include <vector>

#include "video/shots/detector/features.hpp"
#include "video/shots/detector/network.hpp"

namespace headrace::video {

/// Runs the network on pieces of the film in parallel. The pieces overlap by the network's reach,
/// so the odds are those of one run over the whole film.
std::vector<Odds> odds_of(Context& context, const Features& features, const Network& network);

}  // namespace headrace::video
