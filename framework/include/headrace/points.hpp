// Point clouds, and what is made from them.
#pragma once

#include <headrace/point_layout.hpp>

namespace headrace {

/// A stretch of a file's points. Their coordinates are finite.
struct HEADRACE_API PointRecords : Batch {
  static constexpr DataType type{"point records", "Points as their file stores them", Weight::bulky,
                                 &Batch::type};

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
                                 Weight::bulky, &PointRecords::type};
  using PointRecords::PointRecords;

  std::span<Vector> positions() { return view<Vector>(1); }
  std::span<const Vector> positions() const { return view<Vector>(1); }
  std::vector<std::size_t> row_bytes() const override { return {layout->stride, sizeof(Vector)}; }

  CloudSummary summary;
};

/// Points as bare rows of numbers. A row with a number that is not finite is no point, but counts.
struct HEADRACE_API Coordinates : Batch {
  static constexpr DataType type{"coordinates", "Points in 2 to 8 dimensions, without attributes",
                                 Weight::bulky, &Batch::type};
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

struct HEADRACE_API NearestPoints : Table {
  static constexpr DataType type{"nearest points",
                                 "Each row's neighbours, nearest first; -1 and infinity for none",
                                 Weight::bulky, &Table::type};

  explicit NearestPoints(std::size_t k = 1)
      : Table("point", {{"index", Scalar::int64, k}, {"distance", Scalar::float64, k}}) {}

  auto indices() { return view<std::int64_t>(0); }
  auto indices() const { return view<std::int64_t>(0); }
  auto distances() { return view<double>(1); }
  auto distances() const { return view<double>(1); }
};

/// Row i counts the pairs with floor(distance / bin_width) = i.
struct HEADRACE_API PairCounts : Batch {
  static constexpr DataType type{"pair counts", "How many pairs of points lie how far apart",
                                 Weight::light, &Batch::type};

  auto pairs() { return view<std::uint64_t>(0); }
  auto pairs() const { return view<std::uint64_t>(0); }
  std::vector<std::size_t> row_bytes() const override { return {sizeof(std::uint64_t)}; }

  double bin_width = 1;
  double max_distance = HUGE_VAL;
  std::uint64_t points = 0;  ///< In the first cloud.
  std::string units = "unknown";
};

/// Leaves of one size, as tables. Nodes are numbered breadth first, branches before leaves, and
/// child c of a branch is first_child + popcount(mask & ((1 << c) - 1)). Bit 0 of c is x, and bit 2
/// is z.
struct HEADRACE_API Octree : Batch {
  static constexpr DataType type{"octree", "A cloud's points, by cubic leaves", Weight::bulky,
                                 &Batch::type};
  static constexpr int most_depth = 21;

  auto masks() const { return view<std::uint8_t>(0); }
  auto first_children() const { return view<std::uint32_t>(1); }
  /// The Morton codes of floor((position - origin) / edge), ascending.
  auto leaf_keys() const { return view<std::uint64_t>(2); }
  /// Leaf i holds order[leaf_starts[i]] up to order[leaf_starts[i + 1]].
  auto leaf_starts() const { return view<std::uint32_t>(3); }
  /// The cloud's rows. Strays that lie too far away for the tree come last, in no leaf.
  auto order() const { return view<std::uint32_t>(4); }

  Vector origin{};
  double edge = 1;
  int depth = 0;
};

struct HEADRACE_API RayHits : Table {
  static constexpr DataType type{"ray hits", "The first leaf on each ray; -1 and infinity for none",
                                 Weight::light, &Table::type};

  RayHits() : Table("ray", {{"leaf", Scalar::int64}, {"distance", Scalar::float64}}) {}

  auto leaves() { return view<std::int64_t>(0); }
  auto leaves() const { return view<std::int64_t>(0); }
  auto distances() { return view<double>(1); }
  auto distances() const { return view<double>(1); }
};

/// One place to look from. It has one row, and no buffers.
struct HEADRACE_API Viewpoint : Batch {
  static constexpr DataType type{"viewpoint", "A place and a direction to look from", Weight::bulky,
                                 &Batch::type};

  Pose pose;
  bool has_eye = false;  ///< Else the cloud's own standpoint is taken.
  std::string reason;    ///< Where the pose came from.
  std::string folder;    ///< For its pictures, within the result; may be empty.
};

/// Six square 90° pictures from one viewpoint: front, left, back, right, up and down.
struct HEADRACE_API Views : Batch {
  static constexpr DataType type{"views", "Colour and range on the six faces of a cube",
                                 Weight::bulky, &Batch::type};
  static constexpr int faces = 6;
  using Colour = std::array<std::uint8_t, 3>;

  explicit Views(int its_size = 0) : size(its_size) {}

  auto colours() { return view<Colour>(0); }
  auto colours() const { return view<Colour>(0); }
  /// NaN where nothing is drawn.
  auto ranges() { return view<float>(1); }
  auto ranges() const { return view<float>(1); }
  std::size_t face_pixels() const { return static_cast<std::size_t>(size) * size; }
  std::vector<std::size_t> row_bytes() const override {
    return {faces * face_pixels() * sizeof(Colour), faces * face_pixels() * sizeof(float)};
  }

  int size;
  Viewpoint from;
  std::string method;
  std::string colouring;
  std::string units;
  double leaf = 0;
};

}  // namespace headrace
