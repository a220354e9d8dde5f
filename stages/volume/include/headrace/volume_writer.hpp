// What a plugin implements to write volumes in a format of its own.
#pragma once

#include <headrace/context.hpp>
#include <headrace/output_format.hpp>
#include <headrace/plugin.hpp>
#include <headrace/volume/slab.hpp>
#include <ostream>

namespace headrace::volume {

class HEADRACE_API VolumeWriter {
 public:
  virtual ~VolumeWriter() = default;
  /// Takes the next slices, which are on the host.
  virtual void write(Context& context, const Slab& slab) = 0;
  /// Runs once, after the last slice.
  virtual void finish(Context& /*context*/) {}
};

/// The file to be written. Open it with `context.result_file(file.name())`.
struct VolumeOutput {
  OutputFile file;
  std::shared_ptr<const VolumeLayout> layout;
  Scalar scalar = Scalar::float32;  ///< The type that the voxels are to be stored in.
  bool nifti2 = false;              ///< Whether the user asked for NIfTI's second version.
};

/// Makes the writers of one format. Register it under the format's extension, without the dot:
///   registry.extend<MyFormat>("mine", {"vox"});
/// `volume.write` then takes `format: vox`.
class HEADRACE_API VolumeOutputFormat {
 public:
  using ExtensionInterface = VolumeOutputFormat;
  static constexpr const char* extension_kind = "volume writer";

  virtual ~VolumeOutputFormat() = default;
  virtual std::unique_ptr<VolumeWriter> open(Context& context,
                                             const VolumeOutput& output) const = 0;
};

/// Returns one slice's voxels as `scalar`, with no gap between rows. Whole numbers are rounded. A
/// voxel that the type cannot hold is set to the type's nearest end, with a warning.
HEADRACE_API std::string packed_slice(Context& context, const Slab& slab, std::size_t slice,
                                      Scalar scalar);

}  // namespace headrace::volume
