#include <headrace/parallel.hpp>
#include <headrace/volume/conversion.hpp>

#include "volume/types/convert_number.hpp"

namespace headrace::volume {
inline namespace HEADRACE_PASS {
namespace {

/// The functions below add the number of changed voxels to `lost`, which is on the stage's device.
#if HEADRACE_ON_CUDA

template <class From, class To>
void convert_numbers(Context& context, const Slab& slab, Slab& result, std::uint64_t* lost) {
  const From* from = slab.numbers<From>().data();
  To* to = result.numbers<To>().data();
  const VoxelType type = slab.voxel_type;
  const std::size_t pitch = slab.pitch;
  const std::size_t width = slab.layout->width();
  for_each(context, slab.count * slab.slice_size(), [=] HEADRACE_ANYWHERE(std::size_t i) {
    std::uint32_t changed = 0;
    to[i] = type.is_scaled() ? convert_scaled<To>(from[i], type, changed)
                             : convert_number<To>(from[i], changed);
    if (changed > 0 && i % pitch < width) atomic_add(*lost, 1);
  });
}

void convert_rows(Context& context, const Slab& slab, Slab& result, std::uint64_t* lost) {
  visit(slab.voxel_type.scalar, [&](auto from) {
    visit(result.voxel_type.scalar, [&](auto to) {
      convert_numbers<decltype(from), decltype(to)>(context, slab, result, lost);
    });
  });
}

#else

void convert_rows(Context& context, const Slab& slab, Slab& result, std::uint64_t* lost) {
  const Scalar scalar = result.voxel_type.scalar;
  const std::size_t width = slab.layout->width();
  const std::size_t from_step = slab.pitch * size_of(slab.voxel_type.scalar);
  const std::size_t to_step = slab.pitch * size_of(scalar);
  const auto convert_range = [&](std::size_t first, std::size_t end) {
    ConversionLosses losses;
    for (std::size_t row = first; row < end; ++row) {
      std::byte* to = &result.numbers<std::byte>()[row * to_step];
      losses += convert_voxels(&slab.numbers<std::byte>()[row * from_step], slab.voxel_type, width,
                               to, scalar);
      std::fill(to + width * size_of(scalar), to + to_step, std::byte());
    }
    atomic_add(*lost, losses.rounded + losses.clipped);
  };
  context.split(slab.count * slab.layout->height(), 1 + 65'536 / width, convert_range);
}

#endif

}  // namespace

Slab converted(Context& context, const Slab& slab, Scalar scalar, Losses losses) {
  if (slab.count == 0 || slab.voxel_type == VoxelType{scalar}) return slab;
  Slab result = slab;
  result.voxel_type = {scalar};
  result = context.allocate_like(result);
  std::uint64_t* lost = filled<std::uint64_t>(context, 1, 0).data();
  convert_rows(context, slab, result, lost);
  // Reading the count waits for the GPU, which a conversion that loses nothing need not do.
  const ValueRange range = range_of(slab.voxel_type);
  if (losses != Losses::ignore && !(range.is_whole && holds(scalar, range))) {
    const std::uint64_t count = context.read(lost);
    if (count > 0 && losses == Losses::refuse) {
      throw Error("a voxel does not fit in " + name_of(scalar) +
                  "; put volume.cast with type: float64 before this stage");
    }
    (scalar < Scalar::float32 ? ConversionLosses{0, count} : ConversionLosses{count, 0})
        .warn(context, scalar);
  }
  return result;
}

}  // namespace HEADRACE_PASS
}  // namespace headrace::volume
