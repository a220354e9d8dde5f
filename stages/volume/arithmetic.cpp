// Voxel by voxel arithmetic, in float, with a second volume or a number. NaN stays NaN.
//   masked: {use: volume.multiply, from: {slices: scan, other: mask}}
//   raised: {use: volume.add, from: scan, with: {value: 1024}}
#include <headrace/parallel.hpp>
#include <headrace/plugin.hpp>
#include <headrace/volume/slab.hpp>

#include "volume/grid.hpp"

using namespace headrace;

namespace {

/// Rows of two operands. The result has the first one's pitch.
template <class Operation>
struct Rows {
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

/// Four voxels a thread, in one load where they are aligned.
template <class Operation>
__global__ void map_kernel(const Rows<Operation> rows, std::size_t fours) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const std::size_t row = rows.count == 1 ? 0 : i / fours;
  const std::size_t x = 4 * (i - row * fours);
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
void run(Context& context, Rows<Operation> rows) {
  if (rows.pitch == rows.width && rows.b_pitch == rows.width) {
    rows.width *= std::exchange(rows.count, 1);
  }
  const std::size_t fours = divide_up<std::size_t>(rows.width, 4);
  launch(context, map_kernel<Operation>,
         static_cast<unsigned>(divide_up<std::size_t>(fours * rows.count, 256)), 256, rows, fours);
}

#else

template <class Operation>
void run(Context& context, const Rows<Operation>& rows) {
  for_each(
      context, rows.count, [rows](std::size_t row) { rows.apply(row, 0, rows.width); },
      1 + 65'536 / rows.width);
}

#endif

template <class Operation>
Slab mapped(Context& context, const Slab& a, const Slab& b, Operation operation) {
  Slab result = context.allocate_like(a);
  // The result lies where the one that knows more says that it does.
  if (b.layout->has_spacing + b.layout->has_place > a.layout->has_spacing + a.layout->has_place) {
    const auto layout = std::make_shared<VolumeLayout>(*b.layout);
    layout->format = a.layout->format;
    result.layout = layout;
  }
  run(context, Rows<Operation>{a.voxels().data(), b.voxels().data(), result.voxels().data(),
                               a.layout->width(), a.pitch, b.pitch, a.count * a.layout->height(),
                               operation});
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

template <class Operation>
struct WithNumber {
  HEADRACE_ANYWHERE float operator()(float a, float /*itself*/) const {
    return Operation()(a, number);
  }
  float number;
};

template <class Operation>
struct Combine : Stage {
  Input<Slab> in{this, "slices"};
  Input<Slab> other_in{this, "other", Need::optional};
  Output<Slab> out{this, "slices"};
  OptionalNumber value{this, "value", "A number, in place of the other volume"};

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
          out, mapped(context, slab, slab, WithNumber<Operation>{static_cast<float>(*number)}));
    }
    volume::require_same_grid(*slab.layout, *other.layout);
    if (slab.first != other.first || slab.count != other.count) {
      throw Error("the volumes were read with different values of \"slab\"");
    }
    context.put(out, mapped(context, slab, other, Operation()));
  }
};

struct Scale : Stage {
  Input<Slab> in{this, "slices"};
  Output<Slab> out{this, "slices"};
  Option<float> factor{this, "factor", 1, "Multiplies each voxel"};
  Option<float> offset{this, "offset", 0, "Is then added"};

  struct Line {
    HEADRACE_ANYWHERE float operator()(float a, float /*itself*/) const {
      return a * factor + offset;
    }
    float factor;
    float offset;
  };

  double cpu_seconds(Workloads work) const override { return 0.5e-9 * work[0].elements; }

  void process(Context& context) const override {
    context.put(out, mapped(context, context.get(in), context.get(in), Line{factor, offset}));
  }
};

struct Clamp : Stage {
  Input<Slab> in{this, "slices"};
  Output<Slab> out{this, "slices"};
  OptionalNumber least{this, "least", "Lower voxels become this"};
  OptionalNumber most{this, "most", "Higher voxels become this"};

  struct Ends {
    HEADRACE_ANYWHERE float operator()(float a, float /*itself*/) const {
      return clamp(a, least, most);
    }
    float least;
    float most;
  };

  double cpu_seconds(Workloads work) const override { return 0.5e-9 * work[0].elements; }

  void process(Context& context) const override {
    const Ends ends{static_cast<float>((*least).value_or(-HUGE_VAL)),
                    static_cast<float>((*most).value_or(HUGE_VAL))};
    if (ends.least > ends.most) throw Error("least is above most");
    context.put(out, mapped(context, context.get(in), context.get(in), ends));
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
  registry.add<Scale>("scale", "Multiply by a number, and add one");
  registry.add<Clamp>("clamp", "Keep voxels within a range");
}
