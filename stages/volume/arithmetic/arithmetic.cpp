// Does arithmetic voxel by voxel, with a second volume or a number. NaN stays NaN, except that
// volume.threshold gives 0 for it.
//   masked: {use: volume.multiply, from: {slices: scan, other: mask}}
//   raised: {use: volume.add, from: scan, with: {value: 1024}}
#include <array>
#include <cmath>
#include <headrace/plugin.hpp>
#include <memory>
#include <optional>

#include "volume/arithmetic/map_voxels.hpp"
#include "volume/derived_layout.hpp"
#include "volume/slab_size.hpp"

namespace headrace::volume {
namespace {

struct Multiply {
  template <class T>
  HEADRACE_ANYWHERE T operator()(T a, T b) const {
    return a * b;
  }
};
struct Add {
  template <class T>
  HEADRACE_ANYWHERE T operator()(T a, T b) const {
    return a + b;
  }
};
struct Subtract {
  template <class T>
  HEADRACE_ANYWHERE T operator()(T a, T b) const {
    return a - b;
  }
};
struct Minimum {
  template <class T>
  HEADRACE_ANYWHERE T operator()(T a, T b) const {
    return b < a || is_nan(b) ? b : a;
  }
};
struct Maximum {
  template <class T>
  HEADRACE_ANYWHERE T operator()(T a, T b) const {
    return b > a || is_nan(b) ? b : a;
  }
};
struct Threshold {
  template <class T>
  HEADRACE_ANYWHERE T operator()(T a, T b) const {
    return a >= b ? 1 : 0;
  }
};

/// Replaces the second operand by a constant.
template <class Operation>
struct WithNumber {
  template <class T>
  HEADRACE_ANYWHERE T operator()(T a, T /*unused*/) const {
    return Operation()(a, static_cast<T>(number));
  }
  double number;
};

struct Arithmetic : TakesAnyVoxels<> {
  Input<Slab> in{this, "slices"};
  Output<Slab> out{this, "slices"};

  double cpu_seconds(Workloads work) const override { return 0.5e-9 * work[0].elements; }

  void put(Context& context, Slab result) const {
    result.layout = with_new_values(result.layout);
    context.put(out, std::move(result));
  }
};

template <class Operation>
struct Combine : Arithmetic {
  Input<Slab> other_in{this, "other", Need::optional};
  OptionalNumber value{this, "value", "A number to use in place of the other volume"};

  void process(Context& context) const override {
    const Slab& slab = context.get(in);
    const Slab& other = context.get(other_in);
    const std::optional<double> number = *value;
    if (number.has_value() == (other.count > 0)) {
      throw Error("give it either the input \"other\" or the option \"value\"");
    }
    const Slab result = number ? map_voxels(context, slab, slab, WithNumber<Operation>{*number},
                                            std::array{*number})
                               : with_volume(context, slab, other);
    constexpr bool is_mask = std::is_same_v<Operation, Threshold>;
    put(context, is_mask ? converted(context, result, Scalar::float32, Losses::ignore) : result);
  }

  static Slab with_volume(Context& context, const Slab& a, const Slab& b) {
    require_same_slices(a, b);
    Slab result = map_voxels(context, a, b, Operation());
    // The result takes its geometry from the operand whose file says more about it.
    if (b.layout->has_spacing + b.layout->has_place > a.layout->has_spacing + a.layout->has_place) {
      const auto layout = std::make_shared<VolumeLayout>(*b.layout);
      layout->format = a.layout->format;
      result.layout = layout;
    }
    return result;
  }
};

struct Scale : Arithmetic {
  Option<double> factor{this, "factor", 1, "The number that each voxel is multiplied by"};
  Option<double> offset{this, "offset", 0, "The number that is added after multiplying"};

  struct ScaleAndOffset {
    template <class T>
    HEADRACE_ANYWHERE T operator()(T a, T /*unused*/) const {
      return a * static_cast<T>(factor) + static_cast<T>(offset);
    }
    double factor;
    double offset;
  };

  void process(Context& context) const override {
    const Slab& slab = context.get(in);
    put(context, map_voxels(context, slab, slab, ScaleAndOffset{factor, offset},
                            std::array{*factor, *offset}));
  }
};

struct Clamp : Arithmetic {
  OptionalNumber least{this, "least", "Voxels below this value are set to it"};
  OptionalNumber most{this, "most", "Voxels above this value are set to it"};

  struct ClampToRange {
    template <class T>
    HEADRACE_ANYWHERE T operator()(T a, T /*unused*/) const {
      if (least > -HUGE_VAL) a = headrace::max(a, static_cast<T>(least));
      return most < HUGE_VAL ? headrace::min(a, static_cast<T>(most)) : a;
    }
    double least;
    double most;
  };

  void process(Context& context) const override {
    const ClampToRange range{(*least).value_or(-HUGE_VAL), (*most).value_or(HUGE_VAL)};
    if (range.least > range.most) throw Error("least is above most");
    const Slab& slab = context.get(in);
    put(context, map_voxels(context, slab, slab, range,
                            std::array{(*least).value_or(0), (*most).value_or(0)}));
  }
};

}  // namespace

HEADRACE_PLUGIN(volume, registry) {
  registry.add<Combine<Multiply>>("multiply", "Multiply by a volume or a number", 2);
  registry.add<Combine<Add>>("add", "Add a volume or a number", 2);
  registry.add<Combine<Subtract>>("subtract", "Subtract a volume or a number", 2);
  registry.add<Combine<Minimum>>("minimum",
                                 "Take the lesser of each voxel and a volume or a number", 2);
  registry.add<Combine<Maximum>>("maximum",
                                 "Take the greater of each voxel and a volume or a number", 2);
  registry.add<Combine<Threshold>>(
      "threshold", "Give 1 where a voxel reaches a volume or a number, and else 0", 2);
  registry.add<Scale>("scale", "Multiply by a factor, and add an offset", 2);
  registry.add<Clamp>("clamp", "Keep voxels within a range", 2);
}

}  // namespace headrace::volume
