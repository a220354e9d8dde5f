#include <headrace/volume/conversion.hpp>
#include <headrace/volume_writer.hpp>

namespace headrace::volume {

std::string packed_slice(Context& context, const Slab& slab, std::size_t slice, Scalar scalar) {
  const std::size_t width = slab.layout->width();
  const std::size_t height = slab.layout->height();
  const std::size_t from_step = slab.pitch * size_of(slab.voxel_type.scalar);
  const std::size_t to_step = width * size_of(scalar);
  std::string bytes(height * to_step, '\0');
  ConversionLosses losses;
  for (std::size_t y = 0; y < height; ++y) {
    losses += convert_voxels(&slab.numbers<std::byte>()[(slice * height + y) * from_step],
                             slab.voxel_type, width,
                             reinterpret_cast<std::byte*>(&bytes[y * to_step]), scalar);
  }
  losses.warn(context, scalar);
  return bytes;
}

}  // namespace headrace::volume
