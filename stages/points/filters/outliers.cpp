// Removes the points that lie apart from the others, or marks them as noise, by the rules of PDAL's
// filters.outlier.
//   clean: {use: points.outliers, from: cloud, with: {k: 8, deviations: 2}}
#include <headrace/parallel.hpp>
#include <headrace/plugin.hpp>
#include <headrace/points/cloud.hpp>
#include <headrace/points/crs.hpp>
#include <headrace/points/editing.hpp>
#include <headrace/points/layout.hpp>
#include <headrace/points/search.hpp>

using namespace headrace;
using namespace headrace::points;

namespace {

/// Each row's mean distance from its k nearest others. It is infinite if fewer are near enough.
std::span<double> mean_distances(Context& context, const Question& question) {
  const auto means = context.scratch<double>(question.data.count);
  find_exactly(context, question, [&](const Answers answers) {
    double* to = means.data();
    const auto average = [=] HEADRACE_ANYWHERE(std::size_t i) {
      double sum = 0;
      for (const Neighbour& neighbour : answers.of(i)) sum += neighbour.distance;
      to[answers.rows[i]] = sum / static_cast<double>(answers.k);
    };
    for_each(context, answers.rows.size(), average, 4096);
  });
  return means;
}

/// Of the values less `centre`, or of their squares. The order of adding is the same on any device.
double sum_of(Context& context, std::span<const double> values, double centre, bool squares) {
  constexpr std::size_t part = 64;
  do {
    const auto sums = context.scratch<double>(divide_up(values.size(), part));
    const auto add_part = [=] HEADRACE_ANYWHERE(std::size_t i) {
      double sum = 0;
      for (std::size_t k = i * part; k < headrace::min((i + 1) * part, values.size()); ++k) {
        sum += (values[k] - centre) * (squares ? values[k] - centre : 1);
      }
      sums[i] = sum;
    };
    for_each(context, sums.size(), add_part, 1024);
    values = sums;
    centre = 0;
    squares = false;
  } while (values.size() > 1);
  return context.read(values.data());
}

struct IsSound {
  HEADRACE_ANYWHERE bool operator()(std::size_t row) const { return means[row] <= most; }

  std::span<const double> means;
  double most;
};

PointCloud classified(Context& context, const PointCloud& cloud, IsSound is_sound) {
  constexpr double low_noise = 7;  // LAS's class.
  PointCloud marked = with_attributes(context, cloud, {"classification"}, Scalar::uint8, false);
  const Attribute kind(marked, "classification");
  // The field's bytes as they should become, and which of their bits are its own.
  std::array<std::byte, 8> bytes{};
  Slot alone = kind.slot;
  alone.offset = 0;
  alone.write(low_noise, bytes.data());
  const auto own =
      static_cast<std::byte>(alone.bits == 0 ? 0xff : ((1U << alone.bits) - 1) << alone.shift);
  const std::size_t size = size_of(alone.scalar);
  for_each(context, cloud.count, [=] HEADRACE_ANYWHERE(std::size_t row) {
    std::byte* field = kind.records + row * kind.stride + kind.slot.offset;
    for (std::size_t i = 0; i < size && !is_sound(row); ++i) {
      field[i] = (field[i] & ~own) | bytes[i];
    }
  });
  return marked;
}

struct Outliers : Stage {
  Input<PointCloud> in{this, "cloud"};
  Output<PointCloud> out{this, "cloud"};
  Option<int> k{this, "k", 8, "Neighbours that a point is judged by", between(1, most_neighbours)};
  Option<double> deviations{
      this, "deviations", 2,
      "An outlier's mean distance from them is this many standard deviations above the cloud's",
      at_least(0)};
  Option<double> radius{
      this, "radius", 0,
      "If not 0, an outlier is instead a point with fewer than k others nearer than this",
      at_least(0)};
  Option<std::string> action{this, "action", "remove",
                             "What is done with outliers; classify gives them LAS's class 7",
                             one_of({"remove", "classify"})};

  double cpu_seconds(Workloads work) const override { return (200e-9 + 45e-9 * k) * work[0].rows; }

  void process(Context& context) const override {
    const PointCloud& cloud = context.get(in);
    require_lengths(cloud);
    if (cloud.count <= (radius > 0 ? 0U : 1U)) return context.put(out, cloud);
    const IsSound is_sound = radius > 0 ? by_radius(context, cloud) : by_statistics(context, cloud);
    PointCloud clean = *action == "remove" ? subset(context, cloud, is_sound)
                                           : classified(context, cloud, is_sound);
    if (clean.count == 0) {
      context.warn("no_points", "every point is an outlier by these settings", 1);
    }
    context.put(out, std::move(clean));
  }

  IsSound by_radius(Context& context, const PointCloud& cloud) const {
    return {mean_distances(context, {cloud, {}, k, std::nextafter(radius * radius, 0)}),
            std::numeric_limits<double>::max()};
  }

  IsSound by_statistics(Context& context, const PointCloud& cloud) const {
    const auto count = static_cast<double>(cloud.count);
    const auto means = mean_distances(
        context, {cloud, {}, static_cast<int>(min<std::size_t>(k, cloud.count - 1))});
    const double mean = sum_of(context, means, 0, false) / count;
    if (!std::isfinite(mean)) throw Error("some points lie too far from the others to be measured");
    // Where all are alike but for rounding, none stands out.
    const double spread = deviations * std::sqrt(sum_of(context, means, mean, true) / (count - 1));
    return {means, mean + max(spread, 1e-12 * mean)};
  }
};

}  // namespace

HEADRACE_PLUGIN(points, registry) {
  registry.add<Outliers>("outliers", "Remove or mark the points that lie apart");
}
