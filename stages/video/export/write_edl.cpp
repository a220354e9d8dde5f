// Writes the shots as a CMX 3600 edit list of cuts, from the reel's start timecode.
//   edl: {use: video.write_edl, from: shots, with: {path: $input}}
#include <fmt/ostream.h>

#include <algorithm>
#include <headrace/context.hpp>
#include <headrace/plugin.hpp>
#include <headrace/video/shots.hpp>
#include <ostream>
#include <string>

#include "video/demux/reel_name.hpp"
#include "video/export/timecodes.hpp"

using namespace headrace;
using namespace headrace::video;

namespace {

struct WriteEdl : Stage {
  Input<Shots> in{this, "shots", Need::whole_stream};
  InputFile path{this, "path", "video", "The film in which the shots were found"};
  ResultFile file{this, "file", "shots.edl", "Name of the edit list"};
  Option<std::string> reel{this, "reel", "AX", "The source's name in each event",
                           matching("[A-Za-z0-9_]{1,8}", "1 to 8 letters, digits or _")};

  void process(Context& context) const override {
    const Shots& shots = context.get(in);
    const Timecodes timecodes(shots);
    std::string title = ReelName{path.all()}.title();
    std::ranges::replace_if(
        title, [](unsigned char letter) { return letter < ' '; }, ' ');
    std::ostream& out = context.result_file(*file);
    fmt::print(out, "TITLE: {}\nFCM: {}DROP FRAME\n", title,
               timecodes.drops_frames() ? "" : "NON-");
    for (std::size_t i = 0; i < shots.count; ++i) {
      const std::string from = timecodes.text(timecodes.boundary(i));
      const std::string to = timecodes.text(timecodes.boundary(i + 1));
      if (to < from) {
        context.warn("past_midnight",
                     "the timecode passes midnight, which some programs misread in an EDL; --set "
                     "timecode= starts it elsewhere",
                     1);
      }
      // The record timecodes repeat the source timecodes, so that conforming the list lays the cuts
      // over the master.
      fmt::print(out, "\n{0:03}  {1:8} V     C        {2} {3} {2} {3}\n* FROM CLIP NAME: {4}\n",
                 i + 1, *reel, from, to, title);
    }
  }
};

}  // namespace

HEADRACE_PLUGIN(video, registry) {
  registry.add<WriteEdl>("write_edl", "Write the shots as a CMX 3600 edit list");
}
