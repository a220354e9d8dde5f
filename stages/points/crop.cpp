// Keeps the points inside a box whose attribute lies in a range. All limits count as inside.
//   ground: {use: points.crop, from: cloud, with: {attribute: classification, least: 2, most: 2}}
#include <headrace/headrace.hpp>

#include "points/box.hpp"
#include "points/editing.hpp"

using namespace headrace;
using namespace headrace::points;

namespace {

constexpr double largest = std::numeric_limits<double>::max();

struct IsInside {
  HEADRACE_ANYWHERE bool operator()(std::size_t row) const {
    const double value = slot.read(records + row * stride);
    bool inside = value >= range.low && value <= range.high;
    for (int axis = 0; axis < 3; ++axis) {
      inside = inside && points[row][axis] >= box.low[axis] && points[row][axis] <= box.high[axis];
    }
    return inside;
  }

  const Vector* points;
  Box box;
  const std::byte* records;
  std::size_t stride;
  Slot slot;
  Range range;
};

struct Crop : Stage {
  Input<PointCloud> in{this, "cloud"};
  Output<PointCloud> out{this, "cloud"};
  Triple low{this, "low", "The box's least corner"};
  Triple high{this, "high", "The box's greatest corner"};
  Option<std::string> attribute{this, "attribute", "z", "What least and most apply to"};
  Option<double> least{this, "least", -largest, "The attribute's least value"};
  Option<double> most{this, "most", largest, "The attribute's greatest value"};

  Box box() const {
    return {(*low).value_or(Vector{-largest, -largest, -largest}),
            (*high).value_or(Vector{largest, largest, largest})};
  }

  void start(Context& /*context*/) const override {
    if (*least > *most) throw Error("least is above most");
    for (int axis = 0; axis < 3; ++axis) {
      if (box().low[axis] > box().high[axis]) {
        throw Error(std::string("low is above high in ") + "xyz"[axis]);
      }
    }
  }

  void process(Context& context) const override {
    const PointCloud& cloud = context.get(in);
    if (cloud.count == 0) return context.put(out, cloud);
    context.put(out, subset(context, cloud,
                            IsInside{cloud.positions().data(),
                                     box(),
                                     cloud.records().data(),
                                     cloud.layout->stride,
                                     slot_of(*cloud.layout, attribute),
                                     {least, most}}));
  }
};

}  // namespace

HEADRACE_PLUGIN(points, registry) {
  registry.add<Crop>("crop", "Keep the points in a box and a range of an attribute");
}
