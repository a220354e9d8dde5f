// Regroups a stream of any type into batches of one size, as a model needs them.
//   batches: {use: stream.rebatch, from: tensors, with: {size: 32}}
#include <headrace/context.hpp>
#include <headrace/plugin.hpp>
#include <headrace/rebatching.hpp>

using namespace headrace;

namespace {

struct Rebatch : Source {
  Input<Batch> in{this, "rows", Need::in_order, Placement::anywhere};
  OutputLike out{this, "rows", in};
  Option<int> size{this, "size", 32,
                   "The rows in a batch; only the last, or one before a change of shape, has fewer",
                   at_least(1)};

  double cpu_seconds(Workloads /*work*/) const override { return 0; }

  void produce(Feed& feed) const override {
    BatchEmitter emitter(feed);
    BatchFiller filler(feed, *size, [&](const Item& batch) {
      feed.put(out, batch);
      emitter.emit(*batch.batch);
    });
    while (feed.next(in)) filler.add(feed.item(in));
    filler.flush();
    emitter.close();
  }
};

}  // namespace

HEADRACE_PLUGIN(stream, registry) {
  registry.add<Rebatch>("rebatch", "Regroup rows into batches of one size").suits_any_device = true;
}
