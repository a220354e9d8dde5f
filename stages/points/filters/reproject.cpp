// Transforms points into another coordinate system, with their normals and stations.
//   moved: {use: points.reproject, from: records, with: {crs: "EPSG:25833+7837"}}
#include <atomic>
#include <headrace/parallel.hpp>
#include <headrace/plugin.hpp>
#include <headrace/point_reader.hpp>
#include <headrace/points/editing.hpp>
#include <headrace/points/reprojection.hpp>
#include <mutex>

#include "points/download_each.hpp"
#include "points/io/normal_names.hpp"
#include "points/rotation.hpp"

using namespace headrace;
using namespace headrace::points;

namespace {

/// Three attributes that hold a position or a direction, and where their new values go.
struct MovedTriple {
  enum class Kind : std::uint8_t { position, direction, offset };

  Kind kind = Kind::position;
  std::array<Slot, 3> from;
  std::array<Slot, 3> to;
  int count = 3;  ///< This is 2 for a position whose z stays as it is stored.
};

/// Holds what all batches of an input share. `layout` is null if the points stay as they are.
struct ReprojectionPlan {
  std::mutex mutex;
  bool is_made = false;
  const Reprojection* reprojection = nullptr;
  std::shared_ptr<PointLayout> layout;
  std::vector<MovedTriple> triples;
  std::atomic<bool> has_warned = false;
};

Vector combined(const std::array<Vector, 3>& axes, const Vector& amounts) {
  Vector sum{};
  for (int i = 0; i < 3; ++i) {
    sum[i] = axes[0][i] * amounts[0] + axes[1][i] * amounts[1] + axes[2][i] * amounts[2];
  }
  return sum;
}

/// Adds a triple to the plan if the points have it. Values that are not plain floats or doubles of
/// the type `scalar` get a new place at the record's end.
void plan_triple(ReprojectionPlan& plan, MovedTriple triple, const std::vector<std::string>& names,
                 Scalar scalar) {
  PointLayout& layout = *plan.layout;
  if (!std::ranges::all_of(names,
                           [&](const std::string& name) { return layout.find(name) != nullptr; })) {
    return;
  }
  for (int axis = 0; axis < 3; ++axis) {
    Field& field = *std::ranges::find(layout.fields, names[axis], &Field::name);
    triple.from[axis] = field.slot;
    if (axis < triple.count && field.slot != Slot{scalar, field.slot.offset} &&
        field.slot != Slot{Scalar::float64, field.slot.offset}) {
      field.slot = {scalar, static_cast<std::uint32_t>(layout.stride)};
      layout.stride += size_of(scalar);
    }
    triple.to[axis] = field.slot;
  }
  plan.triples.push_back(triple);
}

/// Returns a power of ten that is no coarser than the source's step, and lies between a millimetre
/// and a tenth of one. Rounding then moves no point by as much as a millimetre.
double new_step(double source_metres, double unit_metres) {
  const double wanted = headrace::clamp(source_metres, 1e-4, 1e-3) / unit_metres;
  // A billionth of a degree is a little more than a tenth of a millimetre, and is fine enough.
  return std::max(1 / std::pow(10.0, std::ceil(-std::log10(wanted) - 1e-6)), 1e-9);
}

Vector new_grid(const PointLayout& source, const Crs& from, const Crs& to, bool keeps_heights) {
  Vector grid{};
  for (int axis = 0; axis < 3; ++axis) {
    const Slot& slot = source.fields[axis].slot;
    const double step = slot.is_real() ? source.suggested_grid[axis] : std::abs(slot.scale);
    const auto metres = [&](const Crs::Properties& system) {
      if (axis == 2 && system.height_units.metres > 0) return system.height_units.metres;
      return axis == 2 && system.kind == Crs::Kind::geographic ? 1 : system.units.metres;
    };
    grid[axis] = axis == 2 && keeps_heights
                     ? step
                     : new_step(step * metres(from.properties()), metres(to.properties()));
  }
  return grid;
}

/// A file whose points are georeferenced may leave its stations at the origin, where no
/// transformation holds.
void move_stations(Context& context, const Reprojection& reprojection, PointLayout& layout) {
  try {
    for (Pose& station : layout.stations) {
      LocalFrame frame{};
      reprojection.apply({&station.eye, 1}, {&frame, 1});
      const auto axes = axes_of_angles(station.rotation);
      station.rotation = angles_of(combined(frame.axes, axes[0]), combined(frame.axes, axes[1]),
                                   combined(frame.axes, axes[2]));
    }
  } catch (const Error& error) {
    context.warn("stations_lost", std::string("the stations were left out: ") + error.what(), 1);
    layout.stations.clear();
  }
}

void make_plan(Context& context, const PointLayout& source, const Crs& wanted,
               ReprojectionPlan& plan) {
  const Crs from = Crs::of(source);
  plan.reprojection = &Reprojection::between(from, wanted);
  if (plan.reprojection->changes_nothing) return;
  const bool keeps_heights = plan.reprojection->keeps_heights;
  const Crs to(plan.reprojection->result);
  plan.layout = std::make_shared<PointLayout>(source);
  to.apply_to(*plan.layout);
  plan.layout->crs_origin = CrsOrigin::stated;
  plan.layout->suggested_grid = new_grid(source, from, to, keeps_heights);
  // Heights beside degrees are expected in metres.
  const double factor = to.kind() == Crs::Kind::geographic ? to.properties().height_units.metres
                                                           : plan.layout->height_factor;
  if (wanted.properties().height_units.name.empty() && factor > 0 && std::abs(factor - 1) > 1e-5) {
    context.warn("heights_unchanged",
                 "the heights stay in " + plan.layout->height_units +
                     ", since crs= names no vertical system",
                 1);
  }
  using Kind = MovedTriple::Kind;
  const auto name = [&](int axis) { return source.fields[axis].name; };
  plan_triple(plan, {Kind::position, {}, {}, keeps_heights ? 2 : 3}, {name(0), name(1), name(2)},
              Scalar::float64);
  plan_triple(plan, {Kind::offset, {}, {}}, {"wave_dx", "wave_dy", "wave_dz"}, Scalar::float32);
  for (const auto& names : normal_names(source)) {
    plan_triple(plan, {Kind::direction, {}, {}}, names, Scalar::float32);
  }
  move_stations(context, *plan.reprojection, *plan.layout);
}

std::vector<Vector> download_triple(Context& context, const PointRecords& records,
                                    const MovedTriple& triple) {
  const auto slots = triple.from;
  const std::byte* from = records.records().data();
  const std::size_t stride = records.layout->stride;
  return download_each<Vector>(context, records.count, [=] HEADRACE_ANYWHERE(std::size_t row) {
    return position_of(slots, from + row * stride);
  });
}

void upload_triple(Context& context, std::span<const Vector> on_host, const MovedTriple triple,
                   PointRecords& records) {
  const auto values = context.upload(on_host);
  std::byte* to = records.records().data();
  const std::size_t stride = records.layout->stride;
  for_each(context, records.count, [=] HEADRACE_ANYWHERE(std::size_t row) {
    for (int axis = 0; axis < triple.count; ++axis) {
      std::byte* at = to + row * stride + triple.to[axis].offset;
      const double wide = values[row][axis];
      const auto narrow = static_cast<float>(wide);
      if (triple.to[axis].scalar == Scalar::float64) {
        memcpy(at, &wide, sizeof(wide));
      } else {
        memcpy(at, &narrow, sizeof(narrow));
      }
    }
  });
}

/// Transforms some rows of each triple's values, and returns the reprojection's warning.
std::string move_rows(const ReprojectionPlan& plan, std::vector<std::vector<Vector>>& values,
                      std::size_t first, std::size_t count) {
  std::vector<LocalFrame> frames(values.size() > 1 ? count : 0);
  std::string caveat = plan.reprojection->apply({&values[0][first], count}, frames);
  for (std::size_t i = 1; i < values.size(); ++i) {
    const bool is_offset = plan.triples[i].kind == MovedTriple::Kind::offset;
    for (std::size_t row = 0; row < count; ++row) {
      Vector& value = values[i][first + row];
      value = combined(is_offset ? frames[row].offsets : frames[row].axes, value);
    }
  }
  return caveat;
}

/// PROJ runs on the host, so only the triples travel.
PointRecords reproject(Context& context, const PointRecords& records, ReprojectionPlan& plan) {
  constexpr std::size_t points_per_task = 4096;
  auto moved = context.allocate<PointRecords>(records.count, plan.layout);
  moved.margin_start = records.margin_start;
  if (records.count == 0) return moved;
  const std::size_t old_stride = records.layout->stride;
  const std::size_t stride = plan.layout->stride;
  const std::byte* from = records.records().data();
  std::byte* to = moved.records().data();
  for_each(context, records.count, [=] HEADRACE_ANYWHERE(std::size_t row) {
    memcpy(to + row * stride, from + row * old_stride, old_stride);
  });
  std::vector<std::vector<Vector>> values(plan.triples.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = download_triple(context, records, plan.triples[i]);
  }
  std::vector<std::string> caveats(divide_up(records.count, points_per_task));
  context.split(caveats.size(), 1, [&](std::size_t task, std::size_t end) {
    for (; task < end; ++task) {
      context.keep_going();
      const std::size_t first = task * points_per_task;
      caveats[task] =
          move_rows(plan, values, first, std::min(points_per_task, records.count - first));
    }
  });
  for (const std::string& caveat : caveats) {
    if (!caveat.empty() && !plan.has_warned.exchange(true)) context.warn("better_grid", caveat, 1);
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    upload_triple(context, values[i], plan.triples[i], moved);
  }
  return moved;
}

struct Reproject : Stage {
  Input<PointRecords> in{this, "points"};
  Output<PointRecords> out{this, "points"};
  Option<std::string> crs{
      this, "crs", "",
      "The coordinate system to reproject to, such as EPSG:25833+7837; if it is "
      "empty, the points pass as they are"};

  /// A GPU saves nothing, since PROJ runs on the host either way.
  double cpu_seconds(Workloads /*work*/) const override { return 0; }

  void process(Context& context) const override {
    const PointRecords& records = context.get(in);
    if (!records.layout) return;
    if ((*crs).empty()) return context.put(out, records);
    auto& plan = context.state<ReprojectionPlan>();
    {
      const std::lock_guard lock(plan.mutex);
      if (!plan.is_made) make_plan(context, *records.layout, Crs::from_option("crs", *crs), plan);
      plan.is_made = true;
    }
    context.put(out, plan.layout ? reproject(context, records, plan) : records);
  }
};

}  // namespace

HEADRACE_PLUGIN(points, registry) {
  registry.add<Reproject>("reproject", "Transform points into another coordinate system")
      .bypassed_without = "crs";
}
