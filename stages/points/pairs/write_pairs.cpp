// Writes a histogram of pairs as CSV, and plots it.
//   files: {use: points.write_pairs, from: pairs}
#include <headrace/context.hpp>
#include <headrace/plugin.hpp>
#include <headrace/points/pair_counts.hpp>
#include <headrace/table/histogram.hpp>
#include <ostream>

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
    write_histogram_csv(context.result_file(*table), "pairs",
                        {shown_bins(counts), counts.bin_width, 0, counts.max_distance});
    context.result_file(*plot) << PairPlot(counts).svg();
  }
};

}  // namespace

HEADRACE_PLUGIN(points, registry) {
  registry.add<WritePairs>("write_pairs", "Write a histogram of pairs as CSV and SVG");
}
