// Writes the file that makes x264 or x265 start each shot with a key frame, for their --qpfile.
//   qp: {use: video.write_qp, from: shots}
#include <headrace/context.hpp>
#include <headrace/plugin.hpp>
#include <headrace/video/shots.hpp>
#include <ostream>

using namespace headrace;

namespace {

struct WriteQp : Stage {
  Input<Shots> in{this, "shots", Need::whole_stream};
  ResultFile file{this, "file", "shots.qp", "Name of the QP file"};

  void process(Context& context) const override {
    std::ostream& out = context.result_file(*file);
    for (const Shot& shot : context.get(in).rows()) out << shot.first << " I -1\n";
  }
};

}  // namespace

HEADRACE_PLUGIN(video, registry) {
  registry.add<WriteQp>("write_qp", "Write the shots' first frames as an x264 QP file");
}
