// The measures of each frame that the transition detectors read.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <headrace/video/sketches.hpp>
#include <span>

namespace headrace::video {

/// A row of the stream, or a signed number of frames.
using Frame = std::ptrdiff_t;

/// Gives the columns of `FrameChanges` as fractions from 0 to 1 and as gray levels. In every
/// method, `lag` is an index for `FrameChanges::lag`, and `frame` is the later of the two frames
/// compared.
class Features {
 public:
  Features(const FrameChanges& changes, const FrameTints& tints, double frame_rate)
      : rate_factor_(clamp(frame_rate / 25, 1.0, 4.0)),
        tints_(tints.differences()),
        levels_(changes.levels()),
        contrasts_(changes.contrasts()),
        apart_(changes.apart()),
        tone_(changes.tone()),
        spread_(changes.spread()),
        off_blend_(changes.off_blend()),
        off_ends_(changes.off_ends()),
        progress_(changes.progress()) {}

  Frame frames() const { return std::ssize(levels_); }
  /// Converts a number of frames at 25 a second to the film's rate, up to 100 a second. A slower
  /// film keeps the number as it is.
  Frame scaled_frames(Frame frames) const {
    return std::llround(static_cast<double>(frames) * rate_factor_);
  }
  /// If a picture returns within this many frames, a flash interrupted it. A slow flash is one that
  /// dies away gradually.
  Frame longest_flash() const { return rate_factor_ < 1.4 ? 8 : (rate_factor_ < 1.9 ? 12 : 16); }
  Frame longest_slow_flash() const { return 2 * longest_flash(); }

  bool is_blank(Frame frame) const { return contrast(frame) < blank_contrast; }
  double level(Frame frame) const { return levels_[frame] / 16.0; }
  double contrast(Frame frame) const { return contrasts_[frame] / 256.0; }
  double apart(Frame frame, int lag) const { return apart_[cell(frame, lag)] / 255.0; }
  double tone(Frame frame, int lag) const { return tone_[cell(frame, lag)] / 16.0; }
  double spread(Frame frame, int lag) const { return spread_[cell(frame, lag)] / 16.0; }
  double off_blend(Frame frame, int lag) const { return off_blend_[cell(frame, lag)] / 255.0; }
  double off_ends(Frame frame, int lag) const { return off_ends_[cell(frame, lag)] / 255.0; }
  /// Returns 0 if the middle frame is equally far from the two frames, and 0.5 if it equals one of
  /// them.
  double imbalance(Frame frame, int lag) const {
    return std::abs(progress_[cell(frame, lag)] / 255.0 - 0.5);
  }

  /// Returns the difference in level and colour between two blank frames, which have no detail to
  /// compare. Returns 0 if either frame is not blank.
  double blank_distance(Frame frame, int lag) const {
    const Frame earlier = max<Frame>(frame - FrameChanges::lag(lag), 0);
    if (!is_blank(frame) || !is_blank(earlier)) return 0;
    const auto step = [&](int part) {
      return std::abs(tints_[2 * frame + part] - tints_[2 * earlier + part]);
    };
    return spread(frame, lag) + step(0) + step(1);
  }
  /// Returns `apart`, or for two blank frames their scaled `blank_distance` if that is greater.
  double change(Frame frame, int lag) const {
    return max(apart(frame, lag),
               unrelated_change * min(blank_distance(frame, lag) / unrelated_blank_distance, 1.0));
  }

  /// Returns the least change between a frame before `first` and a frame from `last` on, over the
  /// pairs that are at most `longest` frames apart. It is small for a flash, after which the
  /// picture returns.
  double lasting_change(Frame first, Frame last, Frame longest) const {
    double least = 1;
    for (int lag = 0; lag < FrameChanges::lag_count && FrameChanges::lag(lag) <= longest; ++lag) {
      const Frame length = FrameChanges::lag(lag);
      for (Frame end = max(last, length); end < min(frames(), first + length); ++end) {
        least = min(least, change(end, lag));
      }
    }
    return least;
  }

  /// Returns whether the picture from before `first` returns soon after `last`.
  bool is_slow_flash(Frame first, Frame last) const {
    constexpr double least_lasting_change = 0.6;
    return lasting_change(first, last, longest_slow_flash()) < least_lasting_change;
  }

 private:
  /// Grain alone can reach this contrast.
  static constexpr double blank_contrast = 0.75;
  /// Unrelated pictures have about this change. Two blank frames count as unrelated when their
  /// `blank_distance` reaches `unrelated_blank_distance`.
  static constexpr double unrelated_change = 0.8;
  static constexpr double unrelated_blank_distance = 24;

  static std::size_t cell(Frame frame, int lag) { return frame * FrameChanges::lag_count + lag; }

  double rate_factor_;
  std::span<const std::int8_t> tints_;
  std::span<const std::uint16_t> levels_;
  std::span<const std::uint16_t> contrasts_;
  std::span<const std::uint8_t> apart_;
  std::span<const std::uint16_t> tone_;
  std::span<const std::uint16_t> spread_;
  std::span<const std::uint8_t> off_blend_;
  std::span<const std::uint8_t> off_ends_;
  std::span<const std::uint8_t> progress_;
};

}  // namespace headrace::video
