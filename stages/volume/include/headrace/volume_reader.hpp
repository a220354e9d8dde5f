// What a plugin implements to add a volume format.
#pragma once

#include <headrace/error.hpp>
#include <headrace/plugin.hpp>
#include <headrace/volume/slab.hpp>

namespace headrace {

/// A slice's packed rows, in this machine's byte order. A value is stored * slope + intercept.
struct StoredSlice {
  const std::byte* bytes = nullptr;
  Scalar scalar = Scalar::float32;
  double slope = 1;
  double intercept = 0;
};

/// The constructor sets `layout`, and checks the header against the file's size.
struct HEADRACE_API VolumeReader : Reader {
  /// Each slice in turn, valid until the next call.
  virtual StoredSlice next() = 0;

  /// Sets the shape from one to four sides, x first, if they are within the limits.
  void settle_shape(std::span<const std::int64_t> sides);
  /// Sets the spacing and the axes from the steps between neighbouring voxels.
  void settle_place(const Vector& origin, const std::array<Vector, 3>& steps);

  VolumeLayout layout;
  std::size_t scouts_left_out = 0;
};

/// Reads every voxel.
HEADRACE_API Facts describe_volume(VolumeReader& reader);

/// A format that is read by `R(file)`.
template <class R>
Format volume_format(std::string name, std::vector<std::string> extensions) {
  const auto describe = [](const std::filesystem::path& file) {
    R reader(file);
    return describe_volume(reader);
  };
  const auto open = [](const std::filesystem::path& file, bool) -> std::unique_ptr<Reader> {
    return std::make_unique<R>(file);
  };
  return {std::move(name), "volume", std::move(extensions), nullptr, describe, open};
}

}  // namespace headrace
