// This header declares the services that the runtime gives a stage while it runs.
#pragma once

#include <cstdint>
#include <cstring>
#include <exception>
#include <filesystem>
#include <functional>
#include <headrace/environment.hpp>
#include <headrace/error.hpp>
#include <headrace/stage.hpp>
#include <headrace/work_item.hpp>
#include <iosfwd>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <typeinfo>
#include <utility>
#include <vector>

namespace headrace {

/// A context gives one call of a stage its inputs, outputs, memory and result files. It is valid
/// only until that call returns.
class HEADRACE_API Context : public Environment {
 public:
  /// Returns the batch on an input port, which is already on this stage's device. An input with no
  /// rows reads as `port.empty`. Throws an `Error` outside `Stage::process`.
  template <class T>
  const T& get(const Input<T>& port) const {
    const Item& held = item(port);
    return held ? static_cast<const T&>(*held.batch) : port.empty;
  }

  /// Returns the batch of each stream that feeds a list port, in the pipeline's order.
  template <class T>
  std::vector<const T*> get_all(const InputList<T>& port) const {
    std::vector<const T*> batches(feeders(port).size());
    for (std::size_t stream = 0; stream < batches.size(); ++stream) {
      const Item& held = item(port, stream);
      batches[stream] = held ? static_cast<const T*>(held.batch.get()) : &port.empty;
    }
    return batches;
  }

  /// Returns an input's batch with its whole type, for an `OutputLike`. `stream` counts the streams
  /// of a list port.
  const Item& item(const InputPort& port, std::size_t stream = 0) const {
    return received(port.index, stream, Part::batch);
  }

  /// Returns the names of the stages that feed a port. There are none for an optional port that
  /// nothing feeds.
  virtual std::vector<std::string> feeders(const InputPort& port) const = 0;

  /// Returns whether any stage takes an output's batches.
  virtual bool is_used(const OutputPort& port) const = 0;

  /// Returns some rows of a batch with their keys, in the order given. The buffers stay on the
  /// device where they are. If there are no rows, the batch keeps its members.
  virtual Item select(const Item& from, std::span<const std::uint32_t> rows) = 0;
  template <class T>
  requires std::is_base_of_v<Batch, T> T select(const T& from,
                                                std::span<const std::uint32_t> rows) {
    return static_cast<const T&>(*select(Item::of(from), rows).batch);
  }

  /// Joins one or more batches of one type. Throws an `Error` if their rows differ in shape.
  virtual Item concatenate(std::span<const Item> parts) = 0;

  /// These two return the rows just before and just after the batch, for a port with
  /// `Need::neighbours`. They return null at the ends of the stream. They return fewer rows than
  /// the margin near those ends and where the rows change shape. The shape of the rows that they
  /// return may differ from the batch's.
  template <class T>
  const T* before(const Input<T>& port) const {
    return static_cast<const T*>(received(port.index, 0, Part::before).batch.get());
  }
  template <class T>
  const T* after(const Input<T>& port) const {
    return static_cast<const T*>(received(port.index, 0, Part::after).batch.get());
  }

  /// Returns how many rows of the stream came before this batch. Throws an `Error` unless an input
  /// has `Need::in_order`.
  virtual std::uint64_t first_row() const = 0;

  /// Sends a batch to an output port. Device work that writes the batch may still be queued. Throws
  /// an `Error` if the port has been given a batch for this call already.
  template <class T, class Given>
  requires std::is_base_of_v<T, Given>
  void put(const Output<T>& port, Given batch) { send(port.index, Item::of(std::move(batch))); }

  /// Sends a batch whose type is known only at run time. That type must be the port's.
  void put(const OutputPort& port, Item item) { send(port.index, std::move(item)); }

  /// Returns `T(arguments...)` with `count` uninitialised rows on this stage's device.
  template <class T, class... Arguments>
  T allocate(std::size_t count, Arguments&&... arguments) {
    return with_buffers(T(std::forward<Arguments>(arguments)...), count, device());
  }
  /// Does the same as `allocate`, but in host memory whatever the stage's device is.
  template <class T, class... Arguments>
  T allocate_on_host(std::size_t count, Arguments&&... arguments) {
    return with_buffers(T(std::forward<Arguments>(arguments)...), count, Device::cpu);
  }
  /// Returns a batch with the members and the row count of `model`, and with new, uninitialised
  /// buffers on this stage's device.
  template <class T>
  T allocate_like(const T& model) {
    return with_buffers(model, model.count, device());
  }

  /// Returns uninitialised memory for `count` values on this stage's device. Use it for a batch
  /// whose buffers you assemble yourself.
  template <class T>
  Buffer buffer(std::size_t count) {
    return allocate_bytes(count * sizeof(T), device());
  }

  /// Returns uninitialised memory for `count` values on this stage's device. It stays valid for all
  /// the work that this call of the stage queues, or in a source until the next `Feed::emit`.
  template <class T>
  std::span<T> scratch(std::size_t count) {
    return scratch_.emplace_back(allocate_bytes(count * sizeof(T), device())).template as<T>();
  }

  /// Fetches one value from this stage's device, such as a count that sizes the next buffer.
  /// On the GPU this waits for all the work that has been queued.
  template <class T>
  T read(const T* value) {
    T copy{};
    fetch(std::as_bytes(std::span(value, 1)), reinterpret_cast<std::byte*>(&copy));
    return copy;
  }

  /// Fetches many values from this stage's device, and waits as `read` does.
  template <class T>
  std::vector<std::remove_const_t<T>> download(std::span<T> values) {
    std::vector<std::remove_const_t<T>> copy(values.size());
    if (!copy.empty()) fetch(std::as_bytes(values), reinterpret_cast<std::byte*>(copy.data()));
    return copy;
  }
  /// Does the same, but into host memory of the same size that the caller provides.
  void download(std::span<const std::byte> from, std::span<std::byte> to) {
    fetch(from, to.data());
  }

  /// A `Fill` writes the bytes from `offset` on into `piece`, which is host memory.
  using Fill = std::function<void(std::size_t offset, std::span<std::byte> piece)>;
  /// Fills memory on this stage's device, in pieces and in order. On the GPU the pieces are pinned
  /// memory, so a file that is read into them reaches the device with no further copy.
  virtual void upload(std::span<std::byte> to, const Fill& fill) = 0;

  /// Copies values from the host into scratch memory on this stage's device.
  template <class T>
  std::span<const T> upload(std::span<const T> values) {
    const std::span<T> copy = scratch<T>(values.size());
    upload(std::as_writable_bytes(copy), [&](std::size_t offset, std::span<std::byte> piece) {
      std::memcpy(piece.data(), std::as_bytes(values).data() + offset, piece.size());
    });
    return copy;
  }

  /// Returns when the device has done the work that has been queued, this call's inputs included.
  /// The thread sleeps meanwhile. Call it straight after launching a kernel that runs for many
  /// milliseconds: streams share a few hardware queues, and whatever is queued behind such a kernel
  /// holds up the other streams in its queue.
  virtual void wait() = 0;

  /// Returns this stage's `T` for the current input, and constructs it on first use. Calls that run
  /// at once share the object, and the runtime does not lock it.
  template <class T>
  T& state() {
    return *static_cast<T*>(find_or_make(Scope::input, typeid(T).name(), make<T>));
  }
  /// Returns the one `T` that all stages and inputs share under `key`, and constructs it on first
  /// use. `T` must be safe to use from many threads.
  template <class T>
  T& shared(std::string_view key = {}) {
    const std::string name = std::string(typeid(T).name()).append(" ").append(key);
    return *static_cast<T*>(find_or_make(Scope::engine, name, make<T>));
  }

  /// Returns the input that the pipeline is running on.
  virtual const WorkItem& work_item() const = 0;
  /// Returns the results that a stage under `collect:` sums up, sorted by name. Any other stage
  /// gets none.
  virtual std::span<const FinishedResult> results() const = 0;
  /// Returns the other inputs of that collection, sorted by name.
  virtual std::span<const LeftOutResult> results_left_out() const = 0;
  /// Returns the folder of the result that this run will replace. The folder may not exist, and the
  /// path is empty in a run that keeps no record. Only read it.
  virtual const std::filesystem::path& earlier_result() const = 0;

  /// Returns the device that this stage runs on.
  virtual Device device() const = 0;
  /// Returns the CUDA stream, or null on the CPU. Queue all device work on this stream. The runtime
  /// orders that work, so the stage need not wait for it.
  virtual CUstream_st* stream() const = 0;
  /// Returns the CUDA context, for libraries that use the driver API, or null on the CPU.
  virtual CUctx_st* cuda_context() const = 0;
  /// Returns the number of bytes that are free on the GPU, or 0 on the CPU.
  virtual std::size_t free_device_bytes() const = 0;
  /// Returns the number of bytes of host memory that the whole process may use.
  virtual std::uint64_t most_host_bytes() const = 0;

  /// Calls `body(first, end)` on the CPU's threads, for ranges of about `grain` or more that
  /// together cover `count`.
  virtual void split(std::size_t count, std::size_t grain,
                     const std::function<void(std::size_t, std::size_t)>& body) = 0;

  /// Throws `Cancelled` if the input has failed or the run was interrupted. Call it while waiting.
  virtual void check_cancelled() const = 0;
  /// Does the same as `check_cancelled`, and also tells the runtime that the stage is making
  /// progress, so that `--timeout` does not take it for hung. Call it in long loops.
  virtual void keep_going() const = 0;

  /// Shows the user a message at once, for example to explain a long wait. It is not recorded.
  virtual void announce(std::string_view message) = 0;
  /// Records a finite number in run.json, and shows `text` in the input's line of the log. If
  /// several stages give one name, their values are added up and their texts are joined.
  virtual void record(std::string_view name, double value, std::string_view text) = 0;
  /// Records a warning in run.json. If a code is repeated, the counts are added up and the first
  /// message is kept.
  virtual void warn(std::string_view code, std::string_view message, std::uint64_t count) = 0;
  /// Records a warning as `warn` does, and also marks the result as damaged.
  virtual void damaged(std::string_view code, std::string_view message, std::uint64_t count) = 0;

  /// Returns a file in the result folder, and creates it on first use. The runtime closes the file
  /// and checks for write errors. Throws an `Error` if the file cannot be written, or if another
  /// stage has opened it.
  virtual std::ostream& result_file(const std::string& name) = 0;
  /// Closes a result file early, for a stage that writes more files than may be open at once.
  /// Throws an `Error` if a write to the file has failed.
  virtual void close_result_file(const std::string& name) = 0;
  /// Returns an unnamed temporary file on the result's disk, for a writer that needs two passes.
  virtual std::unique_ptr<std::iostream> spool() = 0;

  /// Claims `bytes` on this stage's device as `claim_memory` does, but throws on failure. If the
  /// device is too small, the `Error` states both amounts. If other inputs hold the memory, it
  /// throws `OutOfMemory`.
  virtual void require_memory(std::uint64_t bytes) = 0;
  /// Raises the memory that is reserved for this stage on `where` to a total of `bytes`, until the
  /// input ends. It allocates nothing. Returns false if the other running inputs leave too little.
  virtual bool claim_memory(std::uint64_t bytes, Device where) = 0;
  /// Tells the runtime that this stage is held to one core for each input, so that up to `count`
  /// inputs should run together even if they are large.
  virtual void ask_for_large_inputs(int count) = 0;
  /// Returns which attempt at the input this is. See `StartOver`.
  virtual Attempt attempt() const = 0;

 protected:
  enum class Part : std::uint8_t { batch, before, after };
  enum class Scope : std::uint8_t { input, engine };
  using Maker = std::shared_ptr<void> (*)();

  virtual const Item& received(std::size_t port, std::size_t stream, Part part) const = 0;
  virtual void send(std::size_t port, Item item) = 0;
  virtual Buffer allocate_bytes(std::size_t size, Device where) = 0;
  virtual void fetch(std::span<const std::byte> from, std::byte* to) = 0;
  virtual void* find_or_make(Scope scope, std::string_view key, Maker maker) = 0;
  void release_scratch() { scratch_.clear(); }

 private:
  template <class T>
  static std::shared_ptr<void> make() {
    return std::make_shared<T>();
  }

  template <class T>
  T with_buffers(T batch, std::size_t count, Device where) {
    batch.count = count;
    batch.buffers.clear();
    for (const std::size_t bytes : batch.row_bytes()) {
      batch.buffers.push_back(allocate_bytes(bytes * count, where));
    }
    return batch;
  }

  std::vector<Buffer> scratch_;
};

/// A run is a part of a stream that is produced in order, such as the frames between two key
/// frames. A `Run` is its handle.
enum class Run : std::uint64_t {};

/// A feed is the context of a source. The source opens a run, calls `put` and `emit` for each of
/// its batches, and closes it. Several threads may fill runs at once, each through its own feed.
class HEADRACE_API Feed : public Context {
 public:
  /// Opens the next run of the stream. Blocks while the window of runs under way is full, and
  /// throws `Cancelled` if the input is cancelled.
  virtual Run open_run() = 0;
  /// Sends what was `put` as the run's next batch. Blocks while later stages are behind, and throws
  /// `Cancelled` if the input is cancelled.
  virtual void emit(Run run) = 0;
  /// Ends a run. Every run must be closed before `Source::produce` returns.
  virtual void close(Run run) = 0;

  /// Waits for the next batch of one of the source's own inputs, and returns false at its end.
  /// `get` and `item` then return that batch. Each input arrives in order and at its own pace.
  /// `stream` counts the streams of a list port. Call it only on the thread that runs
  /// `Source::produce`.
  virtual bool next(const InputPort& port, std::size_t stream) = 0;
  bool next(const InputPort& port) { return next(port, 0); }

  /// Has `work` called once the batch that is emitted next, and all before it in the stream, have
  /// been emitted. These calls come one at a time and in order, so they can number rows and settle
  /// pending keys. `work` must not use a feed.
  virtual void in_order(std::function<void()> work) = 0;
  /// Returns whether some stage reads keys in any order. Batches with pending keys then wait for
  /// all earlier runs, so the source is quicker if it can give the keys at once.
  virtual bool are_keys_awaited() const = 0;

  /// Returns whether any stage needs `row`, which follows `previous`. See `Stage::use_of`.
  virtual bool is_needed(const RowKey& previous, const RowKey& row, const RowKind& kind) const = 0;

  /// Returns a feed for another thread, with a CUDA stream of its own. Call it on that thread.
  std::unique_ptr<Feed> fork() { return fork_on(nullptr); }
  /// Returns a handle that keeps this feed's CUDA stream alive. An object that is bound to the
  /// stream and outlives the input, such as a cached decoder, keeps the handle for `fork_on`.
  virtual std::shared_ptr<void> stream_owner() const = 0;
  /// Does the same as `fork`, but the new feed uses the stream of `stream_owner` if that is not
  /// null.
  virtual std::unique_ptr<Feed> fork_on(std::shared_ptr<void> stream_owner) = 0;
  /// Fails the input from one of the source's own threads. Every blocked feed then wakes up.
  virtual void fail(std::exception_ptr error) = 0;

  /// Opens `count` runs in order, and calls `fill` for each on one of up to `threads` threads,
  /// which has a feed of its own. Each run is closed when `fill` returns. If `fill` throws, the
  /// input fails with that error, and this call throws `Cancelled`.
  void fill_runs(std::size_t count, std::size_t threads,
                 const std::function<void(Feed& own, Run run, std::size_t index)>& fill);

  /// Returns the attributes that the stages behind an output read, or nothing if they may read any.
  /// See `Stage::attributes_read`.
  virtual std::optional<std::vector<std::string>> attributes_wanted(
      const OutputPort& port) const = 0;

  /// Gives the progress bar the best estimate so far of the number of rows in the stream.
  virtual void expect(std::uint64_t rows) = 0;
  /// Tells the runtime that `count` inputs like this one must run together to keep the device busy.
  virtual void ask_for_inputs(int count) = 0;
  /// Names the decoder that read the input, for run.json. The first name is kept.
  virtual void name_decoder(std::string_view name) = 0;
};

}  // namespace headrace
