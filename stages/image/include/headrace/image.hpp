// Pictures of any origin, and the files that they are written to.
#pragma once

#include <headrace/image/frames.hpp>
#include <headrace/image/png.hpp>
