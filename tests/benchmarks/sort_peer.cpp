// The baseline for points.octree. It only sorts the octree's keys, which on a GPU is done by CUB.
#include <headrace/parallel.hpp>
#include <headrace/plugin.hpp>
#include <headrace/points/cloud.hpp>
#include <headrace/points/octree.hpp>

using namespace headrace;

struct Codes : Stage {
  Input<PointCloud> in{this, "cloud"};
  Input<Octree> octree{this, "octree"};
  Output<Octree> out{this, "codes"};

  void process(Context& context) const override {
    const auto positions = context.get(in).positions();
    const points::OctreeGrid grid = points::OctreeView(context.get(octree)).grid;
    Octree unsorted = context.get(octree);
    unsorted.buffers = {context.buffer<std::uint64_t>(positions.size()),
                        context.buffer<std::uint32_t>(positions.size())};
    const auto codes = unsorted.buffers[0].as<std::uint64_t>();
    const auto order = unsorted.buffers[1].as<std::uint32_t>();
    for_each(context, codes.size(), [=] HEADRACE_ANYWHERE(std::size_t i) {
      codes[i] = grid.code_of(positions[i]);
      order[i] = static_cast<std::uint32_t>(i);
    });
    context.put(out, std::move(unsorted));
  }
};

/// Sorts the codes in place, since no other stage reads them.
struct Sort : Stage {
  Input<Octree> in{this, "codes"};

  void process(Context& context) const override {
    Octree own = context.get(in);
    sort(context, own.buffers[0].as<std::uint64_t>(), own.buffers[1].as<std::uint32_t>(),
         3 * own.depth);
  }
};

HEADRACE_PLUGIN(peer, registry) {
  registry.add<Codes>("codes", "Make a cloud's Morton codes");
  registry.add<Sort>("sort", "Sort them");
}
