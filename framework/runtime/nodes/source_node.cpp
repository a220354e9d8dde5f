#include "runtime/nodes/source_node.hpp"

#include <chrono>
#include <mutex>

#include "runtime/nodes/stage_context.hpp"

namespace headrace {

void Feed::fill_runs(std::size_t count, std::size_t threads,
                     const std::function<void(Feed&, Run, std::size_t)>& fill) {
  std::mutex mutex;
  std::size_t next = 0;
  const auto work = [&](Feed& own) {
    for (std::unique_lock lock(mutex); next < count; lock.lock()) {
      const std::size_t index = next++;
      const Run run = own.open_run();
      lock.unlock();
      fill(own, run, index);
      own.close(run);
    }
  };
  std::vector<std::jthread> workers(min(threads, count));
  for (auto& worker : workers) {
    worker = std::jthread([&] {
      try {
        work(*fork());
      } catch (...) {
        fail(std::current_exception());
      }
    });
  }
  workers.clear();
  check_cancelled();
}

class SourceNode::SourceFeed final : public StageContext<Feed> {
 public:
  SourceFeed(SourceNode& source, std::shared_ptr<Stream> stream)
      : StageContext(source, stream ? std::move(stream) : source.lease_stream(), source.current_),
        source_(source),
        span_(source.session.job.trace, source.planned.name.c_str()) {
    source.attach_stream(cuda_stream);
  }

  Run open_run() override {
    const TraceSpan span(node.session.job.trace, held_back);
    return untimed([&] { return source_.flow_control_.open_run(); });
  }

  void emit(Run run) override {
    Emission items = take_outputs();
    release_scratch();
    if (!node.session.job.rebatch) return submit(next_batch(run), std::move(items));
    for (Emission& piece : node.session.job.rebatch(items)) {
      submit(next_batch(run), std::move(piece));
    }
  }

  void close(Run run) override { submit(source_.flow_control_.end_run(run), {}); }
  void end() { submit(source_.flow_control_.end_stream(), {}); }

  bool next(const InputPort& port, std::size_t stream) override {
    const std::optional<std::size_t> link = node.link_of(port.index, stream);
    if (!link) return false;
    Item& item = source_.current_[*link].item = {};
    item = untimed([&] { return source_.inputs_.take(*link); });
    if (node.device == Device::cuda) share_with(item, cuda_stream);
    return static_cast<bool>(item);
  }

  void in_order(std::function<void()> work) override { ordered_work_ = std::move(work); }
  bool are_keys_awaited() const override { return node.session.awaits_keys; }

  bool is_needed(const RowKey& previous, const RowKey& row, const RowKind& kind) const override {
    return node.is_needed_later(previous, row, kind);
  }

  std::shared_ptr<void> stream_owner() const override { return cuda_stream; }

  std::unique_ptr<Feed> fork_on(std::shared_ptr<void> stream_owner) override {
    return std::make_unique<SourceFeed>(source_,
                                        std::static_pointer_cast<Stream>(std::move(stream_owner)));
  }

  void fail(std::exception_ptr error) override { node.session.fail(node.planned, error); }

  std::optional<std::vector<std::string>> attributes_wanted(const OutputPort& port) const override {
    return node.attributes_wanted(port.index, port.type);
  }

  void expect(std::uint64_t rows) override {
    if (source_.progress_ != nullptr) source_.progress_->expected = rows;
  }

  void ask_for_inputs(int count) override {
    if (node.session.job.progress != nullptr) node.session.job.progress->inputs_wanted = count;
  }

  void name_decoder(std::string_view name) override { node.session.name_decoder(name); }

 protected:
  void send(std::size_t port, Item item) override {
    if (port == 0 && source_.progress_ != nullptr) source_.progress_->rows += item.batch->count;
    StageContext::send(port, std::move(item));
  }

 private:
  static constexpr const char* held_back = "held back by later stages";

  Message next_batch(Run run) {
    const TraceSpan span(node.session.job.trace, held_back);
    return untimed([&] { return source_.flow_control_.next_batch(run); });
  }

  /// A source with inputs lasts as long as the stages around it, so its time leaves out its waits.
  template <class Wait>
  std::invoke_result_t<Wait> untimed(const Wait& wait) {
    if (node.planned.info->inputs.empty()) return wait();
    const auto begun = std::chrono::steady_clock::now();
    auto awaited = wait();
    source_.nanoseconds -=
        std::chrono::nanoseconds(std::chrono::steady_clock::now() - begun).count();
    return awaited;
  }

  void submit(Message envelope, Emission items) {
    envelope.stream = cuda_stream;
    {
      // The work is done before its message is sent, so a stage that has seen all earlier messages
      // finds the keys settled.
      const std::lock_guard lock(source_.order_mutex_);
      source_.ordered_work_.add(envelope.header, std::exchange(ordered_work_, nullptr),
                                [](const std::function<void()>& work) {
                                  if (work) work();
                                });
    }
    node.session.add_work();
    source_.entry_.gateway().try_put({std::move(envelope), std::move(items)});
  }

  SourceNode& source_;
  TraceSpan span_;
  std::function<void()> ordered_work_;
};

SourceNode::SourceNode(Session& its_session, const PlannedStage& its_plan, Device its_device,
                       std::unique_ptr<Stage> its_stage, FlowControl& flow_control,
                       Progress* progress)
    : Node(its_session, its_plan, its_device, std::move(its_stage)),
      flow_control_(flow_control),
      progress_(progress),
      inputs_(session, planned, stage->reads_keys()),
      current_(planned.inputs.size()),
      entry_(session.graph, tbb::flow::serial,
             [](tbb::flow::continue_msg, Entry::gateway_type&) {}),
      dispatcher_(session.graph, tbb::flow::unlimited, [this](PendingEmission pending) {
        session.handle(planned, [&] { send(pending.envelope, pending.items); });
      }) {
  tbb::flow::make_edge(entry_, dispatcher_);
}

Receiver SourceNode::input(std::size_t link) {
  return [this, link](const Message& message) { inputs_.add(link, message); };
}

void SourceNode::launch() {
  session.add_work();
  try {
    thread_ = std::jthread([this] {
      session.guard(planned, [&] { produce(); });
      inputs_.close();
      current_.clear();
      session.end_work();
    });
  } catch (const std::system_error&) {
    session.end_work();
    throw;
  }
}

void SourceNode::produce() {
  for (std::size_t link = 0; link < current_.size(); ++link) {
    if (planned.inputs[link].option) current_[link].item = inputs_.take(link);
  }
  start_with_options(current_);
  const auto begun = std::chrono::steady_clock::now();
  SourceFeed feed(*this, nullptr);
  static_cast<const Source&>(*stage).produce(feed);
  inputs_.close();
  feed.check_cancelled();
  feed.end();
  nanoseconds += std::chrono::nanoseconds(std::chrono::steady_clock::now() - begun).count();
  nanoseconds =
      max<std::int64_t>(nanoseconds.load(), 0);  // Several threads may have waited at once.
  finish();
}

}  // namespace headrace
