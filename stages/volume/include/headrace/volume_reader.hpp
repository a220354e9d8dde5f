// This header declares what a plugin implements to read volumes in a format of its own.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <headrace/environment.hpp>
#include <headrace/error.hpp>
#include <headrace/option.hpp>
#include <headrace/plugin.hpp>
#include <headrace/volume/slab.hpp>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace headrace {

/// One slice's voxels, as the file stores them. The rows have no gaps between them, and the numbers
/// are in this machine's byte order. A voxel's value is its stored number * `slope` + `intercept`.
struct StoredSlice {
  const std::byte* bytes = nullptr;
  Scalar scalar = Scalar::float32;
  double slope = 1;
  double intercept = 0;
  /// Stored numbers from the first of these to the second are padding, which is no measurement.
  std::array<double, 2> padding{1, 0};
};

/// A warning about a volume that can still be read. `volume.read` records it in run.json.
struct VolumeWarning {
  std::string code;
  std::string message;
  std::uint64_t count = 1;
  bool is_damage = false;  ///< If this is set, the result is marked as damaged.
};

/// Reads one volume, slice by slice. A derived class's constructor must set `layout`, and must
/// throw an `Error` if the header promises more voxels than the file can hold.
struct HEADRACE_API VolumeReader : Reader {
  /// Returns the next slice, whose bytes must stay valid until the next call. Headrace calls it at
  /// most `layout.slices()` times. It throws an `Error` if the file is damaged.
  virtual StoredSlice next() = 0;

  /// Sets the layout's shape from the sizes of one to four axes, x first. Further axes are ignored
  /// if their size is 1. Throws an `Error` if there are other axes, a size is below 1, a slice has
  /// more than 2^28 voxels, or there are more than 2^28 slices.
  void settle_shape(std::span<const std::int64_t> sides);
  /// Sets the layout's origin, spacing and axes. `steps[i]` leads from a voxel to its neighbour
  /// along axis i. All vectors are in RAS coordinates. Throws an `Error` if one is not finite, or
  /// if a step has no length.
  void settle_place(const Vector& origin, const std::array<Vector, 3>& steps);

  VolumeLayout layout;
  /// The constructor names a type here that holds every slice's values, so that they are kept
  /// exactly. A slice of another type or scale is converted to it.
  VoxelType voxel_type;
  /// The constructor adds any warnings here.
  std::vector<VolumeWarning> warnings;
  /// The number of files or frames that the reader skipped because they are not slices, such as
  /// DICOM scout images. `volume.read` warns of them.
  std::size_t scouts_left_out = 0;
};

/// Opens the volume that an option names, which may be a file or the folder of one series or stack.
/// Throws an `Error` if no format reads it. `salvage` is passed to `Format::open`, which runs in a
/// oneTBB arena of `environment.threads()`, so that a reader can find how many cores it may use.
HEADRACE_API std::unique_ptr<VolumeReader> open_volume(const Environment& environment,
                                                       const InputFile& option, bool salvage);

/// Reads every voxel, and returns what `headrace info` prints: the geometry, and the range and sum
/// of the finite values. The reader must still be at its first slice.
HEADRACE_API Facts describe_volume(VolumeReader& reader);

/// Returns a `Format` for the `VolumeReader` class `R`, whose constructor takes the file's path.
/// The extensions are in lower case and include the dot:
///   registry.add(volume_format<MyReader>("mine", {".vox"}));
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
