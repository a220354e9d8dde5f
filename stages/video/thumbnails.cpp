// Writes pictures of each shot, upright and in their true shape. It reads the film again for them.
//   pictures: {use: video.thumbnails, from: {shots: shots, stamps: frames.stamps}, with: {path:
//   $input}}
#include <fmt/core.h>

#include <algorithm>
#include <headrace/headrace.hpp>
#include <mutex>

#include "video/formats/exports.hpp"
#include "video/previews.hpp"

using namespace headrace;
using namespace headrace::video;

namespace {

constexpr int preview_size = 320;

/// Rows of the stamps, from `first` to `last`.
struct Rows {
  std::size_t first;
  std::size_t last;
};

/// The shot without the transitions at its ends, or if they take all of it, their nearest frames.
Rows clear_part(const Shots& shots, std::size_t index, const FrameStamps& stamps) {
  const Shot& shot = shots.rows()[index];
  const auto is_gradual = [](const Transition& transition) {
    return transition.kind != Transitions::Kind::cut;
  };
  const std::uint64_t first =
      is_gradual(shot.opening) ? min(shot.opening.last + 1, shot.last) : shot.first;
  const bool fades_out = index + 1 < shots.count && is_gradual(shots.rows()[index + 1].opening);
  const std::uint64_t last =
      fades_out ? max(shots.rows()[index + 1].opening.first, first + 1) - 1 : shot.last;
  if (shot.first < stamps.first_number || shot.last >= stamps.first_number + stamps.count) {
    throw Error("the shots do not fit the frames");
  }
  return {first - stamps.first_number, last - stamps.first_number};
}

/// The sound frame that is nearest to `ideal`. To be quick, a key frame, or else the first, which
/// takes the least decoding.
std::size_t pick(Rows rows, std::size_t ideal, bool exact, const FrameStamps& stamps) {
  const auto cost = [&](std::size_t row) {
    const bool is_costly = !exact && stamps.keys()[row] == 0;
    return std::tuple(stamps.flaws()[row] != Flaw::none, is_costly,
                      is_costly ? row : max(row, ideal) - min(row, ideal));
  };
  std::size_t best = rows.first;
  for (std::size_t row = rows.first + 1; row <= rows.last; ++row) {
    if (cost(row) < cost(best)) best = row;
  }
  return best;
}

struct Thumbnails : Stage {
  Input<Shots> in{this, "shots", Need::whole_stream};
  Input<FrameStamps> stamps_in{this, "stamps", Need::whole_stream};
  Output<Previews> out{this, "previews"};
  InputFile path{this, "path", "video", "The film that the shots are of"};
  ResultFile folder{this, "folder", "thumbnails", "Name of the folder"};
  Option<int> size{this, "size", preview_size, "Most pixels on a picture's longer side",
                   between(16, 16'384)};
  Option<std::size_t> count{
      this, "count", 1,
      "Pictures of each shot: its middle, or several from its first frame to its last",
      between(1, 100)};
  Option<bool> exact{this, "exact", false,
                     "Take the very middle of a shot, and not a frame that is quicker to decode"};

  void process(Context& context) const override {
    const Shots& shots = context.get(in);
    const FrameStamps& stamps = context.get(stamps_in);
    Previews previews;
    previews.count = shots.count;
    previews.files.resize(shots.count);
    std::mutex writing;
    const auto write = [&](std::size_t index, std::vector<std::string> files) {
      const std::string name =
          fmt::format("{}/shot-{}{}.jpg", *folder, shot_number(index / count, shots.count),
                      *count > 1 ? fmt::format("-{}", index % count + 1) : "");
      const std::lock_guard lock(writing);
      context.result_file(name) << files.front();
      context.close_result_file(name);
      if (index % count == count / 2) previews.files[index / count] = std::move(files.back());
    };
    StillsRequest request{{path.all()}, stamps, {}, {size}, write};
    if (size > preview_size) request.sizes.push_back(preview_size);
    for (std::size_t index = 0; index < shots.count; ++index) {
      const Rows rows = clear_part(shots, index, stamps);
      const std::size_t steps = rows.last - rows.first;
      for (std::size_t i = 0; i < count; ++i) {
        const std::size_t ideal = rows.first + (*count == 1 ? steps / 2 : steps * i / (count - 1));
        // A film's first key frame is often the black that it fades in from.
        request.rows.push_back(pick(rows, ideal, exact || *count > 1 || index == 0, stamps));
      }
    }
    make_stills(context, request);
    if (const auto lacking = std::ranges::count(previews.files, "")) {
      context.warn("no_thumbnail", "a shot has no frame that could be decoded for a picture",
                   lacking);
    }
    context.put(out, std::move(previews));
  }
};

}  // namespace

HEADRACE_PLUGIN(video, registry) {
  registry.add<Thumbnails>("thumbnails", "Write pictures of each shot");
}
