// Counts a cloud's points by one attribute, in bins of one width, and writes them as CSV.
//   counts: {use: points.write_histogram, from: change, with: {attribute: distance}}
#include <headrace/context.hpp>
#include <headrace/plugin.hpp>
#include <headrace/points/cloud.hpp>
#include <headrace/points/editing.hpp>
#include <headrace/points/layout.hpp>
#include <headrace/table/histogram.hpp>
#include <ostream>

#include "points/bins.hpp"

using namespace headrace;
using namespace headrace::points;

namespace {

struct WriteHistogram : Stage {
  Input<PointCloud> in{this, "cloud"};
  Option<std::string> attribute{
      this, "attribute", "z", "The attribute to count by; values that are not finite are left out"};
  OptionalNumber bin_width{this, "bin_width",
                           "The width of a bin; by default a round one that gives about 100 bins",
                           above(0)};
  ResultFile file{this, "file", "histogram.csv", "Name of the CSV file"};

  void process(Context& context) const override {
    const PointCloud& cloud = context.get(in);
    std::ostream& out = context.result_file(*file);
    if (cloud.count == 0) return write_histogram_csv(out, "points", {});
    const Slot slot = attribute_slot(*cloud.layout, attribute);
    const auto each_value = [&](auto look) {
      for (std::size_t at = 0; at < cloud.records().size(); at += cloud.layout->stride) {
        const double value = slot.read(&cloud.records()[at]);
        if (std::isfinite(value)) look(value);
      }
    };
    Range all{HUGE_VAL, -HUGE_VAL};
    each_value([&](double value) { all = {min(all.low, value), max(all.high, value)}; });
    if (all.low > all.high) return write_histogram_csv(out, "points", {});
    const double width = (*bin_width).value_or(default_bin_width(all.high - all.low));
    const double first = std::floor(all.low / width);
    std::vector<std::uint64_t> counts(count_bins(attribute, all.low, all.high, width));
    each_value([&](double value) {
      ++counts[static_cast<std::size_t>(std::floor(value / width) - first)];
    });
    write_histogram_csv(out, "points", {counts, width, first});
  }
};

}  // namespace

HEADRACE_PLUGIN(points, registry) {
  registry.add<WriteHistogram>("write_histogram", "Count points by an attribute, as CSV");
}
