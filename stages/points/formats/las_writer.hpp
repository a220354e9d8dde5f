#pragma once

#include "points/formats/las.hpp"
#include "points/formats/writers.hpp"

namespace headrace::points::las {

/// Takes records in the envelope's own layout, and puts its counts and bounds right.
Writer write_in(std::ostream& out, Envelope envelope, bool compress);

}  // namespace headrace::points::las
