// Lists the places to look from: an eye, the rows of a CSV file, or a scan's own stations.
//   eyes: {use: points.viewpoints, with: {scan: $input, eye: "12.5,40,1.6"}}
#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <headrace/context.hpp>
#include <headrace/plugin.hpp>
#include <headrace/points/layout.hpp>
#include <headrace/points/views.hpp>

#include "points/io/read_options.hpp"

using namespace headrace;
using namespace headrace::points;

namespace {

void add_pose(std::vector<Pose>& poses, const PointLayout& layout, const std::byte* record) {
  const auto angle = [&](const char* name) {
    return layout.find(name) != nullptr ? layout.find(name)->slot.read(record) : 0;
  };
  const Pose& pose = poses.emplace_back(
      Pose{position_of(layout.position(), record), {angle("yaw"), angle("pitch"), angle("roll")}});
  for (int axis = 0; axis < 3; ++axis) {
    if (!std::isfinite(pose.eye[axis] + pose.rotation[axis])) {
      throw Error(fmt::format("pose {} lacks a number", poses.size()));
    }
  }
}

/// Refuses a column whose angles would be ignored. There is no telling from which axis a heading
/// counts, and the reader renames a column yaw to yaw_text if it has a cell such as 90°.
void refuse_other_angles(const PointLayout& layout) {
  constexpr std::array angles = {"yaw", "pitch", "roll"};
  constexpr std::array words = {"yaw",     "pitch", "roll",  "heading", "azimuth",
                                "bearing", "omega", "kappa", "qw",      "rx",
                                "ry",      "rz",    "rot_",  "rotation"};
  if (std::ranges::all_of(angles, [&](const char* name) { return layout.find(name); })) return;
  for (const Field& field : layout.fields) {
    const auto starts_name = [&](const char* word) {
      return strncasecmp(field.name.c_str(), word, std::strlen(word)) == 0;
    };
    if (std::ranges::count(angles, field.name) == 0 && std::ranges::any_of(words, starts_name)) {
      throw Error(fmt::format(
          "the column {:.40} {}; give angles as plain numbers of degrees, in columns called yaw, "
          "pitch and roll",
          field.name, field.texts ? "has a cell that is no number" : "seems to hold angles"));
    }
  }
}

std::vector<Pose> read_poses(const Context& context, const std::filesystem::path& file) {
  const auto reader = open_points(context, file, {});
  const PointLayout& layout = reader->layout;
  if (layout.fields.size() > 3 && layout.columns_guessed) {
    throw Error("name the columns in a first line: x,y,z,yaw,pitch,roll");
  }
  refuse_other_angles(layout);
  std::vector<Pose> poses;
  for (std::size_t piece = 0; piece < reader->pieces(); ++piece) {
    reader->look_at(piece, [&](const std::byte* records, std::size_t count) {
      for (std::size_t i = 0; i < count; ++i) add_pose(poses, layout, records + i * layout.stride);
    });
  }
  if (poses.empty()) throw Error("the file holds no poses");
  return poses;
}

struct Viewpoints : Source {
  Output<Viewpoint> out{this, "viewpoints"};
  InputFile scan{this, "scan", "points",
                 "The scan, whose stations are used if neither eye nor poses is given"};
  Triple eye{this, "eye", "Where to stand, in the scan's coordinates"};
  Triple rotation{this, "rotation", "Yaw, pitch and roll in degrees, from camera to world"};
  InputFile poses{this, "poses", "points",
                  "A CSV file with the columns x, y, z, and any of yaw, pitch, roll", std::nullopt};
  ReadOptions options{this};

  std::optional<Estimate> estimate(const Environment& /*environment*/) const override {
    constexpr double bytes_per_pose = 30;
    const double count =
        poses.all().empty() ? 1 : static_cast<double>(file_size(*poses)) / bytes_per_pose;
    return Estimate{{max(count, 1.0), 0}};
  }

  void produce(Feed& feed) const override {
    const Run run = feed.open_run();
    const auto emit = [&](const Pose& pose, bool has_eye, std::string reason, std::string folder) {
      Viewpoint viewpoint;
      viewpoint.count = 1;
      viewpoint.pose = {pose.eye, (*rotation).value_or(pose.rotation)};
      viewpoint.has_eye = has_eye;
      viewpoint.allows_overview = !has_eye && !*rotation;
      viewpoint.reason = std::move(reason);
      viewpoint.folder = std::move(folder);
      feed.put(out, std::move(viewpoint));
      feed.emit(run);
    };
    std::size_t number = 0;
    if (const auto given = *eye) {
      if (!(*poses).empty()) throw Error("give either eye or poses");
      emit({*given}, true, "given", "");
    } else if (!(*poses).empty()) {
      for (const Pose& pose : naming(*poses, true, [&] { return read_poses(feed, *poses); })) {
        ++number;
        emit(pose, true, fmt::format("pose {}", number), fmt::format("pose-{}", number));
      }
    } else {
      const std::vector<std::filesystem::path> files = scan.all();
      for (const auto& file : files) {
        const auto reader = naming(file, files.size() > 1,
                                   [&] { return open_points(feed, file, options.settings(true)); });
        // The station's rotation is ignored, since the scanner may not have stood upright.
        for (const Pose& station : reader->layout.stations) {
          ++number;
          emit({station.eye}, true, fmt::format("station {}", number),
               number == 1 ? "" : fmt::format("station-{}", number));
        }
      }
      if (number == 0) emit({}, false, "chosen", "");
      if (number > 0) {
        feed.warn("chose_eye", "no eye was given, so the views are from the file's stations",
                  number);
      }
    }
    feed.close(run);
  }
};

}  // namespace

HEADRACE_PLUGIN(points, registry) {
  registry.add<Viewpoints>("viewpoints", "List the places to look from");
}
