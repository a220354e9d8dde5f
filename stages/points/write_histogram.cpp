// Counts a cloud's points by one attribute, in bins of one width, and writes them as CSV.
//   counts: {use: points.write_histogram, from: change, with: {attribute: distance}}
#include <fmt/ostream.h>

#include <headrace/headrace.hpp>

#include "points/editing.hpp"

using namespace headrace;
using namespace headrace::points;

namespace {

constexpr double most_bins = 1e6;

/// 1, 2 or 5 times a power of ten.
double round_width(double least) {
  const double power = std::pow(10, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= least) return factor * power;
  }
  return 10 * power;
}

struct WriteHistogram : Stage {
  Input<PointCloud> in{this, "cloud"};
  Option<std::string> attribute{
      this, "attribute", "z",
      "What the points are counted by; those where it is no number are not"};
  Option<double> bin_width{this, "bin_width", 0, "0 for a round width that gives about 100 bins",
                           at_least(0)};
  ResultFile file{this, "file", "histogram.csv", "Name of the CSV file"};

  void process(Context& context) const override {
    const PointCloud& cloud = context.get(in);
    std::ostream& out = context.result_file(*file) << "from,to,points\n";
    if (cloud.count == 0) return;
    const Slot slot = slot_of(*cloud.layout, attribute);
    const auto each_value = [&](auto look) {
      for (std::size_t at = 0; at < cloud.records().size(); at += cloud.layout->stride) {
        const double value = slot.read(&cloud.records()[at]);
        if (std::isfinite(value)) look(value);
      }
    };
    Range all{HUGE_VAL, -HUGE_VAL};
    each_value([&](double value) { all = {min(all.low, value), max(all.high, value)}; });
    if (all.low > all.high) return;
    const double width = bin_width > 0
                             ? bin_width
                             : (all.high > all.low ? round_width((all.high - all.low) / 150) : 1);
    const double first = std::floor(all.low / width);
    const double bins = std::floor(all.high / width) - first + 1;
    if (!(bins <= most_bins)) {
      throw Error(
          fmt::format("{} runs from {} to {}, which takes more than the limit of a million bins; "
                      "give a larger bin_width",
                      *attribute, all.low, all.high));
    }
    std::vector<std::uint64_t> counts(static_cast<std::size_t>(bins));
    each_value([&](double value) {
      ++counts[static_cast<std::size_t>(std::floor(value / width) - first)];
    });
    for (std::size_t bin = 0; bin < counts.size(); ++bin) {
      const double index = first + static_cast<double>(bin);
      fmt::print(out, "{:.14g},{:.14g},{}\n", index * width, (index + 1) * width, counts[bin]);
    }
  }
};

}  // namespace

HEADRACE_PLUGIN(points, registry) {
  registry.add<WriteHistogram>("write_histogram", "Count points by an attribute, as CSV");
}
