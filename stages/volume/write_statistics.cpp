// Writes a volume's statistics as JSON, and its histogram as CSV.
//   files: {use: volume.write_statistics, from: statistics}
#include <cmath>
#include <headrace/context.hpp>
#include <headrace/plugin.hpp>
#include <headrace/table/histogram.hpp>
#include <headrace/volume/summaries.hpp>
#include <nlohmann/json.hpp>
#include <ostream>

using namespace headrace;
using namespace headrace::volume;

namespace {

struct WriteStatistics : Stage {
  Input<Statistics> in{this, "statistics"};
  ResultFile figures{this, "figures", "statistics.json", "The name of the JSON file"};
  ResultFile table{this, "table", "histogram.csv", "The name of the CSV file"};

  void process(Context& context) const override {
    const Statistics& statistics = context.get(in);
    const Moments& moments = statistics.moments;
    const nlohmann::ordered_json json = {
        {"format", 1},
        {"voxels", statistics.voxels},
        {"not_finite", statistics.voxels - static_cast<std::uint64_t>(moments.count)},
        {"min", moments.minimum},
        {"max", moments.maximum},
        {"sum", moments.sum},
        {"mean", moments.sum / moments.count},
        {"deviation", std::sqrt(moments.squared_deviations / moments.count)}};
    context.result_file(*figures) << json.dump(2) << '\n';
    write_histogram_csv(context.result_file(*table), "voxels",
                        {statistics.bins(), statistics.bin_width, statistics.first_bin});
  }
};

}  // namespace

HEADRACE_PLUGIN(volume, registry) {
  registry.add<WriteStatistics>("write_statistics", "Write a volume's statistics and histogram");
}
