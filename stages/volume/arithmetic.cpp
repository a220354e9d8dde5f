// Does arithmetic voxel by voxel, in float, with a second volume or a number. NaN stays NaN, except
// that volume.threshold gives 0 for it.
//   masked: {use: volume.multiply, from: {slices: scan, other: mask}}
//   raised: {use: volume.add, from: scan, with: {value: 1024}}
#include <cmath>
#include <cstdint>
#include <headrace/parallel.hpp>
#include <headrace/plugin.hpp>
#include <headrace/volume/slab.hpp>
#include <memory>
#include <optional>
#include <utility>

#include "volume/grid.hpp"

namespace headrace::volume {
namespace {

/// Applies an operation to the rows of two operands. The result has the first operand's pitch.
template <class Operation>
struct RowOperation {
  HEADRACE_ANYWHERE void apply(std::size_t row, std::size_t first, std::size_t end) const {
    const float* __restrict__ from = a + row * pitch;
    const float* __restrict__ other = b + row * b_pitch;
    float* __restrict__ to = result + row * pitch;
    for (std::size_t x = first; x < end; ++x) to[x] = operation(from[x], other[x]);
  }

  const float* a;
  const float* b;
  float* result;
  std::size_t width;
  std::size_t pitch;
  std::size_t b_pitch;
  std::size_t count;
  Operation operation;
};

#if HEADRACE_ON_CUDA

/// Each thread computes four voxels, which it loads at once if they are aligned.
template <class Operation>
__global__ void map_kernel(const RowOperation<Operation> rows, std::size_t groups_per_row) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const std::size_t row = rows.count == 1 ? 0 : i / groups_per_row;
  const std::size_t x = 4 * (i - row * groups_per_row);
  if (row >= rows.count || x >= rows.width) return;
  const auto* from = reinterpret_cast<const float4*>(rows.a + row * rows.pitch + x);
  const auto* other = reinterpret_cast<const float4*>(rows.b + row * rows.b_pitch + x);
  if (x + 4 > rows.width || (reinterpret_cast<std::uintptr_t>(from) |
                             reinterpret_cast<std::uintptr_t>(other) | row * rows.pitch * 4) %
                                    16 !=
                                0) {
    return rows.apply(row, x, headrace::min(x + 4, rows.width));
  }
  const float4 a = *from;
  const float4 b = *other;
  *reinterpret_cast<float4*>(rows.result + row * rows.pitch + x) =
      make_float4(rows.operation(a.x, b.x), rows.operation(a.y, b.y), rows.operation(a.z, b.z),
                  rows.operation(a.w, b.w));
}

template <class Operation>
void apply_to_rows(Context& context, RowOperation<Operation> rows) {
  if (rows.pitch == rows.width && rows.b_pitch == rows.width) {
    rows.width *= std::exchange(rows.count, 1);
  }
  const std::size_t groups_per_row = divide_up<std::size_t>(rows.width, 4);
  launch(context, map_kernel<Operation>,
         static_cast<unsigned>(divide_up<std::size_t>(groups_per_row * rows.count, 256)), 256, rows,
         groups_per_row);
}

#else

template <class Operation>
void apply_to_rows(Context& context, const RowOperation<Operation>& rows) {
  for_each(
      context, rows.count, [rows](std::size_t row) { rows.apply(row, 0, rows.width); },
      1 + 65'536 / rows.width);
}

#endif

template <class Operation>
Slab map_voxels(Context& context, const Slab& a, const Slab& b, Operation operation) {
  Slab result = context.allocate_like(a);
  // The result takes its geometry from the operand whose file says more about it.
  if (b.layout->has_spacing + b.layout->has_place > a.layout->has_spacing + a.layout->has_place) {
    const auto layout = std::make_shared<VolumeLayout>(*b.layout);
    layout->format = a.layout->format;
    result.layout = layout;
  }
  apply_to_rows(context, RowOperation<Operation>{a.voxels().data(), b.voxels().data(),
                                                 result.voxels().data(), a.layout->width(), a.pitch,
                                                 b.pitch, a.count * a.layout->height(), operation});
  return result;
}

struct Multiply {
  HEADRACE_ANYWHERE float operator()(float a, float b) const { return a * b; }
};
struct Add {
  HEADRACE_ANYWHERE float operator()(float a, float b) const { return a + b; }
};
struct Subtract {
  HEADRACE_ANYWHERE float operator()(float a, float b) const { return a - b; }
};
struct Minimum {
  HEADRACE_ANYWHERE float operator()(float a, float b) const { return b < a || b != b ? b : a; }
};
struct Maximum {
  HEADRACE_ANYWHERE float operator()(float a, float b) const { return b > a || b != b ? b : a; }
};
struct Threshold {
  HEADRACE_ANYWHERE float operator()(float a, float b) const { return a >= b ? 1 : 0; }
};

/// Replaces the second operand by a constant.
template <class Operation>
struct WithNumber {
  HEADRACE_ANYWHERE float operator()(float a, float /*unused*/) const {
    return Operation()(a, number);
  }
  float number;
};

template <class Operation>
struct Combine : Stage {
  Input<Slab> in{this, "slices"};
  Input<Slab> other_in{this, "other", Need::optional};
  Output<Slab> out{this, "slices"};
  OptionalNumber value{this, "value", "A number to use in place of the other volume"};

  double cpu_seconds(Workloads work) const override { return 0.5e-9 * work[0].elements; }

  void process(Context& context) const override {
    const Slab& slab = context.get(in);
    const Slab& other = context.get(other_in);
    const std::optional<double> number = *value;
    if (number.has_value() == (other.count > 0)) {
      throw Error("give it either the input \"other\" or the option \"value\"");
    }
    if (number) {
      return context.put(
          out, map_voxels(context, slab, slab, WithNumber<Operation>{static_cast<float>(*number)}));
    }
    volume::require_same_grid(*slab.layout, *other.layout);
    if (slab.first != other.first || slab.count != other.count) {
      throw Error("the volumes were read with different values of \"slab\"");
    }
    context.put(out, map_voxels(context, slab, other, Operation()));
  }
};

struct Scale : Stage {
  Input<Slab> in{this, "slices"};
  Output<Slab> out{this, "slices"};
  Option<float> factor{this, "factor", 1, "The number that each voxel is multiplied by"};
  Option<float> offset{this, "offset", 0, "The number that is added after multiplying"};

  struct ScaleAndOffset {
    HEADRACE_ANYWHERE float operator()(float a, float /*unused*/) const {
      return a * factor + offset;
    }
    float factor;
    float offset;
  };

  double cpu_seconds(Workloads work) const override { return 0.5e-9 * work[0].elements; }

  void process(Context& context) const override {
    context.put(
        out, map_voxels(context, context.get(in), context.get(in), ScaleAndOffset{factor, offset}));
  }
};

struct Clamp : Stage {
  Input<Slab> in{this, "slices"};
  Output<Slab> out{this, "slices"};
  OptionalNumber least{this, "least", "Voxels below this value are set to it"};
  OptionalNumber most{this, "most", "Voxels above this value are set to it"};

  struct ClampToRange {
    HEADRACE_ANYWHERE float operator()(float a, float /*unused*/) const {
      return clamp(a, least, most);
    }
    float least;
    float most;
  };

  double cpu_seconds(Workloads work) const override { return 0.5e-9 * work[0].elements; }

  void process(Context& context) const override {
    const ClampToRange range{static_cast<float>((*least).value_or(-HUGE_VAL)),
                             static_cast<float>((*most).value_or(HUGE_VAL))};
    if (range.least > range.most) throw Error("least is above most");
    context.put(out, map_voxels(context, context.get(in), context.get(in), range));
  }
};

}  // namespace

HEADRACE_PLUGIN(volume, registry) {
  registry.add<Combine<Multiply>>("multiply", "Multiply by a volume or a number");
  registry.add<Combine<Add>>("add", "Add a volume or a number");
  registry.add<Combine<Subtract>>("subtract", "Subtract a volume or a number");
  registry.add<Combine<Minimum>>("minimum",
                                 "Take the lesser of each voxel and a volume or a number");
  registry.add<Combine<Maximum>>("maximum",
                                 "Take the greater of each voxel and a volume or a number");
  registry.add<Combine<Threshold>>("threshold",
                                   "Give 1 where a voxel reaches a volume or a number, and else 0");
  registry.add<Scale>("scale", "Multiply by a factor, and add an offset");
  registry.add<Clamp>("clamp", "Keep voxels within a range");
}

}  // namespace headrace::volume
