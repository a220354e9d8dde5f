// Gathers a file's points into one cloud, and unpacks their positions, as they are read.
//   cloud: {use: points.load, from: records}
#include <headrace/parallel.hpp>
#include <headrace/plugin.hpp>
#include <headrace/points/cloud.hpp>
#include <headrace/points/editing.hpp>
#include <headrace/points/layout.hpp>
#include <headrace/points/usable.hpp>

#include "points/io/summary.hpp"

using namespace headrace;

namespace {

/// Besides its record, a point needs its position and, at their peak, the octree's codes, order and
/// tables.
constexpr std::size_t working_bytes_per_point = 24 + 48;
constexpr std::size_t most_samples = 1024;

struct Loading {
  PointCloud cloud;
  std::size_t filled = 0;
};

void require_room(Context& context, std::uint64_t bytes) {
  try {
    context.require_memory(bytes);
  } catch (const OutOfMemory&) {
    throw;
  } catch (const Error& error) {
    throw Error(std::string(error.what()) + (context.work_item().tile
                                                 ? "; give a smaller --tile-size"
                                                 : "; --tiles works on it in parts"));
  }
}

/// Makes room for the whole stream. A batch that is the whole stream lends its records to the
/// cloud.
PointCloud make_room(Context& context, const PointRecords& first) {
  const std::uint64_t count = first.layout->most_points;
  points::require_32_bit_rows(count);
  if (first.count != count) {
    require_room(context, count * (first.layout->stride + working_bytes_per_point));
    return context.allocate<PointCloud>(count, first.layout);
  }
  require_room(context, count * working_bytes_per_point);
  PointCloud cloud(first.layout);
  cloud.count = count;
  cloud.buffers = {first.buffers.front(), context.buffer<Vector>(count)};
  return cloud;
}

void append(Context& context, const PointRecords& records, Loading& loading) {
  const std::size_t stride = records.layout->stride;
  const auto slots = records.layout->position();
  const auto from = records.records();
  const auto to = loading.cloud.records().subspan(loading.filled * stride, from.size());
  if (to.data() != from.data()) points::copy_records(context, {from, stride, to, stride});
  Vector* positions = loading.cloud.positions().data() + loading.filled;
  const auto unpack = [=] HEADRACE_ANYWHERE(std::size_t i) {
    positions[i] = position_of(slots, &from[i * stride]);
  };
  for_each(context, records.count, unpack, 1U << 13U);
  if (records.own_count() < records.count) {
    loading.cloud.margin_start =
        min(loading.cloud.margin_start, loading.filled + records.own_count());
  }
  loading.filled += records.count;
}

CloudSummary summarise(Context& context, const PointCloud& cloud) {
  const std::size_t usable = points::count_usable(context, cloud);
  if (usable == 0) return {.spacing = 1, .height = {}, .intensity = {}};
  const Buffer listed = usable < cloud.count
                            ? indices_where(context, cloud.count, points::UsablePoints(cloud))
                            : Buffer();
  const auto rows = listed.as<std::uint32_t>();
  const auto slot = [&](const char* name) {
    const Field* field = cloud.layout->find(name);
    return field != nullptr && !field->texts ? field->slot
                                             : Slot{.scalar = Scalar::uint8, .scale = 0};
  };
  const std::array<Slot, 3> colour = {slot("red"), slot("green"), slot("blue")};
  const Slot intensity = slot("intensity");
  const auto positions = cloud.positions();
  const std::byte* records = cloud.records().data();
  const std::size_t stride = cloud.layout->stride;
  const auto samples = context.scratch<points::Sample>(min(usable, most_samples));
  for_each(context, samples.size(), [=] HEADRACE_ANYWHERE(std::size_t i) {
    // Each sample comes from a pseudo-random place in its own range of rows, since a fixed step
    // could follow the scan lines.
    const std::size_t place = i * usable / samples.size() +
                              ((i + 1) * 0x9e3779b97f4a7c15 >> 32U) % (usable / samples.size());
    const std::size_t row = rows.empty() ? place : rows[place];
    const Vector channels = position_of(colour, records + row * stride);
    samples[i] = {
        positions[row],
        static_cast<float>(headrace::max(channels[0], headrace::max(channels[1], channels[2]))),
        static_cast<float>(intensity.read(records + row * stride))};
  });
  return points::summarise(context.download(samples), usable, *cloud.layout);
}

struct Load : Stage {
  Input<PointRecords> in{this, "records", Need::in_order};
  Output<PointCloud> out{this, "cloud", Gives::once};

  /// The summary's intensity and colour matter only to stages that read those themselves.
  std::optional<std::vector<std::string>> attributes_read() const override {
    return points::usability_attributes();
  }

  double cpu_seconds(Workloads work) const override { return 20e-9 * work[0].rows; }

  /// A stage that works on a cloud may look at a point's neighbours without saying how far.
  double reach(double resolution, double /*metre*/) const override { return 4 * resolution; }

  void process(Context& context) const override {
    const PointRecords& records = context.get(in);
    // If an earlier stage has dropped every point, the empty cloud still gets their layout.
    if (records.count == 0 && (!records.layout || records.layout->most_points == 0)) return;
    auto& loading = context.state<Loading>();
    if (!loading.cloud.layout) loading.cloud = make_room(context, records);
    if (loading.filled + records.count > loading.cloud.count) {
      throw Error("the file holds more points than its reader said");
    }
    append(context, records, loading);
  }

  void finish(Context& context) const override {
    auto& [cloud, filled] = context.state<Loading>();
    cloud.keep(0, filled);
    if (filled > 0) cloud.summary = summarise(context, cloud);
    context.put(out, std::move(cloud));
  }
};

}  // namespace

HEADRACE_PLUGIN(points, registry) {
  registry.add<Load>("load", "Gather a file's points into one cloud", 3);
}
