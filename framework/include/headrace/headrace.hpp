// Everything that a stage needs.
#pragma once

#include <headrace/context.hpp>
#include <headrace/error.hpp>
#include <headrace/frame_tables.hpp>
#include <headrace/frames.hpp>
#include <headrace/option.hpp>
#include <headrace/parallel.hpp>
#include <headrace/plugin.hpp>
#include <headrace/points.hpp>
#include <headrace/shots.hpp>
#include <headrace/sketches.hpp>
#include <headrace/stage.hpp>
#include <headrace/table.hpp>
#include <headrace/team.hpp>
#include <headrace/volumes.hpp>
#include <ostream>
