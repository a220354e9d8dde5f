// Decodes runs so that, laid end to end, they are the frames of one decoder that read the whole
// file.
//
// A decoder holds its last frames back until more goes in, and an open GOP's first frames need the
// GOP before. So a run's packets are followed by an overlap, the first of the next run's, and are
// fed until the next run's first frame comes out. That run drops what comes before the same frame.
//
// What libavcodec makes of damaged data depends on the timing of its threads, and on what the
// decoder saw in earlier runs. So a software decoder stops at the first sign of damage, before it
// emits a frame that could show it. A new decoder with one thread then decodes the run again from
// its start, and emits the frames that are still due.
#pragma once

#include <mutex>

#include "video/decode/batcher.hpp"
#include "video/decode/decoder.hpp"
#include "video/decode/run_splitter.hpp"
#include "video/decode/software/run_reader.hpp"

namespace headrace::video {

class RunDecoder {
 public:
  /// `starting` is unlocked once the decoder has had its first packet.
  RunDecoder(Feed& feed, const DecodeRequest& request, const PacketSource& source, Decoder& decoder,
             CopySurface copy_surface, std::unique_lock<std::mutex> starting = {});

  /// Emits the frames into `run`, and returns how many were decoded.
  std::uint64_t decode(Run run, PacketRun& packets);

  bool has_met_damage() const { return has_met_damage_; }

 private:
  /// A key frame at which one run ends and the next starts.
  struct Boundary {
    std::int64_t tag;
    Entry entry;

    /// Whether this frame, and all that come out after it, belong to the later run.
    bool passed_by(std::int64_t frame_tag) const;
  };

  /// The state of one pass of a decoder over one run.
  struct Pass {
    Decoder& decoder;
    Run run;
    Boundary start;
    bool started;
    Origins origins;
    std::int64_t next_tag;  ///< The tag of the next frame, if the codec is intra-only.
    bool stops_at_damage = false;
    bool has_stopped = false;
    std::uint64_t rows = 0;          ///< The frames so far, with the stand-ins for missing ones.
    std::uint64_t rows_to_skip = 0;  ///< The rows that an earlier pass over the run has given.
    std::optional<Boundary> end{};
    bool ended = false;
    std::uint64_t frames = 0;
    bool is_damaged = false;
    /// The tag of damage that no frame has been marked for yet.
    std::optional<std::int64_t> unmarked{};
    FrameHandle latest{};  ///< The latest frame, which is kept only if the codec is intra-only.
  };

  static Pass begin_pass(Decoder& decoder, Run run, const PacketRun& packets, Entry entry);
  /// Feeds `first` and the rest of the run to the decoder, unless the pass stops at damage.
  void decode_pass(Pass& pass, const PacketRun& packets, Packet first);
  void prepare_for(Entry entry);
  void add_row(Pass& pass, const AVFrame& frame, AVPixelFormat layout, const Origin& origin);
  void flag_latest_row(const Pass& pass, Flaw flaw);
  void feed(Pass& pass, Packet packet);
  void take(Pass& pass, const AVFrame& frame, std::int64_t tag);
  bool is_harmless(const Pass& pass, const Decoder::Damage& damage) const;
  void report_damage(Pass& pass);
  void mark_broken(Pass& pass, std::int64_t tag, const std::string& cause);
  void fill_missing_frames(Pass& pass, std::int64_t until_tag, const AVFrame* next);

  Feed& feed_;
  const PacketSource& source_;
  bool selects_frames_;
  bool expects_nvdec_;
  Decoder& decoder_;
  RunReader reader_;
  Batcher batcher_;
  bool holds_overlap_;
  bool has_met_damage_ = false;
  std::unique_lock<std::mutex> starting_;
};

}  // namespace headrace::video
