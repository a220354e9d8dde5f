// This header declares what a plugin implements to write volumes in a format of its own.
#pragma once

#include <cstddef>
#include <headrace/context.hpp>
#include <headrace/output_format.hpp>
#include <headrace/plugin.hpp>
#include <headrace/volume/slab.hpp>
#include <memory>
#include <ostream>
#include <string>

namespace headrace::volume {

/// Writes one volume. `volume.write` makes one writer for each input, and calls it from one thread
/// at a time. A writer fails its input by throwing an `Error`.
class HEADRACE_API VolumeWriter {
 public:
  virtual ~VolumeWriter() = default;
  /// Writes the next slices. Slabs arrive in order and in host memory, and none is empty.
  virtual void write(Context& context, const Slab& slab) = 0;
  /// Completes the file. It is called once, after the last slab.
  virtual void finish(Context& /*context*/) {}
};

/// Describes the file that a `VolumeWriter` is to write.
struct VolumeOutput {
  /// Open the file with `context.result_file(file.name())`. Its name can come from the input's, so
  /// it may hold any character, even a line break. Check it before you write it into a header.
  OutputFile file;
  std::shared_ptr<const VolumeLayout> layout;
  Scalar scalar = Scalar::float32;  ///< The voxels are to be stored in this type.
  bool nifti2 = false;              ///< It is true if the user asked for NIfTI-2.
  /// The header must give this scale for the stored numbers. It differs from 1 and 0 only if the
  /// format's `keeps_scale` returns true.
  double slope = 1;
  double intercept = 0;
};

/// Makes the writers of one format. Register it under the format's extension, without the dot:
///   registry.extend<MyFormat>("mine", {"vox"});
/// `volume.write` then takes `format: vox`.
class HEADRACE_API VolumeOutputFormat {
 public:
  using ExtensionInterface = VolumeOutputFormat;
  static constexpr const char* extension_kind = "volume writer";

  virtual ~VolumeOutputFormat() = default;
  /// Returns a writer for one volume, or throws an `Error` if the format cannot hold that volume.
  /// Several inputs may call it at once.
  virtual std::unique_ptr<VolumeWriter> open(Context& context,
                                             const VolumeOutput& output) const = 0;
  /// Returns whether a header of `format`, such as "nii", can hold a slope and an intercept.
  virtual bool keeps_scale(const std::string& /*format*/) const { return false; }
};

/// Returns the voxels of the slab's slice number `slice` as numbers of the type `scalar`, in this
/// machine's byte order and with no gaps between rows. The slab must be in host memory.
///
/// For an integer type, values are rounded. Those outside the type's range become its minimum or
/// maximum and NaN becomes 0, both with the warning `clipped`.
HEADRACE_API std::string packed_slice(Context& context, const Slab& slab, std::size_t slice,
                                      Scalar scalar);

}  // namespace headrace::volume
