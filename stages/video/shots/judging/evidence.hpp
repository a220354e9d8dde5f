// What the judges of cuts, fades, dissolves and wipes read, and what they hand in.
#pragma once

#include <cmath>
#include <headrace/video/shots.hpp>
#include <headrace/video/sketches.hpp>
#include <vector>

namespace headrace::video {

/// Frames, and differences of them.
using Frame = std::ptrdiff_t;

/// `FrameChanges` in shares from 0 to 1 and in gray levels. `lag` is an index, and `frame` the
/// later of the two that were compared.
class Evidence {
 public:
  Evidence(const FrameChanges& changes, const FrameTints& tints, double frame_rate)
      : pace_(clamp(frame_rate / 25, 1.0, 4.0)),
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
  /// What lasts as long as this many frames at 25 a second. Slower film is not given fewer.
  Frame paced(Frame frames) const { return std::llround(static_cast<double>(frames) * pace_); }
  /// A picture that comes back within this many frames was only interrupted: by a flash, or by one
  /// that dies away.
  Frame longest_flash() const { return pace_ < 1.4 ? 8 : (pace_ < 1.9 ? 12 : 16); }
  Frame longest_slow_flash() const { return 2 * longest_flash(); }

  bool is_blank(Frame frame) const { return contrast(frame) < blank; }
  double level(Frame frame) const { return levels_[frame] / 16.0; }
  double contrast(Frame frame) const { return contrasts_[frame] / 256.0; }
  double apart(Frame frame, int lag) const { return apart_[cell(frame, lag)] / 255.0; }
  double tone(Frame frame, int lag) const { return tone_[cell(frame, lag)] / 16.0; }
  double spread(Frame frame, int lag) const { return spread_[cell(frame, lag)] / 16.0; }
  double off_blend(Frame frame, int lag) const { return off_blend_[cell(frame, lag)] / 255.0; }
  double off_ends(Frame frame, int lag) const { return off_ends_[cell(frame, lag)] / 255.0; }
  /// 0 if the frame in the middle is halfway, and 0.5 if it equals one of the two.
  double lopsided(Frame frame, int lag) const {
    return std::abs(progress_[cell(frame, lag)] / 255.0 - 0.5);
  }

  /// In level and colour, for two frames with no detail to compare. 0 for any others.
  double plain_distance(Frame frame, int lag) const {
    const Frame earlier = max<Frame>(frame - FrameChanges::lag(lag), 0);
    if (!is_blank(frame) || !is_blank(earlier)) return 0;
    const auto step = [&](int part) {
      return std::abs(tints_[2 * frame + part] - tints_[2 * earlier + part]);
    };
    return spread(frame, lag) + step(0) + step(1);
  }
  double change(Frame frame, int lag) const {
    return max(apart(frame, lag), 0.8 * min(plain_distance(frame, lag) / 24, 1.0));
  }

  /// The least change between any two frames, at most `longest` apart, that have `first` to `last`
  /// and the step into them between them. After a flash the picture comes back, so this is small.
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
  /// A contrast that grain alone can reach.
  static constexpr double blank = 0.75;

  static std::size_t cell(Frame frame, int lag) { return frame * FrameChanges::lag_count + lag; }

  double pace_;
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

/// From a weighted sum of evidence, which is 0 where a transition is as likely as none. The judges'
/// weights are rounded from logistic fits to real shots, spliced and damaged in many ways.
inline double score_of(double weight) { return 1 / (1 + std::exp(-weight / 4)); }

/// The transitions that have been accepted, and the best score that each frame was given.
class Verdicts {
 public:
  Verdicts(Frame frames, double threshold)
      : cut_scores(frames), gradual_scores(frames), threshold_(threshold), taken_(frames) {}

  bool passes(double score) const { return score > threshold_; }

  /// Whether no transition so far has a frame from `first` to `last`.
  bool is_free(Frame first, Frame last) const {
    for (Frame frame = max<Frame>(first, 0); frame <= min(last, std::ssize(taken_) - 1); ++frame) {
      if (taken_[frame]) return false;
    }
    return true;
  }

  void accept(Transitions::Kind kind, Frame first, Frame last, double score) {
    found.push_back(
        {kind, static_cast<std::uint64_t>(first), static_cast<std::uint64_t>(last), score});
    reserve(first, last);
  }
  /// Keeps later judges away.
  void reserve(Frame first, Frame last) {
    std::fill(taken_.begin() + first, taken_.begin() + last + 1, true);
  }

  std::vector<Transition> found;
  std::vector<double> cut_scores;
  std::vector<double> gradual_scores;

 private:
  double threshold_;
  std::vector<bool> taken_;
};

/// In the order in which they judge, since each keeps clear of what the earlier ones found.
void judge_damage(const Evidence& evidence, std::span<const Flaw> flaws, Verdicts& verdicts);
void judge_fades(const Evidence& evidence, Verdicts& verdicts);
void judge_cuts(const Evidence& evidence, Verdicts& verdicts);
void judge_blends(const Evidence& evidence, Verdicts& verdicts);

}  // namespace headrace::video
