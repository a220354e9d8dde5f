// Writes the shots as an OpenTimelineIO timeline, from the reel's start timecode.
//   otio: {use: video.write_otio, from: shots, with: {path: $input}}
#include <fmt/format.h>

#include <cmath>
#include <filesystem>
#include <headrace/context.hpp>
#include <headrace/markup.hpp>
#include <headrace/plugin.hpp>
#include <headrace/video/shots.hpp>
#include <nlohmann/json.hpp>
#include <ostream>
#include <string>

#include "video/demux/reel_name.hpp"
#include "video/export/timecodes.hpp"

using namespace headrace;
using namespace headrace::video;

namespace {

using Json = nlohmann::ordered_json;

std::string url_of(const std::filesystem::path& path) {
  return "file://" + url_escaped(absolute(path).lexically_normal().native());
}

struct OtioTimeline {
  /// Returns the time of a frame that is counted from midnight.
  Json time(std::int64_t frame) const {
    return {{"OTIO_SCHEMA", "RationalTime.1"},
            {"rate", timecodes.rate()},
            {"value", static_cast<double>(frame)}};
  }
  /// Returns the range from frame `first` up to `end`, both counted from the reel's start.
  Json range(std::int64_t first, std::int64_t end) const {
    return {{"OTIO_SCHEMA", "TimeRange.1"},
            {"start_time", time(timecodes.start() + first)},
            {"duration", time(end - first)}};
  }

  Json media() const {
    const Json available = range(0, timecodes.boundary(shots.count));
    const auto first = parse_frame_names(reel.files).front();
    if (reel.files.size() == 1 || !first) {
      return {{"OTIO_SCHEMA", "ExternalReference.1"},
              {"name", reel.title()},
              {"available_range", available},
              {"target_url", url_of(reel.files.front())}};
    }
    return {{"OTIO_SCHEMA", "ImageSequenceReference.1"},
            {"name", reel.title()},
            {"available_range", available},
            {"target_url_base", url_of(absolute(reel.files.front()).parent_path() / "")},
            {"name_prefix", url_escaped(first->prefix)},
            {"name_suffix", url_escaped(first->suffix)},
            {"start_frame", first->number},
            {"frame_step", 1},
            {"rate", timecodes.rate()},
            {"frame_zero_padding", first->digits},
            {"missing_frame_policy", "hold"}};
  }

  /// The transitions are already part of the pictures, so a clip records its opening transition as
  /// metadata and not as an effect.
  Json clip(std::size_t index, const Json& reference) const {
    const Transition& opening = shots.rows()[index].opening;
    Json notes = Json::object();
    if (index > 0) {
      notes["headrace"] = {{"opens_with", name_of(opening.kind)},
                           {"frames", opening.last + 1 - opening.first},
                           {"score", std::round(opening.score * 1000) / 1000}};
    }
    return {{"OTIO_SCHEMA", "Clip.1"},
            {"name", fmt::format("Shot {}", index + 1)},
            {"metadata", notes},
            {"source_range", range(timecodes.boundary(index), timecodes.boundary(index + 1))},
            {"media_reference", reference}};
  }

  Json whole() const {
    Json clips = Json::array();
    const Json reference = shots.count > 0 ? media() : Json();
    for (std::size_t index = 0; index < shots.count; ++index) {
      clips.push_back(clip(index, reference));
    }
    const Json track = {{"OTIO_SCHEMA", "Track.1"},
                        {"name", "Shots"},
                        {"kind", "Video"},
                        {"children", std::move(clips)}};
    return {{"OTIO_SCHEMA", "Timeline.1"},
            {"name", reel.title()},
            {"metadata", {{"headrace", {{"format", 1}}}}},
            {"global_start_time",
             time(timecodes.start() + (shots.count > 0 ? timecodes.boundary(0) : 0))},
            {"tracks",
             {{"OTIO_SCHEMA", "Stack.1"}, {"name", "tracks"}, {"children", Json::array({track})}}}};
  }

  const Shots& shots;
  ReelName reel;
  Timecodes timecodes{shots};
};

struct WriteOtio : Stage {
  Input<Shots> in{this, "shots", Need::whole_stream};
  InputFile path{this, "path", "video", "The film in which the shots were found"};
  ResultFile file{this, "file", "shots.otio", "Name of the timeline"};

  void process(Context& context) const override {
    const OtioTimeline timeline{context.get(in), {path.all()}};
    context.result_file(*file) << timeline.whole().dump(1, ' ', false,
                                                        Json::error_handler_t::replace)
                               << '\n';
  }
};

}  // namespace

HEADRACE_PLUGIN(video, registry) {
  registry.add<WriteOtio>("write_otio", "Write the shots as an OpenTimelineIO timeline");
}
