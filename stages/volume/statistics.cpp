// Finds a volume's range, mean and deviation, and its histogram, in one pass over the stream.
//   figures: {use: volume.statistics, from: scan, with: {bin_width: 10}}
#include <headrace/plugin.hpp>
#include <headrace/team.hpp>
#include <headrace/volume/slab.hpp>
#include <headrace/volume/summaries.hpp>

using namespace headrace;
using namespace headrace::volume;

namespace {

constexpr int most_bins = 10'000;

HEADRACE_ANYWHERE Moments moments_of(const float* row, std::size_t width) {
  Moments moments;
  for (std::size_t x = 0; x < width; ++x) {
    if (!(fabsf(row[x]) < HUGE_VALF)) continue;
    moments.count += 1;
    moments.sum += row[x];
    moments.least = headrace::min<double>(moments.least, row[x]);
    moments.most = headrace::max<double>(moments.most, row[x]);
  }
  const double mean = moments.sum / moments.count;
  for (std::size_t x = 0; x < width; ++x) {
    if (fabsf(row[x]) < HUGE_VALF) moments.scatter += (row[x] - mean) * (row[x] - mean);
  }
  return moments;
}

/// Row by row and slice by slice, so that neither the device nor the slabs change a sum.
Moments with_slab(Context& context, const Moments so_far, const Slab& slab) {
  const float* voxels = slab.voxels().data();
  const std::size_t width = slab.layout->width();
  const std::size_t height = slab.layout->height();
  const std::size_t pitch = slab.pitch;
  const auto rows = context.scratch<Moments>(slab.count * height);
  for_each(
      context, rows.size(),
      [=] HEADRACE_ANYWHERE(std::size_t i) { rows[i] = moments_of(voxels + i * pitch, width); },
      256);
  for_each(context, slab.count, [=] HEADRACE_ANYWHERE(std::size_t z) {
    Moments slice;
    for (std::size_t y = 0; y < height; ++y) slice.include(rows[z * height + y]);
    rows[z * height] = slice;
  });
  for_each(context, 1, [=] HEADRACE_ANYWHERE(std::size_t /*only*/) {
    Moments all = so_far;
    for (std::size_t i = 0; i < rows.size(); i += height) all.include(rows[i]);
    rows[0] = all;
  });
  return context.read(rows.data());
}

/// Each old bin lies within one new bin.
void carry_over(Context& context, const Statistics& from, Statistics& to) {
  const auto old_bins = from.bins();
  const auto bins = to.bins();
  const double old_first = from.first_bin;
  const double first = to.first_bin;
  const double ratio = from.bin_width / to.bin_width;
  fill(context, bins, std::uint64_t{0});
  for_each(context, old_bins.size(), [=] HEADRACE_ANYWHERE(std::size_t i) {
    const double bin = floor((old_first + static_cast<double>(i)) * ratio) - first;
    atomic_add(bins[static_cast<std::size_t>(bin)], old_bins[i]);
  });
}

struct Tally {
  HEADRACE_ANYWHERE void add(int bin) {
#ifdef __CUDA_ARCH__
    atomicAdd(&counts[bin], 1);
#else
    ++counts[bin];
#endif
  }
  std::uint32_t counts[most_bins];
};

void count_slab(Context& context, const Slab& slab, Statistics& statistics) {
  const float* voxels = slab.voxels().data();
  const auto width = static_cast<int>(slab.layout->width());
  const std::size_t pitch = slab.pitch;
  const std::size_t rows = slab.count * slab.layout->height();
  const std::size_t each = divide_up(65'536, width);
  const auto bins = statistics.bins();
  const double bin_width = statistics.bin_width;
  const double first = statistics.first_bin;
  const auto count = [=] HEADRACE_ANYWHERE(std::size_t part, Team team, Tally & tally) {
    team.each(static_cast<int>(bins.size()), [&](int bin) { tally.counts[bin] = 0; });
    team.each(width, static_cast<int>(headrace::min(each, rows - part * each)), [&](int x, int y) {
      const float value = voxels[(part * each + y) * pitch + x];
      if (fabsf(value) < HUGE_VALF) tally.add(static_cast<int>(floor(value / bin_width) - first));
    });
    team.each(static_cast<int>(bins.size()), [&](int bin) {
      if (tally.counts[bin] > 0) atomic_add(bins[bin], tally.counts[bin]);
    });
  };
  for_each_in_teams<Tally>(context, divide_up(rows, each), count, 1);
}

struct FindStatistics : Stage {
  Input<Slab> in{this, "slices", Need::in_order};
  Output<Statistics> out{this, "statistics", Gives::once};
  OptionalNumber bin_width{this, "bin_width",
                           "Else the least power of two that gives at most 256 bins", above(0)};

  double cpu_seconds(Workloads work) const override { return 4e-9 * work[0].elements; }

  void process(Context& context) const override {
    const Slab& slab = context.get(in);
    auto& so_far = context.state<Statistics>();
    so_far.voxels += slab.count * slab.layout->width() * slab.layout->height();
    so_far.moments = with_slab(context, so_far.moments, slab);
    if (so_far.moments.count == 0) return;

    // Bins whose width is a power of two join exactly as the range grows.
    Statistics next = so_far;
    next.bin_width = (*bin_width).value_or(so_far.bin_width);
    const auto bins = [&] {
      next.first_bin = std::floor(next.moments.least / next.bin_width);
      return std::floor(next.moments.most / next.bin_width) - next.first_bin + 1;
    };
    while (!*bin_width && bins() > 256) next.bin_width *= 2;
    if (!(bins() <= most_bins)) {
      throw Error(
          "the voxels' range takes more than the limit of 10,000 bins; give a larger bin_width");
    }
    next.count = static_cast<std::size_t>(bins());
    next = context.allocate_like(next);
    carry_over(context, so_far, next);
    count_slab(context, slab, next);
    so_far = std::move(next);
  }

  void finish(Context& context) const override { context.put(out, context.state<Statistics>()); }
};

}  // namespace

HEADRACE_PLUGIN(volume, registry) {
  registry.add<FindStatistics>("statistics", "Find a volume's range, mean and histogram");
}
