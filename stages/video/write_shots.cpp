// Writes the shot list, as JSON and as a CSV file with PySceneDetect's columns.
//   list: {use: video.write_shots, from: {transitions: cuts, times: times}}
#include <fmt/ostream.h>

#include <array>
#include <cmath>
#include <headrace/headrace.hpp>
#include <nlohmann/json.hpp>

using namespace headrace;

namespace {

struct Shot {
  std::uint64_t first;
  std::uint64_t last;
  double start;
  double end;
};

/// Shots cover every frame once, and part a gradual transition at its middle.
std::vector<Shot> shots_between(const Transitions& transitions, const FrameTimes& times) {
  std::vector<Shot> shots;
  if (times.count > 0) {
    shots.push_back({0, times.count - 1, times.starts().front(), times.ends().back()});
  }
  for (std::size_t i = 0; i < transitions.count; ++i) {
    const std::uint64_t last = transitions.lasts()[i];
    const std::uint64_t first = (transitions.firsts()[i] + last + 1) / 2;
    if (last >= times.count || first > last || first <= shots.back().first) {
      throw Error("the transitions are out of order, or do not fit the frames");
    }
    const Shot rest{first, shots.back().last, times.starts()[first], shots.back().end};
    shots.back().last = first - 1;
    shots.back().end = rest.start;
    shots.push_back(rest);
  }
  return shots;
}

double rounded(double value, double steps) { return std::round(value * steps) / steps; }

void write_json(std::ostream& out, const std::vector<Shot>& shots, const Transitions& transitions,
                const FrameTimes& times) {
  constexpr std::array kinds = {"cut", "fade", "dissolve", "wipe"};
  using Json = nlohmann::ordered_json;
  const Clock& clock = times.clock;
  // An entry a line, and no tree of them all: a long film's list stays readable and small.
  fmt::print(out, R"({{"format": 1, "frames": {}, "frame_rate": "{}/{}", "start_timecode": {},)",
             times.count, clock.frame_rate.numerator, clock.frame_rate.denominator,
             Json(clock.start_timecode).dump());
  out << "\n \"shots\": [";
  for (const Shot& shot : shots) {
    out << (shot.first == 0 ? "\n  " : ",\n  ")
        << Json{{"first", shot.first},
                {"last", shot.last},
                {"start", rounded(shot.start, 1e6)},
                {"end", rounded(shot.end, 1e6)}};
  }
  out << "],\n \"transitions\": [";
  for (std::size_t i = 0; i < transitions.count; ++i) {
    out << (i == 0 ? "\n  " : ",\n  ")
        << Json{{"kind", kinds.at(static_cast<std::size_t>(transitions.kinds()[i]))},
                {"first", transitions.firsts()[i]},
                {"last", transitions.lasts()[i]},
                {"time", rounded(shots[i + 1].start, 1e6)},
                {"score", rounded(transitions.scores()[i], 1e3)}};
  }
  out << "]}\n";
}

std::string timecode(double seconds) {
  const std::int64_t milliseconds = std::llround(seconds * 1000);
  return fmt::format("{:02}:{:02}:{:02}.{:03}", milliseconds / 3'600'000,
                     milliseconds / 60'000 % 60, milliseconds / 1000 % 60, milliseconds % 1000);
}

void write_csv(std::ostream& out, const std::vector<Shot>& shots, bool cut_list) {
  if (cut_list) {
    out << "Timecode List:";
    for (std::size_t i = 1; i < shots.size(); ++i) out << ',' << timecode(shots[i].start);
    out << '\n';
  }
  out << "Scene Number,Start Frame,Start Timecode,Start Time (seconds),End Frame,End Timecode,"
         "End Time (seconds),Length (frames),Length (timecode),Length (seconds)\n";
  const auto moment = [](double seconds) {
    return fmt::format("{},{:.3f}", timecode(seconds), rounded(seconds, 1e3));
  };
  for (std::size_t i = 0; i < shots.size(); ++i) {
    const Shot& shot = shots[i];
    fmt::print(out, "{},{},{},{},{},{},{}\n", i + 1, shot.first + 1, moment(shot.start),
               shot.last + 1, moment(shot.end), shot.last + 1 - shot.first,
               moment(shot.end - shot.start));
  }
}

struct WriteShots : Stage {
  Input<Transitions> transitions{this, "transitions", Need::whole_stream};
  Input<FrameTimes> times{this, "times", Need::whole_stream};
  ResultFile json{this, "json", "shots.json", "Name of the JSON file"};
  ResultFile csv{this, "csv", "shots.csv", "Name of the CSV file"};
  Option<bool> cut_list{this, "cut_list", false,
                        "Start the CSV file with PySceneDetect's row of cut times"};

  void process(Context& context) const override {
    const std::vector<Shot> shots = shots_between(context.get(transitions), context.get(times));
    write_json(context.result_file(*json), shots, context.get(transitions), context.get(times));
    write_csv(context.result_file(*csv), shots, cut_list);
  }
};

}  // namespace

HEADRACE_PLUGIN(video, registry) {
  registry.add<WriteShots>("write_shots", "Write the shot list as JSON and CSV");
}
