// Writes a page that works offline: a timeline, a contact sheet, and the tools to correct the cuts.
//   report: {use: video.write_report, with: {path: $input},
//            from: {shots: shots, previews: pictures, scores: transitions.scores, filmstrip:
//            strip}}
#include <headrace/markup.hpp>
#include <headrace/plugin.hpp>
#include <ostream>
#include <string>

#include "report_parts.hpp"
#include "video/export/report/report_page.hpp"
#include "video/export/script_json.hpp"
#include "video/export/shot_list.hpp"

using namespace headrace;
using namespace headrace::video;

namespace {

struct WriteReport : Stage {
  Input<Shots> in{this, "shots", Need::whole_stream};
  Input<FrameScores> scores_in{this, "scores", Need::optional};
  Input<Previews> previews_in{this, "previews", Need::whole_stream};
  Input<FrameTimes> times_in{this, "times", Need::optional};
  Input<Filmstrip> filmstrip_in{this, "filmstrip", Need::optional};
  Input<Findings> findings_in{this, "findings", Need::optional};
  InputFile path{this, "path", "video", "The film in which the shots were found"};
  ResultFile file{this, "file", "report.html", "Name of the page"};
  ResultFile folder{this, "folder", "filmstrip",
                    "Name of the folder for a filmstrip that is too long for the page"};
  Option<bool> every_frame{
      this, "every_frame", true,
      "Write that folder; without it, a long film's page shows only the frames beside its cuts"};

  void process(Context& context) const override {
    const Shots& shots = context.get(in);
    if (shots.count == 0) return;
    const std::filesystem::path name = std::filesystem::path(context.work_item().name).filename();
    const std::filesystem::path first = path.all().front().filename();
    const ReportContent content{
        {path.all()},
        name.empty() || name == first ? first.stem() : name,
        shots,
        context.get(previews_in),
        context.get(scores_in),
        context.get(times_in),
        context.feeders(findings_in).empty() ? nullptr : &context.get(findings_in)};
    const auto fits = [&](const Table& frames) {
      return frames.count == 0 || covers(frames, shots);
    };
    if (content.previews.files.size() != shots.count || !fits(content.scores) ||
        !fits(content.times)) {
      throw Error("the shots do not fit the scores, the times or the previews");
    }
    nlohmann::json data = report_data(content);
    if (const Filmstrip& strip = context.get(filmstrip_in); strip.count > 0) {
      data["filmstrip"] =
          report_filmstrip(context, content, strip, every_frame ? *folder : "", *file);
    }
    std::ostream& out = context.result_file(*file);
    write_html(out, {"Shots of " + content.reel.title(), report_style, report_script, true}, [&] {
      write_report_heading(out, content);
      out << report_panel;
      write_report_cards(out, content);
      out << report_editor;
      out << "<script type=application/json id=film>" << script_json(data) << "</script>\n";
    });
  }
};

}  // namespace

HEADRACE_PLUGIN(video, registry) {
  registry.add<WriteReport>("write_report",
                            "Write a page on which the shots can be seen and corrected", 2);
}
