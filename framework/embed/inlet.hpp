// Carries the batches that a program pushes to a source in the graph.
#pragma once

#include <headrace/queue.hpp>

namespace headrace {

struct Inlet {
  explicit Inlet(const DataType& its_type) : type(its_type) {}

  const DataType& type;
  BoundedQueue<Item> batches{1};
};

/// Emits each batch as a run of its own, so that a whole window of batches is processed at once.
class InletSource final : public Source {
 public:
  explicit InletSource(Inlet& inlet) : inlet_(inlet), out_(this, inlet.type) {}

  void produce(Feed& feed) const override {
    while (std::optional<Item> item = inlet_.batches.pop(feed)) {
      const Run run = feed.open_run();
      feed.put(out_, std::move(*item));
      feed.emit(run);
      feed.close(run);
    }
  }

 private:
  struct Port : OutputPort {
    Port(Stage* stage, const DataType& its_type)
        : OutputPort(stage, "batches", its_type, Gives::each_batch, Placement::with_stage) {}
  };

  Inlet& inlet_;
  Port out_;
};

}  // namespace headrace
