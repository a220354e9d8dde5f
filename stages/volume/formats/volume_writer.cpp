#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <headrace/volume_writer.hpp>
#include <limits>

#include "volume/scalar_names.hpp"

namespace headrace::volume {
namespace {

/// Converts one slice to `T`, and returns how many voxels that type cannot hold.
template <class T>
std::size_t pack(const Slab& slab, std::size_t slice, std::string& bytes) {
  const std::size_t width = slab.layout->width();
  bytes.resize(width * slab.layout->height() * sizeof(T));
  std::size_t clipped = 0;
  for (std::size_t y = 0; y < slab.layout->height(); ++y) {
    const float* from = &slab.voxels()[slice * slab.slice_size() + y * slab.pitch];
    char* to = &bytes[y * width * sizeof(T)];
    for (std::size_t x = 0; x < width; ++x) {
      T value{};
      if constexpr (std::is_integral_v<T>) {
        using Range = std::numeric_limits<T>;
        const double whole = std::rint(from[x]);
        const bool fits = whole >= Range::min() && whole < static_cast<double>(Range::max()) + 1;
        value = fits ? static_cast<T>(whole)
                     : (whole > 0 ? Range::max() : (whole < 0 ? Range::min() : 0));
        clipped += fits ? 0 : 1;
      } else {
        value = from[x];
      }
      std::memcpy(to + x * sizeof(T), &value, sizeof(T));
    }
  }
  return clipped;
}

}  // namespace

std::string packed_slice(Context& context, const Slab& slab, std::size_t slice, Scalar scalar) {
  std::string bytes;
  const std::size_t clipped =
      visit(scalar, [&](auto zero) { return pack<decltype(zero)>(slab, slice, bytes); });
  if (clipped > 0) {
    context.warn("clipped",
                 fmt::format("voxels that {} cannot hold were set to its ends, and NaN to 0",
                             scalar_names().at(static_cast<std::size_t>(scalar))),
                 clipped);
  }
  return bytes;
}

}  // namespace headrace::volume
