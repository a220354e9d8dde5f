// Gives the report's script the film's times, timecodes and scores.
#include <fmt/format.h>

#include <cmath>

#include "video/export/report/report_page.hpp"

namespace headrace::video {
namespace {

/// Returns runs of frames that follow each other at a steady pace. Most films are one run.
nlohmann::json time_runs(const ReportContent& content) {
  nlohmann::json runs = nlohmann::json::array();
  const auto add = [&](std::uint64_t first, double start, double period) {
    runs.push_back({{"first", first}, {"start", start}, {"period", max(period, 1e-9)}});
  };
  const FrameTimes& times = content.times;
  if (times.count == 0) {
    for (const Shot& shot : content.shots.rows()) {
      add(shot.first, shot.start, (shot.end - shot.start) / static_cast<double>(shot.frames()));
    }
    return runs;
  }
  const auto start_of = [&](std::uint64_t frame) {
    const std::size_t row = frame - times.first_number;
    return row < times.count ? times.starts()[row] : times.ends().back();
  };
  // Some containers round their times to the millisecond.
  constexpr double tolerance = 0.001;
  for (std::uint64_t first = content.first(), end = first; first < content.end(); first = end) {
    double period =
        content.shots.clock.frame_rate.value() > 0 ? 1 / content.shots.clock.frame_rate.value() : 0;
    const auto fits = [&](std::uint64_t frame) {
      const double due = start_of(first) + static_cast<double>(frame - first) * period;
      return std::abs(start_of(frame) - due) <= tolerance;
    };
    if (!fits(first + 1)) period = start_of(first + 1) - start_of(first);
    for (end = first + 1; end < content.end() && fits(end);) ++end;
    add(first, start_of(first), period);
  }
  return runs;
}

/// Returns the scores of the shots' frames in Base64, with one byte for each frame.
std::string curve_of(std::span<const float> scores, const ReportContent& content) {
  std::string bytes;
  for (std::uint64_t frame = content.first(); frame < content.end(); ++frame) {
    bytes += static_cast<char>(std::lround(255 * scores[frame - content.scores.first_number]));
  }
  return base64_of(bytes);
}

}  // namespace

nlohmann::json report_data(const ReportContent& content) {
  nlohmann::json data = {{"title", content.reel.title()},
                         {"stem", content.stem},
                         {"first", content.first()},
                         {"end", content.end()},
                         {"range", nlohmann::json::array()},
                         {"times", time_runs(content)},
                         {"timecodeRate", content.timecodes.whole_rate()}};
  // A list that is saved from a part of the film must be used with the same settings.
  if (content.first() > 0) data["range"].push_back(fmt::format("start={}f", content.first()));
  if (content.end() < content.times.first_number + content.times.count) {
    data["range"].push_back(fmt::format("end={}f", content.end()));
  }
  for (const TimecodeRun& run : content.timecodes.runs()) {
    if (run.first >= content.end()) break;
    data["timecodes"].push_back({{"first", run.first},
                                 {"count", run.count},
                                 {"drops", run.drops_frames},
                                 {"isBreak", run.is_break}});
  }
  if (const auto number = content.timecodes.file_number(0)) data["firstFileNumber"] = *number;
  if (content.scores.count > 0) {
    data["threshold"] = content.scores.threshold;
    data["cutScores"] = curve_of(content.scores.cuts(), content);
    data["gradualScores"] = curve_of(content.scores.graduals(), content);
  }
  return data;
}

}  // namespace headrace::video
