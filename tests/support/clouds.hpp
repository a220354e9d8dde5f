// Makes point records for tests.
#pragma once

#include <algorithm>

#include "support/stages.hpp"

namespace headrace::test {

/// Returns records of doubles: x, y, z and then the named attributes.
inline PointRecords records_of(const std::vector<double>& values,
                               const std::vector<std::string>& attributes = {}) {
  const auto layout = std::make_shared<PointLayout>();
  for (const char* axis : {"x", "y", "z"}) layout->add(axis, Scalar::float64);
  for (const std::string& name : attributes) layout->add(name, Scalar::float64);
  layout->most_points = values.size() / layout->fields.size();
  auto records = make_batch<PointRecords>(layout->most_points, layout);
  std::ranges::copy(std::as_bytes(std::span(values)), records.records().begin());
  return records;
}

}  // namespace headrace::test
