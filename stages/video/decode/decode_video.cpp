// Decodes one film: opens it, chooses a back end, and keeps that back end's threads supplied.
#include "video/decode/decode_video.hpp"

#include <fmt/format.h>

#include "video/decode/backend_choice.hpp"
#include "video/decode/group_decoder.hpp"
#include "video/decode/libav_session.hpp"
#include "video/decode/run_grouper.hpp"

namespace headrace::video {
namespace {

class FilmDecoder {
 public:
  FilmDecoder(Feed& feed, const DecodeRequest& request)
      : feed_(feed),
        request_(request),
        source_(open_packet_source(request.reel, Purpose::decoding)),
        lookahead_(feed, *source_) {
    request_.backends.hashes =
        feed.attributes_wanted(request.checksums) != std::vector<std::string>();
    source_->override_timecode(request.timecode);
    if (source_->rate_is_guessed) {
      feed.warn("assumed_rate",
                fmt::format("the frames do not give their rate, so it was taken as {:.4g}; --set "
                            "frame_rate= gives another",
                            source_->clock.frame_rate.value()),
                1);
    }
  }

  void decode() {
    const bool is_range = request_.start.amount > 0 || request_.end.amount < HUGE_VAL;
    const bool predicts = feed_.are_keys_awaited() && feed_.attempt() == Attempt::first;
    const FirstFrames first =
        is_range || predicts ? inspect_first_frames(request_.reel, !is_range) : FirstFrames();
    if (is_range) lookahead_.restrict_to(first, request_.start, request_.end);
    request_.keys = std::make_shared<FilmKeys>(source_->clock);
    if (predicts && first.packets_are_frames && first.first_stamp != no_stamp) {
      request_.keys->first_stamp = first.first_stamp;
      request_.keys->selector = lookahead_.select_frames(first.first_stamp);
    }

    const auto [backend, session] = open_backend(feed_, request_.backends, *source_, lookahead_);
    if (const auto* batch = dynamic_cast<const BatchDecoder*>(session.get())) {
      decode_in_groups(backend, *batch);
    } else {
      decode_in_runs(backend, dynamic_cast<LibavSession&>(*session));
    }
    if (frames_ == 0) throw Error("no frame of the video could be decoded");
    feed_.name_decoder("software");  // This counts only if no other decoder has given a frame.
    report_drops();
  }

 private:
  void report_drops() {
    const FilmKeys& keys = *request_.keys;
    const auto drops = (keys.selector ? keys.selector->drops() : keys.drops).drops();
    std::uint64_t lost = 0;
    for (const DropCounter::Drop& drop : drops) lost += drop.frames;
    if (lost == 0) return;
    feed_.damaged("dropped_frames",
                  fmt::format("the timestamps show {} dropped frame{}, first before frame {}", lost,
                              lost == 1 ? "" : "s", drops.front().before),
                  lost);
  }

  RunSplitter splitter_for(RunLength length) {
    if (request_.run > 0) length.packets = request_.run;
    return {feed_, *source_, lookahead_, length};
  }

  void decode_in_runs(const std::string& backend, LibavSession& session) {
    RunSplitter splitter = splitter_for(session.run_length);
    session.plan(*source_, lookahead_, splitter);
    if (request_.decoders > 0) session.limits.decoders = request_.decoders;
    if (session.reuses_decoders) splitter.repeat_first_packets();
    bool is_unbroken = false;  // It is set before the threads are told that the jobs have ended.
    std::mutex starting;
    DecoderScheduler scheduler(feed_, backend, session.limits, [&](DecoderScheduler& jobs) {
      auto [feed, decoder] = session.acquire();
      RunDecoder run_decoder(
          *feed, request_, *source_, *decoder, session.copy_surface,
          session.starts_in_turn ? std::unique_lock(starting) : std::unique_lock<std::mutex>());
      while (const auto job = jobs.next(*feed)) {
        frames_ += run_decoder.decode(job->run, *job->streamed);
        jobs.finish(*feed, *job);
        if (session.redoes_damage && run_decoder.has_met_damage()) throw StartOver();
      }
      if (is_unbroken && !run_decoder.has_met_damage()) session.retire(std::move(decoder));
    });
    scheduler.run([&] {
      while (splitter.has_more()) scheduler.stream_next_run(splitter);
      is_unbroken = lookahead_.is_unbroken();
    });
  }

  void decode_in_groups(const std::string& backend, const BatchDecoder& batch) {
    if (!is_intra(*source_->parameters)) {
      throw Error("the decoder " + backend + " cannot decode this codec in batches");
    }
    // Any of the threads may need a software decoder for a refused packet.
    const std::size_t usual = clamp<std::size_t>(batch.needs.threads, 1,
                                                 source_->decoders_within(feed_.most_host_bytes()));
    const std::size_t threads = request_.decoders > 0 ? request_.decoders : usual;
    RunSplitter splitter = splitter_for(usual_run_length(*source_->parameters));
    RunGrouper grouper(feed_, batch, threads);
    DecoderScheduler scheduler(feed_, backend, {threads}, [&](DecoderScheduler& jobs) {
      const std::unique_ptr<Feed> feed = feed_.fork();
      GroupDecoder decoder(*feed, request_, *source_, batch, backend);
      while (auto job = jobs.next(*feed)) {
        frames_ += decoder.decode(*job);
        jobs.finish(*feed, *job);
      }
    });
    scheduler.run([&] { grouper.submit_all(splitter, scheduler); });
  }

  Feed& feed_;
  DecodeRequest request_;
  std::unique_ptr<PacketSource> source_;
  Lookahead lookahead_;
  std::atomic<std::uint64_t> frames_ = 0;
};

}  // namespace

void decode_video(Feed& feed, const DecodeRequest& request) { FilmDecoder(feed, request).decode(); }

}  // namespace headrace::video
