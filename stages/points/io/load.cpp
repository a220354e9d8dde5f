// Gathers a file's points into one cloud, and unpacks their positions, as they are read.
//   cloud: {use: points.load, from: records}
#include <headrace/parallel.hpp>
#include <headrace/plugin.hpp>
#include <headrace/points/cloud.hpp>
#include <headrace/points/layout.hpp>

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

void append(Context& context, const PointRecords& records, Loading& loading) {
  const std::size_t stride = records.layout->stride;
  const auto slots = records.layout->position();
  const auto from = records.records();
  std::byte* to = loading.cloud.records().data() + loading.filled * stride;
  Vector* positions = loading.cloud.positions().data() + loading.filled;
  for_each(
      context, from.size(), [=] HEADRACE_ANYWHERE(std::size_t i) { to[i] = from[i]; }, 1U << 20U);
  for_each(context, records.count, [=] HEADRACE_ANYWHERE(std::size_t i) {
    positions[i] = position_of(slots, &from[i * stride]);
  });
  loading.filled += records.count;
}

CloudSummary summarise(Context& context, const PointCloud& cloud) {
  using Samples = std::array<points::Sample, most_samples>;
  const auto slot = [&](const char* name) {
    const Field* field = cloud.layout->find(name);
    return field != nullptr ? field->slot : Slot{.scalar = Scalar::uint8, .scale = 0};
  };
  const std::array<Slot, 3> colour = {slot("red"), slot("green"), slot("blue")};
  const Slot intensity = slot("intensity");
  const auto positions = cloud.positions();
  const std::byte* records = cloud.records().data();
  const std::size_t stride = cloud.layout->stride;
  const std::size_t count = headrace::min(cloud.count, most_samples);
  Samples* samples = context.scratch<Samples>(1).data();
  for_each(context, most_samples, [=] HEADRACE_ANYWHERE(std::size_t i) {
    // Each sample comes from a pseudo-random place in its own range of rows, since a fixed step
    // could follow the scan lines.
    const std::size_t first = i % count * positions.size() / count;
    const std::size_t row =
        first + ((i + 1) * 0x9e3779b97f4a7c15 >> 32U) % (positions.size() / count);
    const Vector channels = position_of(colour, records + row * stride);
    (*samples)[i] = {
        positions[row],
        static_cast<float>(headrace::max(channels[0], headrace::max(channels[1], channels[2]))),
        static_cast<float>(intensity.read(records + row * stride))};
  });
  const Samples taken = context.read(samples);
  return points::summarise(std::span(taken).first(count), cloud.count, *cloud.layout);
}

struct Load : Stage {
  Input<PointRecords> in{this, "records", Need::in_order};
  Output<PointCloud> out{this, "cloud", Gives::once};

  double cpu_seconds(Workloads work) const override { return 20e-9 * work[0].rows; }

  void process(Context& context) const override {
    const PointRecords& records = context.get(in);
    if (records.count == 0) return;
    auto& loading = context.state<Loading>();
    if (!loading.cloud.layout) {
      const std::uint64_t count = records.layout->most_points;
      points::require_32_bit_rows(count);
      context.require_memory(count * (records.layout->stride + working_bytes_per_point));
      loading.cloud = context.allocate<PointCloud>(count, records.layout);
    }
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
  registry.add<Load>("load", "Gather a file's points into one cloud");
}
