// Decodes one film: opens it, chooses a back end, and keeps that back end's threads supplied.
#include "video/decode/decode_video.hpp"

#include <numeric>

#include "video/decode/backend_choice.hpp"
#include "video/decode/device_share.hpp"
#include "video/decode/group_decoder.hpp"
#include "video/decode/libav_session.hpp"

namespace headrace::video {
namespace {

/// Runs that wait to become one job for a `BatchDecoder`.
struct RunGroup {
  DecodeJob job{};
  std::size_t key_frames = 0;
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
};

class FilmDecoder {
 public:
  FilmDecoder(Feed& feed, const DecodeRequest& request)
      : feed_(feed),
        request_(request),
        source_(open_packet_source(request.reel, Purpose::decoding)),
        ahead_(feed, *source_) {
    if (!request.timecode.empty()) {
      if (std::stoi(request.timecode.substr(9)) >= source_->clock.frame_rate.value()) {
        throw Error("the timecode " + request.timecode +
                    " counts more frames than a second of this film has");
      }
      source_->clock.start_timecode = request.timecode;
    }
    if (source_->rate_is_guessed) {
      feed.warn("assumed_rate",
                "the frames do not give their rate, so it was taken as 24; --set frame_rate= gives "
                "another",
                1);
    }
  }

  void decode() {
    if (request_.start.amount > 0 || request_.end.amount < HUGE_VAL) {
      ahead_.narrow(inspect_opening(request_.reel), request_.start, request_.end);
    }
    const auto [backend, session] = open_backend(feed_, request_.backends, *source_, ahead_);
    if (const auto* batch = dynamic_cast<const BatchDecoder*>(session.get())) {
      decode_in_groups(backend, *batch);
    } else {
      decode_in_runs(backend, dynamic_cast<LibavSession&>(*session));
    }
    if (frames_ == 0) throw Error("no frame of the video could be decoded");
    feed_.name_decoder("software");  // This counts only if no other decoder has given a frame.
  }

 private:
  RunSplitter splitter_for(RunLength length) {
    if (request_.run > 0) length.packets = request_.run;
    return {feed_, *source_, ahead_, length};
  }

  static void stream_run(RunSplitter& splitter, DecoderScheduler& scheduler) {
    const std::shared_ptr<PacketRun> run = splitter.begin_run();
    scheduler.submit({{}, run, {}, nullptr});
    splitter.fill(*run);
  }

  void decode_in_runs(const std::string& backend, LibavSession& session) {
    RunSplitter splitter = splitter_for(session.run_length);
    session.plan(*source_, ahead_, splitter);
    if (request_.decoders > 0) session.limits.decoders = request_.decoders;
    if (session.reuses_decoders) splitter.repeat_opening();
    bool is_plain = false;  // It is set before the threads are told that the jobs have ended.
    DecoderScheduler scheduler(feed_, backend, session.limits, [&](DecoderScheduler& jobs) {
      auto [feed, decoder] = session.acquire();
      RunDecoder run_decoder(*feed, request_, *source_, *decoder, session.copy_surface);
      while (const auto job = jobs.next(*feed)) {
        frames_ += run_decoder.decode(job->run, *job->streamed);
        jobs.finish(*feed, *job);
        if (session.redoes_damage && run_decoder.has_met_damage()) throw StartOver();
      }
      if (is_plain && !run_decoder.has_met_damage()) session.retire(std::move(decoder));
    });
    scheduler.run([&] {
      while (splitter.has_more()) stream_run(splitter, scheduler);
      is_plain = ahead_.is_plain();
    });
  }

  void decode_in_groups(const std::string& backend, const BatchDecoder& batch) {
    if (!is_intra(*source_->parameters)) {
      throw Error("the decoder " + backend + " cannot decode this codec in batches");
    }
    const std::size_t threads =
        request_.decoders > 0 ? request_.decoders : max<std::size_t>(batch.needs.threads, 1);
    // The other half is for the later stages, and for frames that wait there.
    const std::size_t room =
        (feed_.device() == Device::cuda ? feed_.free_device_bytes() : feed_.most_host_bytes() / 4) /
        2;
    const std::vector<std::size_t> planes = Frames(batch.format).row_bytes();
    const std::size_t frame_bytes = std::reduce(planes.begin(), planes.end());
    const std::size_t longest_run = room / (2 * frame_bytes + batch.needs.scratch_bytes);
    RunSplitter splitter = splitter_for(usual_run_length(*source_->parameters));
    DeviceShare share(feed_, room);
    DecoderScheduler scheduler(feed_, backend, {threads}, [&](DecoderScheduler& jobs) {
      const std::unique_ptr<Feed> feed = feed_.fork();
      GroupDecoder decoder(*feed, request_, *source_, batch, backend);
      while (auto job = jobs.next(*feed)) {
        frames_ += decoder.decode(*job);
        jobs.finish(*feed, *job);
      }
    });
    RunGroup group;
    const auto submit_group = [&] {
      if (group.job.whole.empty()) return;
      group.job.memory = share.take(group.device_bytes);
      scheduler.submit(std::exchange(group, {}).job);
    };
    scheduler.run([&] {
      while (splitter.has_more()) {
        std::optional<WholeRun> run = splitter.take_whole_run(longest_run);
        if (!run) {
          submit_group();
          stream_run(splitter, scheduler);
          continue;
        }
        for (const Packet& packet : run->packets) {
          const std::size_t keys = packet.entry == Entry::clean ? 1 : 0;
          group.key_frames += keys;
          group.device_bytes += packet.bytes + frame_bytes + keys * batch.needs.scratch_bytes;
          group.host_bytes += packet.data->size + sizeof(AVPacket);
        }
        group.job.whole.push_back(std::move(*run));
        if (group.key_frames >= batch.needs.key_frames ||
            group.device_bytes >= room / (threads + 2) || group.host_bytes >= most_run_bytes) {
          submit_group();
        }
      }
      submit_group();
    });
  }

  Feed& feed_;
  const DecodeRequest& request_;
  std::unique_ptr<PacketSource> source_;
  Lookahead ahead_;
  std::atomic<std::uint64_t> frames_ = 0;
};

}  // namespace

void decode_video(Feed& feed, const DecodeRequest& request) { FilmDecoder(feed, request).decode(); }

}  // namespace headrace::video
