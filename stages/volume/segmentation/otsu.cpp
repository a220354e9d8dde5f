// Finds the value that best divides a volume into dark and bright, by Otsu's method. Voxels at that
// value count as bright, as volume.threshold takes them.
//   level: {use: volume.otsu, from: statistics}
#include <headrace/context.hpp>
#include <headrace/plugin.hpp>
#include <headrace/table.hpp>
#include <headrace/volume/summaries.hpp>
#include <span>

namespace headrace::volume {
namespace {

/// Returns how many bins are dark in the first split with the greatest variance between the
/// classes, or 0 if no split has voxels on both sides.
std::size_t dark_bins(std::span<const std::uint64_t> bins) {
  double voxels = 0;
  double sum = 0;
  for (std::size_t i = 0; i < bins.size(); ++i) {
    voxels += static_cast<double>(bins[i]);
    sum += static_cast<double>(bins[i] * i);
  }
  std::size_t best = 0;
  double best_variance = 0;
  double dark = 0;
  double dark_sum = 0;
  for (std::size_t i = 0; i + 1 < bins.size(); ++i) {
    dark += static_cast<double>(bins[i]);
    dark_sum += static_cast<double>(bins[i] * i);
    const double gap = (sum - dark_sum) / (voxels - dark) - dark_sum / dark;
    const double variance = dark * (voxels - dark) * gap * gap;
    if (variance > best_variance) {
      best_variance = variance;
      best = i + 1;
    }
  }
  return best;
}

struct Otsu : Stage {
  Input<Statistics> in{this, "statistics"};
  Output<Table> out{this, "threshold"};

  double cpu_seconds(Workloads /*work*/) const override { return 0; }

  void process(Context& context) const override {
    const Statistics& statistics = context.get(in);
    if (statistics.voxels == 0) return;
    const std::size_t dark = dark_bins(statistics.bins());
    if (dark == 0) throw Error("all voxels lie in one bin, so no threshold divides them");
    auto table = context.allocate<Table>(1, "", std::vector<Column>{{"threshold"}});
    const double threshold =
        (statistics.first_bin + static_cast<double>(dark)) * statistics.bin_width;
    table.view<double>(0)[0] = threshold;
    context.record("otsu_threshold", threshold, "");
    context.put(out, std::move(table));
  }
};

}  // namespace

HEADRACE_PLUGIN(volume, registry) {
  registry.add<Otsu>("otsu", "Find the threshold that best divides a volume's histogram");
}

}  // namespace headrace::volume
