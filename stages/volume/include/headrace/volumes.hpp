// This header includes every type that the ports of the volume stages carry.
#pragma once

#include <headrace/volume/conversion.hpp>
#include <headrace/volume/slab.hpp>
#include <headrace/volume/summaries.hpp>
