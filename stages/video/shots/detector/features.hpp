// The measures of each frame, in the units that the rules of the transition detector use.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <headrace/video/sketches.hpp>
#include <span>

namespace headrace::video {

/// A row of the stream, or a signed number of frames.
using Frame = std::ptrdiff_t;

/// Gives columns of `FrameChanges` as fractions from 0 to 1 and as gray levels. In every method,
/// `lag` is an index for `FrameChanges::lag`, and `frame` is the later of the two frames compared.
class Features {
 public:
  Features(const FrameChanges& changes, const FrameTints& tints, double frame_rate)
      : changes_(changes),
        rate_factor_(clamp(frame_rate / 25, 1.0, 4.0)),
        tints_(tints.differences()),
        levels_(changes.levels()),
        contrasts_(changes.contrasts()),
        apart_(changes.apart()),
        inner_apart_(changes.inner_apart()),
        spread_(changes.spread()) {}

  /// Two pictures with this change are as likely to be of one shot as of two. It lies between the
  /// change of fast motion and that of unrelated pictures.
  static constexpr double neutral_change = 0.65;

  static std::size_t cell(Frame frame, int lag) { return frame * FrameChanges::lag_count + lag; }

  const FrameChanges& changes() const { return changes_; }
  Frame frames() const { return std::ssize(levels_); }
  /// Converts a number of frames at 25 a second to the film's rate, up to 100 a second. A slower
  /// film keeps the number as it is.
  Frame scaled_frames(Frame frames) const {
    return std::llround(static_cast<double>(frames) * rate_factor_);
  }
  /// If a picture returns within this many frames, a flash may have interrupted it. A slow flash is
  /// one that dies away gradually.
  Frame longest_flash() const { return rate_factor_ < 1.4 ? 8 : (rate_factor_ < 1.9 ? 12 : 16); }
  Frame longest_slow_flash() const { return 2 * longest_flash(); }

  bool is_blank(Frame frame) const { return contrast(frame) < blank_contrast; }
  double level(Frame frame) const { return levels_[frame] / 16.0; }
  double contrast(Frame frame) const { return contrasts_[frame] / 256.0; }

  /// Returns the difference in mean colour between the two frames, in levels of Cb and Cr.
  int tint_distance(Frame frame, int lag) const {
    const auto step = [&](int part) {
      return std::abs(tints_[2 * frame + part] - tints_[2 * earlier(frame, lag) + part]);
    };
    return step(0) + step(1);
  }

  /// Returns the fraction of the detail that motion does not explain. Two blank frames have no
  /// detail to compare, so their difference in level and colour counts too.
  double change(Frame frame, int lag) const {
    const double apart = apart_[cell(frame, lag)] / 255.0;
    if (!is_blank(frame) || !is_blank(earlier(frame, lag))) return apart;
    const double distance = spread_[cell(frame, lag)] / 16.0 + tint_distance(frame, lag);
    return max(apart, unrelated_change * min(distance / unrelated_blank_distance, 1.0));
  }

  double inner_change(Frame frame, int lag) const { return inner_apart_[cell(frame, lag)] / 255.0; }

  /// Returns the least change between a frame before `first` and a frame from `last` on, over the
  /// pairs that are at most `longest` frames apart.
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

 private:
  /// Grain alone can reach this contrast.
  static constexpr double blank_contrast = 0.75;
  /// Unrelated pictures have about this change. Two blank frames count as unrelated when their
  /// levels and colours differ by `unrelated_blank_distance` in all.
  static constexpr double unrelated_change = 0.8;
  static constexpr double unrelated_blank_distance = 24;

  static Frame earlier(Frame frame, int lag) {
    return max<Frame>(frame - FrameChanges::lag(lag), 0);
  }

  const FrameChanges& changes_;
  double rate_factor_;
  std::span<const std::int8_t> tints_;
  std::span<const std::uint16_t> levels_;
  std::span<const std::uint16_t> contrasts_;
  std::span<const std::uint8_t> apart_;
  std::span<const std::uint8_t> inner_apart_;
  std::span<const std::uint16_t> spread_;
};

}  // namespace headrace::video
