#include <headrace/parallel.hpp>
#include <headrace/points/bounds.hpp>

namespace headrace::points {
inline namespace HEADRACE_PASS {
namespace {

/// Reduces `box_of(i)` to `parts` boxes. Neighbouring GPU threads take neighbouring elements, and a
/// CPU thread takes a contiguous range.
template <class Element>
std::span<BoundingBox> fold(Context& context, std::size_t count, std::size_t parts,
                            Element box_of) {
  const auto boxes = context.scratch<BoundingBox>(parts);
  const std::size_t each = divide_up(count, parts);
  const auto fold_part = [=] HEADRACE_ANYWHERE(std::size_t part) {
    BoundingBox box;
    for (std::size_t k = 0; k < each; ++k) {
      const std::size_t i = HEADRACE_ON_CUDA != 0 ? k * parts + part : part * each + k;
      if (i < count) box.grow(box_of(i));
    }
    boxes[part] = box;
  };
  for_each(context, parts, fold_part, 1 + 65536 / (each + 1));
  return boxes;
}

struct PointWithin {
  HEADRACE_ANYWHERE BoundingBox operator()(std::size_t i) const {
    const Vector point = points[i];
    for (int axis = 0; axis < 3; ++axis) {
      if (!(fabs(point[axis] - middle[axis]) <= max_offset)) return {};
    }
    return {point, point};
  }
  std::span<const Vector> points;
  Vector middle;
  double max_offset;
};

struct BoxAt {
  HEADRACE_ANYWHERE BoundingBox operator()(std::size_t i) const { return boxes[i]; }
  std::span<const BoundingBox> boxes;
};

}  // namespace

BoundingBox bounding_box(Context& context, const PointCloud& cloud, double max_offset) {
  std::span<BoundingBox> boxes =
      fold(context, cloud.count, HEADRACE_ON_CUDA != 0 ? 1U << 18U : 256,
           PointWithin{cloud.positions(), cloud.summary.middle, max_offset});
  while (boxes.size() > 1) {
    boxes = fold(context, boxes.size(), divide_up<std::size_t>(boxes.size(), 64), BoxAt{boxes});
  }
  return context.read(boxes.data());
}

}  // namespace HEADRACE_PASS
}  // namespace headrace::points
