// Decodes FFV1 version 3 with one thread for each slice, and thousands of frames under way at once.
#include <array>
#include <bit>
#include <headrace/parallel.hpp>
#include <headrace/plugin.hpp>

#include "video/decode/ffv1/slice.hpp"

using namespace headrace;

namespace {
namespace ffv1_backend {

using namespace video;
using namespace video::ffv1;

/// A key frame and the following frames, which inherit its contexts.
struct Gop {
  std::uint32_t first;
  std::uint32_t frames;
};

/// One call's work, as the kernels see it. A thread takes one slice through all frames of one GOP.
/// Neighbouring threads have the same slice of neighbouring GOPs, so that they stay in step.
struct Work {
  HEADRACE_ANYWHERE std::size_t threads() const { return gops.size() * parameters.slices(); }
  HEADRACE_ANYWHERE int slice_of(std::size_t thread) const {
    return static_cast<int>(thread / gops.size());
  }
  HEADRACE_ANYWHERE Gop gop_of(std::size_t thread) const { return gops[thread % gops.size()]; }

  template <class T>
  HEADRACE_ANYWHERE Interleaved<T> share_of(T* all, std::size_t length, std::size_t thread) const {
    return {all + thread / lanes * lanes * length + thread % lanes, lanes};
  }

  /// Decodes some lines of the frame at `position` in the thread's GOP.
  template <class State>
  HEADRACE_ANYWHERE void decode(const Tables& own_tables, std::size_t thread,
                                std::uint32_t position, int first, int end) const {
    const Gop gop = gop_of(thread);
    SliceProgress own = progress[thread];
    if (position >= gop.frames || own.decoder.has_failed) return;
    const SliceDecoder<State> decoder{
        parameters,
        own_tables,
        share_of(static_cast<State*>(states), parameters.used_contexts(), thread),
        share_of(rows, row_samples, thread),
        row_length,
        planes,
        gop.first + position,
        slice_of(thread)};
    decoder.decode(own, first, end);
    progress[thread] = own;
    if (own.decoder.has_failed) refused[gop.first + position] = 1;
  }

  Parameters parameters;
  const Tables* tables = nullptr;
  std::span<const Gop> gops{};
  std::byte* planes[3] = {};
  std::uint8_t* refused = nullptr;
  SliceProgress* progress = nullptr;
  void* states = nullptr;
  int* rows = nullptr;
  int lanes = 1;  ///< The threads of a warp that are used.
  int row_length = 0;
  int row_samples = 0;  ///< The samples in all rows of a thread.
};

#if HEADRACE_ON_CUDA

constexpr std::size_t warps_a_block = 2;

template <class State>
__global__ void __launch_bounds__(32 * warps_a_block, 8)
    decode_slices(const __grid_constant__ Work work, std::uint32_t position, int first, int end) {
  __shared__ Tables tables;
  for (unsigned i = threadIdx.x; i < sizeof(Tables) / 4; i += blockDim.x) {
    reinterpret_cast<std::uint32_t*>(&tables)[i] =
        reinterpret_cast<const std::uint32_t*>(work.tables)[i];
  }
  __syncthreads();
  const int lane = threadIdx.x % 32;
  const std::size_t thread = (blockIdx.x * blockDim.x + threadIdx.x) / 32 * work.lanes + lane;
  if (lane < work.lanes && thread < work.threads())
    work.decode<State>(tables, thread, position, first, end);
}

template <class State>
void decode_lines(Context& context, const Work& work, std::uint32_t position, int first, int end) {
  launch(context, decode_slices<State>, divide_up(work.threads(), warps_a_block * work.lanes),
         32 * warps_a_block, work, position, first, end);
}

std::size_t multiprocessors() { return gpu_attribute(cudaDevAttrMultiProcessorCount); }

#else

template <class State>
void decode_lines(Context& context, const Work& work, std::uint32_t position, int first, int end) {
  for_each(
      context, work.threads(),
      [&](std::size_t thread) { work.decode<State>(*work.tables, thread, position, first, end); },
      1);
}

std::size_t multiprocessors() { return 1; }

#endif

std::vector<Gop> gops_of(const Packets& packets) {
  std::vector<Gop> gops;
  for (std::uint32_t i = 0; i < packets.count(); ++i) {
    if (gops.empty() || packets.is_key(i)) gops.push_back({i, 0});
    ++gops.back().frames;
  }
  return gops;
}

/// Checks and opens the slices of the frames at `position` in their GOPs. A slice that has failed
/// stays so for the rest of its GOP.
void start_slices(Context& context, const Work& work, const Crc* crc,
                  std::span<const DevicePacket> packets, std::span<const SliceBytes> slices,
                  std::uint32_t position) {
  for_each(
      context, work.threads(),
      [=] HEADRACE_ANYWHERE(std::size_t thread) {
        const Gop gop = work.gop_of(thread);
        SliceProgress& own = work.progress[thread];
        if (position >= gop.frames || (position > 0 && own.decoder.has_failed)) return;
        const std::size_t frame = gop.first + position;
        const int slice = work.slice_of(thread);
        const SliceBytes bytes = slices[frame * work.parameters.slices() + slice];
        own = {};
        own.decoder.has_failed = true;
        if (bytes.end > 0) {
          own = start_slice(work.parameters, work.tables->transitions, *crc, packets[frame], bytes,
                            slice, position == 0);
        }
        if (own.decoder.has_failed) work.refused[frame] = 1;
      },
      1);
}

/// Finds the slices of every packet. If a packet's footers do not add up, its slices are left
/// empty.
std::span<const SliceBytes> find_all_slices(Context& context, const Parameters& parameters,
                                            std::span<const DevicePacket> packets) {
  const int count = parameters.slices();
  const auto slices = context.scratch<SliceBytes>(packets.size() * count);
  for_each(context, packets.size(), [=] HEADRACE_ANYWHERE(std::size_t frame) {
    SliceBytes* own = &slices[frame * count];
    if (find_slices(parameters, packets[frame], own)) return;
    for (int slice = 0; slice < count; ++slice) own[slice] = {0, 0};
  });
  return slices;
}

struct alignas(16) HalfStates {
  std::uint32_t words[4];
};

/// Gives every thread the contexts that a key frame starts with. `trained` is empty if they are all
/// alike. Each store is 16 bytes that follow the last thread's, which runs at the memory's full
/// speed.
template <class State>
void* start_contexts(Context& context, const Work& work, std::size_t threads,
                     std::span<const State> trained) {
  constexpr std::size_t parts = std::is_same_v<State, RangeStates> ? 2 : 1;
  using Part = std::conditional_t<parts == 2, HalfStates, State>;
  const std::size_t contexts = work.parameters.used_contexts();
  const auto all = context.scratch<Part>(threads * contexts * parts);
  if (trained.empty()) {
    fill(context, all, std::bit_cast<std::array<Part, parts>>(State::initial())[0]);
    return all.data();
  }
  const auto* from = reinterpret_cast<const Part*>(context.upload<State>(trained).data());
  const std::size_t lanes = work.lanes;
  for_each(context, all.size(), [=] HEADRACE_ANYWHERE(std::size_t i) {
    all[i] = from[i / parts / lanes % contexts * parts + i % parts];
  });
  return all.data();
}

class Session final : public BatchDecoder {
 public:
  Session(Configuration configuration, int threads)
      : configuration_(std::move(configuration)), work_{configuration_.parameters} {
    const Parameters& parameters = work_.parameters;
    format = parameters.format;
    work_.row_length = divide_up(format.width, parameters.columns) + row_padding;
    work_.row_samples = 2 * work_.row_length * (parameters.is_rgb() ? parameters.planes() : 1);
    // A slice is a chain of dependent steps, so only many of them keep the GPU busy. With more than
    // this, their contexts only push each other out of the cache.
    const std::size_t slices_a_multiprocessor = parameters.is_golomb ? 128 : 384;
    needs.threads = clamp(threads, 4, 16);
    needs.key_frames =
        divide_up(multiprocessors_ * slices_a_multiprocessor, needs.threads * parameters.slices());
    const std::size_t state_bytes =
        parameters.is_golomb ? sizeof(GolombState) : sizeof(RangeStates);
    needs.scratch_bytes = parameters.slices() * (parameters.used_contexts() * state_bytes +
                                                 work_.row_samples * sizeof(int));
  }

  std::vector<std::uint8_t> decode(Context& context, const Packets& packets,
                                   Frames& frames) const override {
    const std::span<const DevicePacket> uploaded = upload_packets(context, packets);
    const std::vector<Gop> gops = gops_of(packets);
    const std::uint32_t longest = std::ranges::max(gops, {}, &Gop::frames).frames;
    const Work work = prepare(context, gops, frames);
    constexpr Crc table;
    const Crc* crc = context.upload<Crc>({&table, 1}).data();
    const std::span<const SliceBytes> slices = find_all_slices(context, work.parameters, uploaded);
    // A kernel should end within about half a second, so that a run can be interrupted.
    constexpr int samples_a_kernel = 160'000;
    const int step = divide_up(samples_a_kernel, work.row_length);
    const int lines = work.parameters.planes() * divide_up(format.height, work.parameters.rows);
    for (std::uint32_t position = 0; position < longest; ++position) {
      start_slices(context, work, crc, uploaded, slices, position);
      for (int first = 0; first < lines; first += step) {
        context.wait();
        context.keep_going();
        (work.parameters.is_golomb
             ? decode_lines<GolombState>
             : decode_lines<RangeStates>)(context, work, position, first, first + step);
      }
      context.wait();
    }
    return context.download(std::span(work.refused, packets.count()));
  }

  PictureFormat format_of(std::span<const std::uint8_t> first_bytes) const override {
    return format_of_frame(configuration_, first_bytes);
  }

 private:
  Work prepare(Context& context, const std::vector<Gop>& gops, Frames& frames) const {
    Work work = work_;
    work.tables = context.upload<Tables>({&configuration_.tables, 1}).data();
    work.gops = context.upload<Gop>(gops);
    work.refused = filled<std::uint8_t>(context, frames.count, 0).data();
    // With few slices, emptier warps diverge less, and more of them hide each other's waits.
    const std::size_t enough_warps = 8 * multiprocessors_;
    while (HEADRACE_ON_CUDA && work.lanes < 32 &&
           (work.lanes < 4 || work.threads() * needs.threads > enough_warps * work.lanes)) {
      work.lanes *= 2;
    }
    const std::size_t threads = divide_up<std::size_t>(work.threads(), work.lanes) * work.lanes;
    work.progress = context.scratch<SliceProgress>(threads).data();
    work.states =
        work.parameters.is_golomb
            ? start_contexts<GolombState>(context, work, threads, {})
            : start_contexts<RangeStates>(context, work, threads, configuration_.initial_states);
    work.rows = context.scratch<int>(threads * work.row_samples).data();
    for (int plane = 0; plane < format.planes(); ++plane) {
      work.planes[plane] = frames.plane<std::byte>(plane).data();
      if (plane > 0 && leaves_edge_out()) {
        fill(context, frames.plane<std::byte>(plane), std::byte());
      }
    }
    return work;
  }

  /// At some odd sizes no slice holds the last row or column of chroma, and libavcodec gives zeros.
  bool leaves_edge_out() const {
    const Parameters& parameters = configuration_.parameters;
    const SliceSide across(parameters.columns - 1, parameters.columns, format.width,
                           format.chroma_shift_x);
    const SliceSide down(parameters.rows - 1, parameters.rows, format.height,
                         format.chroma_shift_y);
    return across.first + across.length < format.plane_width(1) ||
           down.first + down.length < format.plane_height(1);
  }

  Configuration configuration_;
  Work work_;
  std::size_t multiprocessors_ = multiprocessors();
};

double samples_of(const VideoStream& stream) { return 2.5 * stream.pixels(); }

/// Returns the least time that a film takes, since one thread must decode its slice of a whole GOP.
double gop_seconds(const VideoStream& stream, const Parameters& parameters) {
  return 1.2e-6 * samples_of(stream) / parameters.slices() * static_cast<double>(stream.gop_frames);
}

std::optional<Configuration> configuration_of(const VideoStream& stream) {
  auto found =
      read_configuration(stream.extradata, stream.first_bytes, stream.width, stream.height);
  // With longer GOPs than this, too few fit into the GPU's memory for it to beat the CPU.
  constexpr double longest_seconds = 20;
  const bool is_too_serial =
      found && stream.gop_frames > 1 && gop_seconds(stream, found->parameters) > longest_seconds;
  return is_too_serial ? std::nullopt : std::move(found);
}

struct Backend : DecoderBackend {
  std::optional<DecoderCost> estimate(const VideoStream& stream, int /*threads*/) const override {
    const auto configuration = configuration_of(stream);
    if (!configuration) return std::nullopt;
    const double least = gop_seconds(stream, configuration->parameters);
    constexpr double samples_at_once = 10e9;  // About what half of a large GPU's memory holds.
    return DecoderCost{samples_of(stream) * max(0.06e-9, least / samples_at_once), least};
  }

  std::unique_ptr<DecoderSession> open(Feed& feed, const VideoStream& stream) const override {
    auto configuration = configuration_of(stream);
    if (!configuration) return nullptr;
    const bool has_alpha = configuration->parameters.has_alpha;
    auto session = std::make_unique<Session>(std::move(*configuration), feed.threads());
    session->drops_alpha = has_alpha;
    return session;
  }
};

}  // namespace ffv1_backend
}  // namespace

HEADRACE_PLUGIN(video, registry) { registry.extend<ffv1_backend::Backend>("ffv1", {"ffv1"}); }
