#include <fmt/format.h>

#include <headrace/table/histogram.hpp>
#include <ostream>

namespace headrace {

void write_histogram_csv(std::ostream& out, std::string_view counted, const HistogramBins& bins) {
  out << "from,to," << counted << '\n';
  for (std::size_t i = 0; i < bins.counts.size(); ++i) {
    const double bin = bins.first_bin + static_cast<double>(i);
    out << fmt::format("{:.14g},{:.14g},{}\n", bin * bins.bin_width,
                       min((bin + 1) * bins.bin_width, bins.upper_limit), bins.counts[i]);
  }
}

}  // namespace headrace
