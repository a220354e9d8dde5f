#pragma once

#include <headrace/point_writer.hpp>

#include "points/io/las/las.hpp"

namespace headrace::points::las {

/// Takes records in the envelope's own layout, and puts its counts and bounds right.
std::unique_ptr<PointWriter> write_in(std::ostream& out, Envelope envelope, bool compress);

/// Takes records of any layout, and fits them into LAS 1.4.
std::unique_ptr<PointWriter> write_fitted(const PointOutput& output, const Survey& survey,
                                          bool compress);

}  // namespace headrace::points::las
