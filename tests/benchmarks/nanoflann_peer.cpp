// The CPU baseline for points.neighbours. It builds nanoflann's tree and finds 8 neighbours of each
// point, on the same threads.
#include <headrace/parallel.hpp>
#include <headrace/plugin.hpp>
#include <headrace/points/cloud.hpp>
#include <nanoflann.hpp>

using namespace headrace;

namespace {

struct Rows {
  std::size_t kdtree_get_point_count() const { return values.size() / 3; }
  double kdtree_get_pt(std::size_t row, std::size_t axis) const { return values[3 * row + axis]; }
  template <class Box>
  bool kdtree_get_bbox(Box& /*unknown*/) const {
    return false;
  }

  std::span<const double> values;
};

struct Nanoflann : Stage {
  Input<Coordinates> in{this, "points"};

  void process(Context& context) const override {
    constexpr std::size_t k = 9;  // The point finds itself too.
    const Rows rows{context.get(in).values()};
    nanoflann::KDTreeSingleIndexAdaptorParams settings;
#if NANOFLANN_VERSION >= 0x150
    settings.n_thread_build = context.threads();
#endif
    const nanoflann::KDTreeSingleIndexAdaptor<nanoflann::L2_Simple_Adaptor<double, Rows>, Rows, 3>
        tree(3, rows, settings);
    const std::size_t count = rows.kdtree_get_point_count();
    const auto indices = context.scratch<std::uint32_t>(count * k);
    const auto squares = context.scratch<double>(count * k);
    const auto search = [&](std::size_t row) {
      tree.knnSearch(&rows.values[3 * row], k, &indices[row * k], &squares[row * k]);
    };
    for_each(context, count, search, 1024);
  }
};

}  // namespace

HEADRACE_PLUGIN(peer, registry) { registry.add<Nanoflann>("nanoflann", "Find 8 neighbours"); }
