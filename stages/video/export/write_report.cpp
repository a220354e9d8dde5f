// Writes one page that needs no other file: a timeline, the score curve and a contact sheet.
//   report: {use: video.write_report, with: {path: $input},
//            from: {shots: shots, scores: transitions.scores, previews: pictures}}
#include <fmt/ostream.h>

#include <array>
#include <cmath>
#include <headrace/context.hpp>
#include <headrace/markup.hpp>
#include <headrace/plugin.hpp>
#include <headrace/video/samples.hpp>
#include <headrace/video/shots.hpp>
#include <headrace/video/sketches.hpp>
#include <ostream>
#include <span>
#include <string>

#include "report_parts.hpp"
#include "video/demux/reel_name.hpp"
#include "video/export/clock_time.hpp"
#include "video/export/shot_list.hpp"
#include "video/export/timecodes.hpp"

extern "C" {
#include <libavutil/base64.h>
}

using namespace headrace;
using namespace headrace::video;

namespace {

std::string base64_of(const std::string& bytes) {
  std::string text(AV_BASE64_SIZE(bytes.size()), '\0');
  av_base64_encode(text.data(), static_cast<int>(text.size()),
                   reinterpret_cast<const std::uint8_t*>(bytes.data()),
                   static_cast<int>(bytes.size()));
  text.pop_back();
  return text;
}

std::string counted(std::uint64_t count, const char* thing) {
  return fmt::format("{} {}{}", fmt::group_digits(count), thing, count == 1 ? "" : "s");
}

void write_heading(std::ostream& out, const std::string& title, const Shots& shots,
                   const Timecodes& timecodes) {
  std::array<std::size_t, 4> kinds{};
  for (const Shot& shot : shots.rows().subspan(1)) {
    ++kinds.at(static_cast<std::size_t>(shot.opening.kind));
  }
  const Shot& first = shots.rows().front();
  const Shot& last = shots.rows().back();
  fmt::print(out, "<header><h1>{}</h1>\n<p>{} &middot; {} at {:.5g} a second &middot; {} from {}",
             escaped(title), counted(shots.count, "shot"),
             counted(last.last + 1 - first.first, "frame"), shots.clock.frame_rate.value(),
             clock_time(last.end - first.start), timecodes.text(timecodes.boundary(0)));
  for (std::size_t kind = 0; kind < kinds.size(); ++kind) {
    if (kinds.at(kind) > 0) {
      out << " &middot; " << counted(kinds.at(kind), name_of(static_cast<Transitions::Kind>(kind)));
    }
  }
  out << "</p>\n";
  if (!shots.damage.empty()) {
    fmt::print(out, "<details id=damage><summary>Damaged in {}</summary><ul>\n",
               counted(shots.damage.size(), "place"));
    for (const Damage& damage : shots.damage) {
      fmt::print(out, "<li data-first={0} data-last={1}>Frames {0} to {1}, at {2}: {3}\n",
                 damage.first, damage.last, clock_time(damage.start), name_of(damage.flaw));
    }
    out << "</ul></details>\n";
  }
  out << "</header>\n";
}

/// Returns the scores of the shots' frames in Base64, with one byte for each frame.
std::string curve_of(std::span<const float> scores, std::uint64_t first_number,
                     const Shots& shots) {
  std::string bytes;
  for (std::uint64_t frame = shots.rows().front().first; frame <= shots.rows().back().last;
       ++frame) {
    bytes += static_cast<char>(std::lround(255 * scores[frame - first_number]));
  }
  return base64_of(bytes);
}

void write_card(std::ostream& out, const Shots& shots, std::size_t index,
                const std::string& picture, const Timecodes& timecodes) {
  const Shot& shot = shots.rows()[index];
  const Transition& opening = shot.opening;
  fmt::print(out,
             "<li role=option id=shot-{} data-first={} data-last={} data-start={:.3f} data-kind={} "
             "data-from={} data-to={}>",
             index + 1, shot.first, shot.last, shot.start, name_of(opening.kind), opening.first,
             opening.last);
  out << (picture.empty()
              ? "<div class=picture></div>"
              : R"(<img class=picture alt="" loading=lazy src="data:image/jpeg;base64,)" +
                    base64_of(picture) + "\">");
  fmt::print(out,
             "<p><b>Shot {}</b> <span>{}</span><p><span>{}&ndash;{}, {:.2f} s</span> <span "
             "class={}>{}</span>\n",
             index + 1, timecodes.text(timecodes.boundary(index)), shot.first, shot.last,
             shot.end - shot.start, name_of(opening.kind),
             index > 0 ? fmt::format("{} {:.2f}", name_of(opening.kind), opening.score) : "");
}

struct WriteReport : Stage {
  Input<Shots> in{this, "shots", Need::whole_stream};
  Input<FrameScores> scores_in{this, "scores", Need::whole_stream};
  Input<Previews> previews_in{this, "previews", Need::whole_stream};
  InputFile path{this, "path", "video", "The film in which the shots were found"};
  ResultFile file{this, "file", "report.html", "Name of the page"};

  void process(Context& context) const override {
    const Shots& shots = context.get(in);
    const FrameScores& scores = context.get(scores_in);
    const Previews& previews = context.get(previews_in);
    if (shots.count == 0) return;
    if (previews.files.size() != shots.count || !covers(scores, shots)) {
      throw Error("the shots do not fit the scores or the previews");
    }
    const Timecodes timecodes(shots);
    const std::string title = ReelName{path.all()}.title();
    std::ostream& out = context.result_file(*file);
    write_html(out, {"Shots of " + title, report_style, report_script}, [&] {
      write_heading(out, title, shots, timecodes);
      out << report_panel;
      fmt::print(out,
                 "<main><ol id=sheet role=listbox aria-label=Shots data-threshold={} "
                 "data-cuts=\"{}\" data-graduals=\"{}\">\n",
                 scores.threshold, curve_of(scores.cuts(), scores.first_number, shots),
                 curve_of(scores.graduals(), scores.first_number, shots));
      for (std::size_t index = 0; index < shots.count; ++index) {
        write_card(out, shots, index, previews.files[index], timecodes);
      }
      out << "</ol></main>\n";
    });
  }
};

}  // namespace

HEADRACE_PLUGIN(video, registry) {
  registry.add<WriteReport>("write_report", "Write a page with a timeline and a contact sheet");
}
