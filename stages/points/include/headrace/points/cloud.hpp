// Point clouds, and what is made from them.
#pragma once

#include <headrace/points/layout.hpp>

namespace headrace {

/// A stretch of a file's points. Their coordinates are finite.
struct HEADRACE_API PointRecords : Batch {
  static constexpr DataType type{"point records", "Points as their file stores them", Weight::bulky,
                                 &Batch::type, built_in};

  PointRecords() = default;
  explicit PointRecords(std::shared_ptr<const PointLayout> its_layout)
      : layout(std::move(its_layout)) {}

  std::span<std::byte> records() { return view<std::byte>(0); }
  std::span<const std::byte> records() const { return view<std::byte>(0); }
  std::vector<std::size_t> row_bytes() const override { return {layout->stride}; }
  bool matters_when_empty() const override { return layout != nullptr; }

  std::shared_ptr<const PointLayout> layout;
};

struct Range {
  double low = 0;
  double high = 0;
};

/// Estimates from a sample, which a few stray points do not move.
struct CloudSummary {
  Vector middle{};
  Vector standpoint{};  ///< At eye height, near the middle.
  double spacing = 0;   ///< Between neighbouring points.
  Range height;
  Range intensity;
  double brightest = 0;  ///< Of any colour channel.
};

struct HEADRACE_API PointCloud : PointRecords {
  static constexpr DataType type{"point cloud", "All points of an input, with their positions",
                                 Weight::bulky, &PointRecords::type, built_in};
  using PointRecords::PointRecords;

  std::span<Vector> positions() { return view<Vector>(1); }
  std::span<const Vector> positions() const { return view<Vector>(1); }
  std::vector<std::size_t> row_bytes() const override { return {layout->stride, sizeof(Vector)}; }

  CloudSummary summary;
};

/// Points as bare rows of numbers. A row with a number that is not finite is no point, but counts.
struct HEADRACE_API Coordinates : Batch {
  static constexpr DataType type{"coordinates", "Points in 2 to 8 dimensions, without attributes",
                                 Weight::bulky, &Batch::type, built_in};
  static constexpr int most_dimensions = 8;

  explicit Coordinates(int its_dimensions = 0) : dimensions(its_dimensions) {}

  auto values() { return view<double>(0); }
  auto values() const { return view<double>(0); }
  /// The rows in an order in which neighbours are near, if an octree gave one.
  auto order() const { return view<std::uint32_t>(1); }
  std::vector<std::size_t> row_bytes() const override { return {dimensions * sizeof(double)}; }

  int dimensions;                             ///< 0 if there was nothing to read.
  std::shared_ptr<const PointLayout> layout;  ///< The source's, for its units and system.
  double spacing = 0;                         ///< Between neighbouring points, if known.
};

}  // namespace headrace
