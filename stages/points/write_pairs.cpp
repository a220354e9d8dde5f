// Writes a histogram of pairs as CSV, and plots it.
//   files: {use: points.write_pairs, from: pairs}
#include <fmt/ostream.h>

#include <headrace/headrace.hpp>

#include "points/pairs/plot.hpp"

using namespace headrace;
using namespace headrace::points;

namespace {

struct WritePairs : Stage {
  Input<PairCounts> in{this, "pairs"};
  ResultFile table{this, "table", "histogram.csv", "Name of the CSV file"};
  ResultFile plot{this, "plot", "histogram.svg", "Name of the picture"};

  void process(Context& context) const override {
    const PairCounts& counts = context.get(in);
    std::ostream& out = context.result_file(*table) << "from,to,pairs\n";
    double bin = 0;
    for (const std::uint64_t pairs : shown_bins(counts)) {
      const double from = bin * counts.bin_width;
      fmt::print(out, "{:.14g},{:.14g},{}\n", from,
                 min(++bin * counts.bin_width, counts.max_distance), pairs);
    }
    context.result_file(*plot) << PairPlot(counts).svg();
  }
};

}  // namespace

HEADRACE_PLUGIN(points, registry) {
  registry.add<WritePairs>("write_pairs", "Write a histogram of pairs as CSV and SVG");
}
