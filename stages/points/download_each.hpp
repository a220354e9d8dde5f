// Computes values on the stage's device and returns them on the host.
#pragma once

#include <headrace/parallel.hpp>
#include <vector>

namespace headrace::points {
inline namespace HEADRACE_PASS {

/// Returns `value_at(i)`, which is a `T`, for every i below `count`. Only these values are copied
/// to the host, not the arrays that they come from.
template <class T, class ValueAt>
std::vector<T> download_each(Context& context, std::size_t count, ValueAt value_at) {
  Buffer buffer = context.buffer<T>(count);
  const auto values = buffer.as<T>();
  for_each(context, count, [=] HEADRACE_ANYWHERE(std::size_t i) { values[i] = value_at(i); });
  return context.download(values);
}

}  // namespace HEADRACE_PASS
}  // namespace headrace::points
