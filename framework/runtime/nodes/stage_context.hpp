// Connects a stage's calls on its context to the runtime.
#pragma once

#include <oneapi/tbb/parallel_for.h>

#include <cstring>
#include <headrace/context.hpp>
#include <optional>
#include <span>
#include <utility>

#include "device/memory.hpp"
#include "runtime/items.hpp"
#include "runtime/nodes/node.hpp"

namespace headrace {

/// Implements `Context`. The `Interface` is `Context` itself, or `Feed`, which derives from it.
template <class Interface>
class StageContext : public Interface {
  using Part = typename Interface::Part;
  using Scope = typename Interface::Scope;

 public:
  StageContext(Node& its_node, std::shared_ptr<Stream> stream, std::span<const Message> inputs = {},
               std::optional<std::uint64_t> first_row = std::nullopt)
      : node(its_node), cuda_stream(std::move(stream)), inputs_(inputs), first_row_(first_row) {
    if (node.device == Device::cuda) node.session.resources.gpu->make_current();
  }

  /// Returns the items that were put, indexed by output port. The list is empty if nothing was put.
  std::vector<Item> take_outputs() { return std::exchange(outputs_, {}); }

  std::uint64_t first_row() const override {
    if (!first_row_) throw Error("row numbers are only known with Need::in_order");
    return *first_row_;
  }

  std::vector<std::string> feeders(const InputPort& port) const override {
    std::vector<std::string> names;
    while (const auto link = node.link_of(port.index, names.size())) {
      names.push_back(node.planned.inputs[*link].text);
    }
    return names;
  }

  bool is_used(const OutputPort& port) const override { return node.is_used(port.index); }

  Item select(const Item& from, std::span<const std::uint32_t> rows) override {
    return headrace::select(from, rows, cuda_stream, node.session);
  }
  Item concatenate(std::span<const Item> parts) override {
    return headrace::concatenate(parts, cuda_stream, node.session);
  }

  const WorkItem& work_item() const override { return node.session.job.item; }
  std::span<const FinishedResult> results() const override { return node.session.job.results; }
  std::span<const LeftOutResult> results_left_out() const override {
    return node.session.job.results_left_out;
  }
  const std::filesystem::path& earlier_result() const override {
    return node.session.job.earlier_result;
  }

  Device device() const override { return node.device; }
  CUstream_st* stream() const override {
    return node.device == Device::cuda ? cuda_stream->handle() : nullptr;
  }
  CUctx_st* cuda_context() const override {
    return node.device == Device::cuda ? node.session.resources.gpu->context() : nullptr;
  }
  std::size_t free_device_bytes() const override {
    return node.device == Device::cuda ? node.session.resources.gpu->free_bytes() : 0;
  }
  std::uint64_t most_host_bytes() const override {
    return node.session.resources.host_limits.bytes;
  }
  int threads() const override { return node.session.resources.threads; }

  void split(std::size_t count, std::size_t grain,
             const std::function<void(std::size_t, std::size_t)>& body) override {
    if (count == 0) return;
    if (count <= grain || threads() == 1) return body(0, count);
    // The loop is isolated, so that a thread which waits here, perhaps with a lock held, runs no
    // other stage's tasks.
    node.session.resources.arena.execute([&] {
      tbb::this_task_arena::isolate([&] {
        tbb::task_group_context own(tbb::task_group_context::isolated);
        tbb::parallel_for(
            tbb::blocked_range<std::size_t>(0, count, max<std::size_t>(grain, 1)),
            [&](const auto& range) {
              body(range.begin(), range.end());
              node.session.note_progress();
            },
            own);
      });
    });
  }

  void check_cancelled() const override {
    if (node.session.stopped()) throw Cancelled();
  }

  void keep_going() const override {
    check_cancelled();
    node.session.note_progress();
  }

  void upload(std::span<std::byte> to, const Context::Fill& fill) override {
    if (to.empty()) return;
    if (node.device == Device::cpu) return fill(0, to);
    node.session.transfer(Device::cuda, to.size(), *cuda_stream,
                          [&] { cuda_stream->upload(to, fill); });
  }

  void wait() override {
    if (node.device == Device::cuda) cuda_stream->drain();
  }

  void ask_for_large_inputs(int count) override {
    if (node.session.job.progress != nullptr) {
      node.session.job.progress->large_inputs_wanted = count;
    }
  }
  void announce(std::string_view message) override {
    if (node.session.job.announce) node.session.job.announce(message);
  }
  void record(std::string_view name, double value, std::string_view text) override {
    node.session.record({std::string(name), value, std::string(text)});
  }
  void warn(std::string_view code, std::string_view message, std::uint64_t count) override {
    node.session.warn({std::string(code), std::string(message), count}, false, &node);
  }
  void damaged(std::string_view code, std::string_view message, std::uint64_t count) override {
    node.session.warn({std::string(code), std::string(message), count}, true, &node);
  }

  std::ostream& result_file(const std::string& name) override {
    return node.session.result_file(name, node.planned.name);
  }

  void close_result_file(const std::string& name) override { node.session.close_result_file(name); }
  std::unique_ptr<std::iostream> spool() override { return node.session.spool(); }

  const Format* find_format(const std::filesystem::path& file,
                            std::string_view family) const override {
    return node.session.catalog.find_format(file, family);
  }
  std::vector<const Extension*> find_extensions(std::string_view kind,
                                                std::string_view key) const override {
    return node.session.catalog.find_extensions(kind, key, node.device);
  }
  void require_memory(std::uint64_t bytes) override { node.require_memory(bytes); }

  Attempt attempt() const override { return node.session.job.attempt; }
  bool claim_memory(std::uint64_t bytes, Device where) override {
    return node.claim_memory(bytes, where);
  }

 protected:
  const Item& received(std::size_t port, std::size_t stream, Part part) const override {
    static const Item nothing;
    if (inputs_.empty()) throw Error("inputs can only be read in process");
    const std::optional<std::size_t> link = node.link_of(port, stream);
    if (!link) return nothing;
    const Message& message = inputs_[*link];
    if (part == Part::batch) return message.item;
    return part == Part::before ? message.before : message.after;
  }

  void send(std::size_t port, Item item) override {
    const auto& ports = node.stage->outputs();
    if (ports[port]->gives == Gives::once) return node.hold_output(port, std::move(item));
    outputs_.resize(ports.size());
    if (outputs_[port]) throw Error("an output was put twice for one batch");
    outputs_[port] = std::move(item);
  }

  Buffer allocate_bytes(std::size_t size, Device where) override {
    return where == Device::cuda ? device_buffer(size, cuda_stream) : host_buffer(size);
  }

  void fetch(std::span<const std::byte> from, std::byte* to) override {
    if (node.device == Device::cpu) {
      std::memcpy(to, from.data(), from.size());
      return;
    }
    node.session.transfer(Device::cpu, from.size(), *cuda_stream,
                          [&] { cuda_stream->download(from, to); });
    node.session.note_progress();
  }

  void* find_or_make(Scope scope, std::string_view key, typename Interface::Maker maker) override {
    return (scope == Scope::input ? node.state : node.session.resources.services)
        .find_or_make(key, maker);
  }

  Node& node;
  const std::shared_ptr<Stream> cuda_stream;

 private:
  std::span<const Message> inputs_;
  std::optional<std::uint64_t> first_row_;
  std::vector<Item> outputs_;
};

}  // namespace headrace
