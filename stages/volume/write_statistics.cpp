// Writes a volume's figures as JSON, and its histogram as CSV.
//   files: {use: volume.write_statistics, from: figures}
#include <fmt/ostream.h>

#include <headrace/headrace.hpp>
#include <nlohmann/json.hpp>

#include "volume/summaries.hpp"

using namespace headrace;
using namespace headrace::volume;

namespace {

struct WriteStatistics : Stage {
  Input<Statistics> in{this, "statistics"};
  ResultFile figures{this, "figures", "statistics.json", "Name of the JSON file"};
  ResultFile table{this, "table", "histogram.csv", "Name of the CSV file"};

  void process(Context& context) const override {
    const Statistics& statistics = context.get(in);
    const Moments& moments = statistics.moments;
    const nlohmann::ordered_json json = {
        {"format", 1},
        {"voxels", statistics.voxels},
        {"not_finite", statistics.voxels - static_cast<std::uint64_t>(moments.count)},
        {"min", moments.least},
        {"max", moments.most},
        {"sum", moments.sum},
        {"mean", moments.sum / moments.count},
        {"deviation", std::sqrt(moments.scatter / moments.count)}};
    context.result_file(*figures) << json.dump(2) << '\n';
    std::ostream& out = context.result_file(*table) << "from,to,voxels\n";
    double bin = statistics.first_bin;
    for (const std::uint64_t voxels : statistics.bins()) {
      fmt::print(out, "{:.14g},{:.14g},{}\n", bin * statistics.bin_width,
                 (bin + 1) * statistics.bin_width, voxels);
      bin += 1;
    }
  }
};

}  // namespace

HEADRACE_PLUGIN(volume, registry) {
  registry.add<WriteStatistics>("write_statistics", "Write a volume's figures and histogram");
}
