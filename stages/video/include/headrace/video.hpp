// Every type that the ports of the video stages carry.
#pragma once

#include <headrace/video/frame_tables.hpp>
#include <headrace/video/samples.hpp>
#include <headrace/video/shots.hpp>
#include <headrace/video/sketches.hpp>
#include <headrace/video/stamps.hpp>
