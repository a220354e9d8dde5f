#include "video/shots/detector/evidence.hpp"

#include <cmath>
#include <cstdlib>
#include <span>

namespace headrace::video {
namespace {

std::uint8_t to_byte(int value) { return static_cast<std::uint8_t>(clamp(value, 0, 255)); }

/// Returns 128 times the natural logarithm of `1 + value / 4`.
int logarithm(int value) {
  static const auto table = [] {
    std::array<std::int16_t, 1U << 14U> all{};
    for (int i = 0; i < std::ssize(all); ++i) {
      all[i] = static_cast<std::int16_t>(std::lround(128 * std::log1p(i / 4.0)));
    }
    return all;
  }();
  return table[min<std::size_t>(value, table.size() - 1)];
}

std::uint8_t log_byte(int value) { return to_byte(logarithm(value) / 4); }

/// Returns the square root of a fraction that runs to 255. It gives small changes more of the byte.
std::uint8_t root_byte(double fraction) {
  return to_byte(static_cast<int>(std::sqrt(255 * fraction)));
}

/// Returns the logarithm of the middle frame's value over the mean of the ends', centred on 160. It
/// dips in a dissolve, where two pictures partly cancel, and further in a fade.
std::uint8_t dip(std::span<const std::uint16_t> values, Frame last, Frame length) {
  const int ends = (values[last - length] + values[last]) / 2;
  return to_byte(160 + logarithm(values[last - length / 2]) - logarithm(ends));
}

/// Holds the spans that end at the frames of a range.
class SpanTable {
 public:
  SpanTable(const Features& features, Frame first, Frame end)
      : first_(first), spans_(Features::cell(end - first, 0)) {
    const FrameChanges& changes = features.changes();
    const auto inner_apart = changes.inner_apart();
    const auto in_place = changes.in_place();
    const auto spread = changes.spread();
    const auto tone = changes.tone();
    const auto off_blend = changes.off_blend();
    const auto off_ends = changes.off_ends();
    const auto blended = changes.blended();
    const auto progress = changes.progress();
    const auto sharpness = changes.sharpness();
    const auto deviations = changes.deviations();
    for (Frame last = first; last < end; ++last) {
      for (int lag = 0; lag < FrameChanges::lag_count && FrameChanges::lag(lag) <= last; ++lag) {
        const std::size_t cell = Features::cell(last, lag);
        const Frame length = FrameChanges::lag(lag);
        const int growth = logarithm(deviations[last]) - logarithm(deviations[last - length]);
        spans_[Features::cell(last - first, lag)] = {
            {root_byte(255 * features.change(last, lag)), root_byte(inner_apart[cell]),
             root_byte(in_place[cell]), log_byte(2 * spread[cell]), log_byte(2 * tone[cell]),
             log_byte(2 * features.tint_distance(last, lag))},
            {off_blend[cell], off_ends[cell], blended[cell],
             to_byte(std::abs(2 * progress[cell] - 255)), dip(sharpness, last, length),
             dip(deviations, last, length), root_byte(std::abs(growth) / 2.0)}};
      }
    }
  }

  const Evidence::Span& at(Frame last, int lag) const {
    return spans_[Features::cell(last - first_, lag)];
  }

 private:
  Frame first_;
  std::vector<Evidence::Span> spans_;
};

/// If the film is shorter than a lag, the longest span that fits takes its place.
void add_spans(Evidence& evidence, const SpanTable& table, Frame frame, Frame frames) {
  for (int lag = 0; lag < FrameChanges::lag_count; ++lag) {
    const Frame length = FrameChanges::lag(lag);
    if (lag == 0) {
      evidence.spans[lag] = table.at(frame, lag);
    } else if (length < frames) {
      evidence.spans[lag] = table.at(clamp(frame + length / 2, length, frames - 1), lag);
    } else {
      evidence.spans[lag] = evidence.spans[lag - 1];
    }
  }
}

void add_lasting(Evidence& evidence, const SpanTable& table, Frame frame,
                 const Features& features) {
  const std::array<Frame, 3> limits{3, features.longest_flash(), features.longest_slow_flash()};
  Evidence::Distances least = table.at(frame, 0).distances;
  int lag = 1;
  for (std::size_t limit = 0; limit < limits.size(); ++limit) {
    for (; FrameChanges::lag(lag) <= limits[limit]; ++lag) {
      const Frame length = FrameChanges::lag(lag);
      for (Frame last = max(frame, length); last < min(features.frames(), frame + length); ++last) {
        const Evidence::Distances& across = table.at(last, lag).distances;
        for (std::size_t i = 0; i < least.size(); ++i) least[i] = min(least[i], across[i]);
      }
    }
    evidence.lasting[limit] = least;
  }
}

/// Animation and raised frame rates show a picture up to four times, so four steps are enough to
/// reach the next picture.
void add_beside(Evidence& evidence, const SpanTable& table, Frame frame, const Features& features) {
  const Frame reach = features.scaled_frames(4);
  for (Frame other = max<Frame>(frame - reach, 0);
       other < min(frame + reach + 1, features.frames()); ++other) {
    if (other == frame) continue;
    Evidence::Distances& most = evidence.beside[other < frame ? 0 : 1];
    const Evidence::Distances& step = table.at(other, 0).distances;
    for (std::size_t i = 0; i < most.size(); ++i) most[i] = max(most[i], step[i]);
  }
}

void add_own(Evidence& evidence, Frame frame, const Features& features) {
  const FrameChanges& changes = features.changes();
  const auto levels = changes.levels();
  const auto contrasts = changes.contrasts();
  const Frame before = max<Frame>(frame - 1, 0);
  const int brightening = levels[frame] - levels[before];
  evidence.own = {to_byte(levels[frame] / 16),
                  log_byte(contrasts[frame] / 4),
                  log_byte(changes.sharpness()[frame] / 2),
                  log_byte(changes.deviations()[frame] / 4),
                  to_byte(128 + (brightening < 0 ? -1 : 1) * logarithm(std::abs(brightening)) / 8),
                  to_byte(128 + logarithm(contrasts[frame] / 4) - logarithm(contrasts[before] / 4)),
                  root_byte(255.0 * changes.new_blocks()[frame] / Sketch::blocks),
                  to_byte(static_cast<int>(8 * features.longest_flash()))};
}

}  // namespace

std::vector<Evidence> gather_evidence(const Features& features, Frame first, Frame end) {
  constexpr Frame longest = FrameChanges::lag(FrameChanges::lag_count - 1);
  const SpanTable table(features, max<Frame>(first - features.scaled_frames(4), 0),
                        min(end + longest, features.frames()));
  std::vector<Evidence> all(end - first);
  for (Frame frame = first; frame < end; ++frame) {
    Evidence& evidence = all[frame - first];
    add_spans(evidence, table, frame, features.frames());
    add_lasting(evidence, table, frame, features);
    add_beside(evidence, table, frame, features);
    add_own(evidence, frame, features);
  }
  return all;
}

}  // namespace headrace::video
