// Point clouds: every type that the stages' ports carry, editing, the octree and neighbour search.
#pragma once

#include <headrace/points/bounds.hpp>
#include <headrace/points/cloud.hpp>
#include <headrace/points/crs.hpp>
#include <headrace/points/editing.hpp>
#include <headrace/points/octree.hpp>
#include <headrace/points/pair_counts.hpp>
#include <headrace/points/search.hpp>
#include <headrace/points/views.hpp>
