// Decodes chosen frames again, and as few others as will do.
#include <algorithm>
#include <map>
#include <mutex>

#include "video/decode/decoder.hpp"
#include "video/demux/lookahead.hpp"
#include "video/demux/rereader.hpp"
#include "video/encode/still.hpp"
#include "video/export/exports.hpp"

namespace headrace::video {
namespace {

/// Packets from one key frame on.
struct StillJob {
  std::size_t key = 0;
  std::int64_t last_packet = 0;
  std::multimap<std::int64_t, std::size_t> wanted;  ///< Indices of the request's rows, by packet.
};

class StillDecoder {
 public:
  StillDecoder(Context& context, const StillsRequest& request)
      : context_(context), request_(request), reader_(request.reel, request.stamps) {
    const auto packets = request.stamps.packets();
    const auto [least, most] = std::ranges::minmax(packets);
    // A frame's second field may be a packet of its own.
    extra_ = std::cmp_equal(most - least + 1, packets.size()) ? 0 : 1;
    for (std::size_t index = 0; index < request.rows.size(); ++index) {
      const std::size_t key = reader_.key_before(request.rows[index]);
      if (jobs_.empty() || packets[key] > jobs_.back().last_packet) {
        jobs_.push_back({key, 0, {}});
      }
      const std::int64_t packet = packets[request.rows[index]];
      jobs_.back().last_packet = max(jobs_.back().last_packet, packet + extra_);
      jobs_.back().wanted.emplace(packet, index);
    }
  }

  std::size_t workers() const {
    return std::min({static_cast<std::size_t>(context_.threads()), jobs_.size(),
                     reader_.reel().decoders_within(context_.most_host_bytes())});
  }

  void work() {
    // Cores that have no job of their own help with those of others.
    const int threads = is_intra(*reader_.reel().parameters)
                            ? 1
                            : min(context_.threads() / static_cast<int>(workers()), 8);
    Worker worker{Decoder(*reader_.reel().parameters, {.threads = threads}), {}, {}, 0};
    // H.264 does not trust the frames of an open GOP if it is drained soon after entering it.
    worker.decoder.context().flags |= AV_CODEC_FLAG_OUTPUT_CORRUPT;
    worker.makers.resize(request_.sizes.size());
    for (std::unique_lock lock(turn_); next_ < jobs_.size(); lock.lock()) {
      const StillJob& job = jobs_[next_++];
      const Decoder::Take take = [&](const AVFrame& frame, std::int64_t tag) {
        deliver(worker, job, frame, tag);
      };
      reader_.skip_to(job.key);
      std::size_t bytes = 0;
      for (bool first = true; auto packet = reader_.read(job.last_packet); first = false) {
        context_.keep_going();
        if (first) worker.tag_to_packet = packet->number - worker.decoder.packets_sent();
        bytes += packet->data->size;
        worker.held.push_back(std::move(*packet));
        if (bytes > most_run_bytes) decode_held(worker, job, take);
      }
      lock.unlock();
      decode_held(worker, job, take);
      worker.decoder.drain(take);
      worker.decoder.take_damage();
    }
  }

 private:
  struct Worker {
    Decoder decoder;
    std::vector<StillMaker> makers;
    std::vector<Packet> held;
    std::int64_t tag_to_packet;
  };

  void decode_held(Worker& worker, const StillJob& job, const Decoder::Take& take) const {
    // In HEVC, "not a reference" holds only within a frame's own layer.
    const bool may_skip = reader_.reel().parameters->codec_id != AV_CODEC_ID_HEVC && extra_ == 0;
    for (Packet& packet : std::exchange(worker.held, {})) {
      context_.keep_going();
      const bool is_wanted = job.wanted.contains(packet.number);
      worker.decoder.context().skip_frame =
          may_skip && !is_wanted ? AVDISCARD_NONREF : AVDISCARD_DEFAULT;
      reader_.reel().load(packet);
      if (packet.flaw == Flaw::missing) {
        worker.decoder.pass_over();
      } else {
        worker.decoder.decode(*packet.data, take);
      }
    }
  }

  void deliver(Worker& worker, const StillJob& job, const AVFrame& frame, std::int64_t tag) const {
    const auto [first, end] = job.wanted.equal_range(tag + worker.tag_to_packet);
    if (first == end) return;
    std::vector<std::string> files(worker.makers.size());
    const Display display =
        display_of(reader_.reel(), frame, static_cast<AVPixelFormat>(frame.format));
    for (std::size_t i = 0; i < files.size(); ++i) {
      files[i] = worker.makers[i].jpeg_of(frame, display, request_.sizes[i]);
    }
    for (auto at = first; at != end; ++at) request_.take(at->second, files);
  }

  Context& context_;
  const StillsRequest& request_;
  Rereader reader_;
  std::int64_t extra_ = 0;
  std::vector<StillJob> jobs_;
  std::mutex turn_;
  std::size_t next_ = 0;
};

}  // namespace

void make_stills(Context& context, const StillsRequest& request) {
  if (request.rows.empty()) return;
  StillDecoder decoder(context, request);
  context.split(decoder.workers(), 1,
                [&](std::size_t /*first*/, std::size_t /*end*/) { decoder.work(); });
}

}  // namespace headrace::video
