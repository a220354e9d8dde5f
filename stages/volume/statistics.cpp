// Finds a volume's range, mean and deviation, and its histogram, in one pass over the stream.
//   statistics: {use: volume.statistics, from: scan, with: {bin_width: 10}}
#include <cmath>
#include <cstdint>
#include <headrace/plugin.hpp>
#include <headrace/team.hpp>
#include <headrace/volume/conversion.hpp>
#include <headrace/volume/summaries.hpp>

namespace headrace::volume {
namespace {

constexpr int max_bins = 10'000;

template <class T>
HEADRACE_ANYWHERE Moments moments_of(const T* row, std::size_t width) {
  Moments moments;
  for (std::size_t x = 0; x < width; ++x) {
    if (!(fabs(row[x]) < HUGE_VALF)) continue;
    moments.count += 1;
    moments.sum += row[x];
    moments.minimum = headrace::min<double>(moments.minimum, row[x]);
    moments.maximum = headrace::max<double>(moments.maximum, row[x]);
  }
  const double mean = moments.sum / moments.count;
  for (std::size_t x = 0; x < width; ++x) {
    if (fabs(row[x]) < HUGE_VALF) moments.squared_deviations += (row[x] - mean) * (row[x] - mean);
  }
  return moments;
}

/// Returns `so_far` merged with the slab's moments. They are merged row by row and then slice by
/// slice, so the sums are the same on both devices and for any slab size.
template <class T>
Moments merge_slab(Context& context, const Moments so_far, const Slab& slab) {
  const T* voxels = slab.numbers<T>().data();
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
    for (std::size_t y = 0; y < height; ++y) slice.merge(rows[z * height + y]);
    rows[z * height] = slice;
  });
  for_each(context, 1, [=] HEADRACE_ANYWHERE(std::size_t /*only*/) {
    Moments all = so_far;
    for (std::size_t i = 0; i < rows.size(); i += height) all.merge(rows[i]);
    rows[0] = all;
  });
  return context.read(rows.data());
}

/// Fills the bins of `to` with the counts of `from`. Each old bin must lie within one new bin.
void rebin(Context& context, const Statistics& from, Statistics& to) {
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

/// Each team counts in its shared memory first, and then adds its counts to the volume's.
struct TeamHistogram {
  HEADRACE_ANYWHERE void add(int bin) {
#ifdef __CUDA_ARCH__
    atomicAdd(&counts[bin], 1);
#else
    ++counts[bin];
#endif
  }
  std::uint32_t counts[max_bins];
};

template <class T>
void count_slab(Context& context, const Slab& slab, Statistics& statistics) {
  const T* voxels = slab.numbers<T>().data();
  const auto width = static_cast<int>(slab.layout->width());
  const std::size_t pitch = slab.pitch;
  const std::size_t rows = slab.count * slab.layout->height();
  const std::size_t rows_per_team = divide_up(65'536, width);
  const auto bins = statistics.bins();
  const double bin_width = statistics.bin_width;
  const double first = statistics.first_bin;
  const auto count = [=] HEADRACE_ANYWHERE(std::size_t part, Team team, TeamHistogram & histogram) {
    team.each(static_cast<int>(bins.size()), [&](int bin) { histogram.counts[bin] = 0; });
    team.each(width, static_cast<int>(headrace::min(rows_per_team, rows - part * rows_per_team)),
              [&](int x, int y) {
                const T value = voxels[(part * rows_per_team + y) * pitch + x];
                if (fabs(value) < HUGE_VALF) {
                  histogram.add(static_cast<int>(floor(value / bin_width) - first));
                }
              });
    team.each(static_cast<int>(bins.size()), [&](int bin) {
      if (histogram.counts[bin] > 0) atomic_add(bins[bin], histogram.counts[bin]);
    });
  };
  for_each_in_teams<TeamHistogram>(context, divide_up(rows, rows_per_team), count, 1);
}

struct FindStatistics : TakesAnyVoxels<> {
  Input<Slab> in{this, "slices", Need::in_order};
  Output<Statistics> out{this, "statistics", Gives::once};
  OptionalNumber bin_width{this, "bin_width",
                           "The width of a histogram bin; by default the smallest power of two "
                           "that gives at most 256 bins",
                           above(0)};

  double cpu_seconds(Workloads work) const override { return 4e-9 * work[0].elements; }

  void process(Context& context) const override {
    const Slab slab = converted(context, context.get(in), real_type(context.get(in).voxel_type));
    const bool is_double = slab.voxel_type.scalar == Scalar::float64;
    auto& so_far = context.state<Statistics>();
    so_far.voxels += slab.count * slab.layout->width() * slab.layout->height();
    so_far.moments =
        (is_double ? merge_slab<double> : merge_slab<float>)(context, so_far.moments, slab);
    if (so_far.moments.count == 0) return;

    // Bins whose width is a power of two can be merged exactly when the range grows.
    Statistics next = so_far;
    next.bin_width = (*bin_width).value_or(so_far.bin_width);
    const auto bins = [&] {
      next.first_bin = std::floor(next.moments.minimum / next.bin_width);
      return std::floor(next.moments.maximum / next.bin_width) - next.first_bin + 1;
    };
    while (!*bin_width && bins() > 256) next.bin_width *= 2;
    if (!(bins() <= max_bins)) {
      throw Error(
          "the voxels' range takes more than the limit of 10,000 bins; give a larger bin_width");
    }
    next.count = static_cast<std::size_t>(bins());
    next = context.allocate_like(next);
    rebin(context, so_far, next);
    (is_double ? count_slab<double> : count_slab<float>)(context, slab, next);
    so_far = std::move(next);
  }

  void finish(Context& context) const override { context.put(out, context.state<Statistics>()); }
};

}  // namespace

HEADRACE_PLUGIN(volume, registry) {
  registry.add<FindStatistics>("statistics", "Find a volume's range, mean and histogram", 2);
}

}  // namespace headrace::volume
