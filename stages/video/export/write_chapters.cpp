// Writes the shots as chapters in FFmpeg's metadata format.
//   chapters: {use: video.write_chapters, from: shots}
#include <fmt/ostream.h>

#include <cmath>
#include <headrace/context.hpp>
#include <headrace/plugin.hpp>
#include <headrace/video/shots.hpp>
#include <ostream>

using namespace headrace;

namespace {

struct WriteChapters : Stage {
  Input<Shots> in{this, "shots", Need::whole_stream};
  ResultFile file{this, "file", "chapters.txt", "Name of the metadata file"};

  void process(Context& context) const override {
    std::ostream& out = context.result_file(*file);
    out << ";FFMETADATA1\n";
    std::size_t number = 0;
    for (const Shot& shot : context.get(in).rows()) {
      fmt::print(out, "[CHAPTER]\nTIMEBASE=1/1000000\nSTART={}\nEND={}\ntitle=Shot {}\n",
                 std::llround(shot.start * 1e6), std::llround(shot.end * 1e6), ++number);
    }
  }
};

}  // namespace

HEADRACE_PLUGIN(video, registry) {
  registry.add<WriteChapters>("write_chapters", "Write the shots as chapters for FFmpeg");
}
