// What the runtime does for a stage while it runs.
#pragma once

#include <cstdint>
#include <cstring>
#include <filesystem>
#include <functional>
#include <headrace/environment.hpp>
#include <headrace/error.hpp>
#include <headrace/stage.hpp>
#include <iosfwd>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <typeinfo>

namespace headrace {

class HEADRACE_API Context : public Environment {
 public:
  /// The batch on a port, already on this stage's device.
  template <class T>
  const T& get(const Input<T>& port) const {
    const Batch* batch = received(port.index, Part::batch);
    return batch != nullptr ? static_cast<const T&>(*batch) : port.empty;
  }

  /// The rows just before and after the batch, for `Need::neighbours`. Null at the stream's ends;
  /// shorter than the margin near them and where the shape changes. Their shape may differ from
  /// the batch's.
  template <class T>
  const T* before(const Input<T>& port) const {
    return static_cast<const T*>(received(port.index, Part::before));
  }
  template <class T>
  const T* after(const Input<T>& port) const {
    return static_cast<const T*>(received(port.index, Part::after));
  }

  /// The number of the batch's first row. Only known with `Need::in_order`.
  virtual std::uint64_t first_row() const = 0;

  /// Hands a batch on. Device work on it may still be queued.
  template <class T, class Given>
  requires std::is_base_of_v<T, Given>
  void put(const Output<T>& port, Given batch) { send(port.index, Item::of(std::move(batch))); }

  /// For a batch whose type is known only at run time. It must be the port's.
  void put(const OutputPort& port, Item item) { send(port.index, std::move(item)); }

  /// `T(arguments...)` with `count` uninitialised rows on this stage's device.
  template <class T, class... Arguments>
  T allocate(std::size_t count, Arguments&&... arguments) {
    return with_buffers(T(std::forward<Arguments>(arguments)...), count, device());
  }
  template <class T, class... Arguments>
  T allocate_on_host(std::size_t count, Arguments&&... arguments) {
    return with_buffers(T(std::forward<Arguments>(arguments)...), count, Device::cpu);
  }
  template <class T>
  T allocate_like(const T& model) {
    return with_buffers(model, model.count, device());
  }

  /// Uninitialised memory on this stage's device, for a batch that is put together by hand.
  template <class T>
  Buffer buffer(std::size_t count) {
    return allocate_bytes(count * sizeof(T), device());
  }

  /// Uninitialised memory on this stage's device, for the work that this call queues.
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

  /// Writes the bytes from `offset` on into `piece`, which is on the host.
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

  /// This stage's one `T` for the input at hand. Calls that run at once share it, unlocked.
  template <class T>
  T& state() {
    return *static_cast<T*>(find_or_make(Scope::input, typeid(T).name(), make<T>));
  }
  /// The one `T` of all stages and inputs. It must be safe to use from many threads.
  template <class T>
  T& shared() {
    return *static_cast<T*>(find_or_make(Scope::engine, typeid(T).name(), make<T>));
  }

  virtual Device device() const = 0;
  /// Queue all device work on this stream, and do not wait for it. Null on the CPU.
  virtual CUstream_st* stream() const = 0;
  /// For libraries that use the driver's API. Null on the CPU.
  virtual CUctx_st* cuda_context() const = 0;
  /// 0 on the CPU.
  virtual std::size_t free_device_bytes() const = 0;
  /// What the machine allows the whole process.
  virtual std::uint64_t most_host_bytes() const = 0;

  /// Calls `body(first, end)` on the CPU's threads, for ranges of about `grain` or more that
  /// together cover `count`.
  virtual void split(std::size_t count, std::size_t grain,
                     const std::function<void(std::size_t, std::size_t)>& body) = 0;

  /// Throws `Cancelled` once the input has been given up. Call it while waiting.
  virtual void check_cancelled() const = 0;
  /// The same, and shows that the stage is at work and does not hang. Call it in long loops.
  virtual void keep_going() const = 0;

  /// Tells the user at once, as of a long wait. It is not recorded.
  virtual void announce(std::string_view message) = 0;
  /// Goes into run.json. Repeats of a code are counted, and the first message is kept.
  virtual void warn(std::string_view code, std::string_view message, std::uint64_t count) = 0;
  /// A warning that also marks the result as damaged.
  virtual void damaged(std::string_view code, std::string_view message, std::uint64_t count) = 0;

  /// A file in the result folder, created on first use. The runtime closes it and checks it.
  virtual std::ostream& result_file(const std::string& name) = 0;
  /// Closes it early, for a stage that writes more files than may be open at once.
  virtual void close_result_file(const std::string& name) = 0;
  /// A nameless file on the result's disk, for a writer that needs two passes.
  virtual std::unique_ptr<std::iostream> spool() = 0;

  /// Throws, with the amounts, unless this stage's device has room for `bytes` more, and claims
  /// them.
  virtual void require_memory(std::uint64_t bytes) = 0;
  /// Sets `bytes` in all aside for this stage until the input ends. False if the inputs that run
  /// beside this one leave too little.
  virtual bool claim_memory(std::uint64_t bytes, Device where) = 0;
  virtual Attempt attempt() const = 0;

 protected:
  enum class Part : std::uint8_t { batch, before, after };
  enum class Scope : std::uint8_t { input, engine };
  using Maker = std::shared_ptr<void> (*)();

  virtual const Batch* received(std::size_t port, Part part) const = 0;
  virtual void send(std::size_t port, Item item) = 0;
  virtual Buffer allocate_bytes(std::size_t size, Device where) = 0;
  virtual void fetch(std::span<const std::byte> from, std::byte* to) = 0;
  virtual void* find_or_make(Scope scope, const char* key, Maker maker) = 0;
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

/// A stretch of a stream that is made in order, such as the frames between two key frames.
enum class Run : std::uint64_t {};

/// A source's context. Open a run, `put` and `emit` its batches, and close it.
/// Runs may be filled at once, each through a feed of its own.
class HEADRACE_API Feed : public Context {
 public:
  /// The next run of the stream. Blocks while the window is full.
  virtual Run open_run() = 0;
  /// Sends what was `put` as the run's next batch. Blocks while later stages are behind.
  virtual void emit(Run run) = 0;
  virtual void close(Run run) = 0;

  /// A feed for another thread, with a CUDA stream of its own. Call it on that thread.
  std::unique_ptr<Feed> fork() { return fork_on(nullptr); }
  /// Owns this feed's CUDA stream. A service that is bound to the stream and outlives the input
  /// keeps it, and has a later feed forked on it.
  virtual std::shared_ptr<void> stream_owner() const = 0;
  virtual std::unique_ptr<Feed> fork_on(std::shared_ptr<void> stream_owner) = 0;
  /// Fails the input from such a thread, which wakes every feed that is blocked.
  virtual void fail(std::exception_ptr error) = 0;

  /// Opens `count` runs in order, and has up to `threads` feeds fill and close them.
  void fill_runs(std::size_t count, std::size_t threads,
                 const std::function<void(Feed& own, Run run, std::size_t index)>& fill);

  /// The best guess so far at the stream's length, for the progress bar.
  virtual void expect(std::uint64_t rows) = 0;
  /// Says that it takes this many inputs like this one, running together, to keep the device busy.
  virtual void ask_for_inputs(int count) = 0;
  /// Names the decoder that read the input, for run.json. The first name is kept.
  virtual void name_decoder(std::string_view name) = 0;
};

}  // namespace headrace
