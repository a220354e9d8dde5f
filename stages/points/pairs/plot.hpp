// Draws a histogram of pairs as an SVG picture.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <headrace/markup.hpp>
#include <headrace/points/pair_counts.hpp>
#include <headrace/rounding.hpp>
#include <headrace/wording.hpp>
#include <numeric>

namespace headrace::points {

/// Returns every bin that starts below the maximum distance. Without a maximum, it returns the bins
/// up to the last one that has pairs.
inline std::span<const std::uint64_t> shown_bins(const PairCounts& counts) {
  auto bins = counts.pairs();
  const auto is_spare = [&](double bin) {
    return counts.max_distance == HUGE_VAL ||
           bin * counts.bin_width >= counts.max_distance * (1 - 1e-14);
  };
  while (!bins.empty() && bins.back() == 0 && is_spare(static_cast<double>(bins.size() - 1))) {
    bins = bins.first(bins.size() - 1);
  }
  return bins;
}

inline std::string pairs_caption(const PairCounts& counts) {
  const std::uint64_t total = std::reduce(counts.pairs().begin(), counts.pairs().end());
  return counted(total, "pair") +
         (counts.max_distance < HUGE_VAL ? fmt::format(" within {:g}", counts.max_distance) : "");
}

class PairPlot {
 public:
  explicit PairPlot(const PairCounts& counts) : counts_(counts) {
    const auto bins = shown_bins(counts);
    const std::size_t joined =
        bins.size() <= most_bars
            ? 1
            : std::lround(round_up_125(static_cast<double>(bins.size()) / most_bars));
    bars_.resize(max<std::size_t>(divide_up(bins.size(), joined), 1));
    for (std::size_t i = 0; i < bins.size(); ++i) bars_[i / joined] += static_cast<double>(bins[i]);
    bar_width_ = counts.bin_width * static_cast<double>(joined);
    furthest_ = min(bar_width_ * static_cast<double>(bars_.size()), counts.max_distance);
    highest_ = max(std::ranges::max(bars_), 1.0) * 1.05;
  }

  std::string svg() const {
    const std::string units = counts_.units == "unknown" ? "the file's units" : counts_.units;
    return fmt::format(
        R"svg(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 840 440" role="img" font-family="sans-serif" font-size="14" text-anchor="middle">
<title>Histogram of distances between points</title>
<rect width="840" height="440" fill="#fff"/>
{}<path d="{}" fill="#0b62c4"/>
<path d="M{left} {top}V{bottom}H{right}" fill="none" stroke="#1b1f24"/>
<text x="450" y="28" font-size="17">{}</text>
<text x="450" y="426">Distance ({})</text>
<text transform="translate(22 212) rotate(-90)">Pairs in each {:g} of distance</text>
</svg>
)svg",
        ticks(), outline(), pairs_caption(counts_), escaped(units), bar_width_,
        fmt::arg("left", left), fmt::arg("top", top), fmt::arg("bottom", bottom),
        fmt::arg("right", right));
  }

 private:
  static constexpr std::size_t most_bars = 720;
  static constexpr double left = 90;
  static constexpr double right = 810;
  static constexpr double top = 44;
  static constexpr double bottom = 380;

  double x_of(double distance) const {
    return left + (right - left) * min(distance / furthest_, 1.0);
  }
  double y_of(double pairs) const { return bottom - (bottom - top) * pairs / highest_; }

  std::string outline() const {
    std::string path = fmt::format("M{} {}", left, bottom);
    for (std::size_t i = 0; i < bars_.size(); ++i) {
      path += fmt::format("V{:.1f}H{:.1f}", y_of(bars_[i]),
                          x_of(bar_width_ * static_cast<double>(i + 1)));
    }
    return fmt::format("{}V{}Z", path, bottom);
  }

  static std::string short_count(double count) {
    std::size_t thousands = 0;
    for (; count >= 1000; count /= 1000) ++thousands;
    return fmt::format("{:g}{}", count,
                       std::array{"", " k", " M", " G", " T", " P", " E"}.at(thousands));
  }

  std::string ticks() const {
    std::string marks;
    const double rise = max(round_up_125(highest_ / 7), 1.0);
    for (int i = 0; i * rise <= highest_; ++i) {
      marks += fmt::format(
          R"(<path d="M{0} {1:.1f}H{2}" stroke="#d1d9e0"/><text x="{0}" dx="-8" y="{1:.1f}" dy="5" text-anchor="end">{3}</text>{4})",
          left, y_of(i * rise), right, short_count(i * rise), '\n');
    }
    const double step = round_up_125(furthest_ / 10);
    for (int i = 0; i <= 10 && i * step <= furthest_ * (1 + 1e-14); ++i) {
      marks += fmt::format(
          R"(<path d="M{0:.1f} {1}v6" stroke="#1b1f24"/><text x="{0:.1f}" y="{1}" dy="22">{2:g}</text>{3})",
          x_of(i * step), bottom, i * step, '\n');
    }
    return marks;
  }

  const PairCounts& counts_;
  std::vector<double> bars_;
  double bar_width_;
  double furthest_;
  double highest_;
};

}  // namespace headrace::points
