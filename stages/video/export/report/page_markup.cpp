// Writes the report's heading and its contact sheet. The page's script fills in the cards.
#include <fmt/ostream.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <headrace/markup.hpp>
#include <headrace/wording.hpp>

#include "video/export/clock_time.hpp"
#include "video/export/report/report_page.hpp"

extern "C" {
#include <libavutil/base64.h>
}

namespace headrace::video {
namespace {

std::string frames_and_timecode(const Stretch& stretch, const SourceTimecodes& timecodes) {
  return fmt::format("{}, {}", timecodes.text(stretch.first),
                     stretch.frames() > 1
                         ? fmt::format("frames {} to {}", stretch.first, stretch.last)
                         : fmt::format("frame {}", stretch.first));
}

void write_summary_line(std::ostream& out, const ReportContent& content) {
  const Shots& shots = content.shots;
  std::array<std::size_t, 4> kinds{};
  for (const Shot& shot : shots.rows().subspan(1)) {
    ++kinds.at(static_cast<std::size_t>(shot.opening.kind));
  }
  out << "<p>";
  if (!content.timecodes.reel_name().empty()) {
    fmt::print(out, "Reel {} &middot; ", escaped(content.timecodes.reel_name()));
  }
  fmt::print(out, "{} &middot; {} at {:.5g} a second &middot; {} from {}",
             counted(shots.count, "shot"), counted(content.end() - content.first(), "frame"),
             shots.clock.frame_rate.value(),
             clock_time(shots.rows().back().end - shots.rows().front().start),
             content.timecodes.text(content.first()));
  for (std::size_t kind = 0; kind < kinds.size(); ++kind) {
    if (kinds.at(kind) > 0) {
      out << " &middot; " << counted(kinds.at(kind), name_of(static_cast<Transitions::Kind>(kind)));
    }
  }
  out << "</p>\n";
}

void write_damage_list(std::ostream& out, const ReportContent& content) {
  fmt::print(out, "<details id=damage><summary>Damaged in {}</summary><ul>\n",
             counted(content.shots.damage.size(), "place"));
  for (const Damage& damage : content.shots.damage) {
    fmt::print(out, "<li data-first={} data-last={}><b>{}</b> at {}\n", damage.first, damage.last,
               name_of(damage.flaw), frames_and_timecode(damage, content.timecodes));
  }
  out << "</ul></details>\n";
}

void write_check_line(std::ostream& out, const Findings& findings, bool is_clean,
                      const SourceTimecodes& timecodes) {
  std::vector<std::string> parts;
  if (is_clean) parts.emplace_back("The checks found nothing");
  if (const auto& programme = findings.programme) {
    parts.push_back(fmt::format("Programme from {} to {}", timecodes.text(programme->first),
                                timecodes.text(programme->last)));
  }
  for (const Loudness& track : findings.loudness) {
    if (track.integrated) {
      parts.push_back(fmt::format("Track {} at {:.1f} LUFS", track.track, *track.integrated));
    }
  }
  fmt::print(out, "<p>{}</p>\n", fmt::join(parts, " &middot; "));
}

void write_finding_list(std::ostream& out, const ReportContent& content) {
  std::vector<Finding> shown = content.findings->list;
  std::erase_if(shown, [&](const Finding& finding) {
    return finding.last < content.first() || finding.first >= content.end();
  });
  write_check_line(out, *content.findings, shown.empty(), content.timecodes);
  if (shown.empty()) return;
  fmt::print(out, "<details id=findings><summary>{}</summary><ul>\n",
             counted(shown.size(), "finding"));
  for (Finding& finding : shown) {
    std::ranges::replace(finding.kind, '_', ' ');
    fmt::print(out, "<li data-first={} data-last={}{}><b>{}</b> at {}", finding.first, finding.last,
               finding.track ? fmt::format(" data-track={}", *finding.track) : "",
               escaped(finding.kind), frames_and_timecode(finding, content.timecodes));
    if (finding.track) fmt::print(out, ", track {}", *finding.track);
    if (finding.channel) fmt::print(out, ", channel {}", *finding.channel);
    out << (finding.detail.empty() ? "" : ": ") << escaped(finding.detail) << '\n';
  }
  out << "</ul></details>\n";
}

}  // namespace

std::string base64_of(const std::string& bytes) {
  std::string text(AV_BASE64_SIZE(bytes.size()), '\0');
  av_base64_encode(text.data(), static_cast<int>(text.size()),
                   reinterpret_cast<const std::uint8_t*>(bytes.data()),
                   static_cast<int>(bytes.size()));
  text.pop_back();
  return text;
}

void write_report_heading(std::ostream& out, const ReportContent& content) {
  fmt::print(out, "<header><h1>{}</h1>\n", escaped(content.reel.title()));
  write_summary_line(out, content);
  if (content.findings != nullptr) write_finding_list(out, content);
  if (!content.shots.damage.empty()) write_damage_list(out, content);
  out << "</header>\n";
}

void write_report_cards(std::ostream& out, const ReportContent& content) {
  fmt::print(out, "<main><ol id=sheet role=listbox aria-label=Shots{}>\n",
             content.timecodes.file_number(0) ? " class=numbered" : "");
  for (std::size_t index = 0; index < content.shots.count; ++index) {
    const Shot& shot = content.shots.rows()[index];
    const Transition& opening = shot.opening;
    const auto& shown = content.previews.frames;
    fmt::print(out,
               "<li role=option id=shot-{} data-first={} data-last={} data-kind={} data-from={} "
               "data-to={} data-score={:.3f} data-picture={}>",
               index + 1, shot.first, shot.last, name_of(opening.kind), opening.first, opening.last,
               opening.score, index < shown.size() ? shown[index] : shot.first);
    if (const std::string& picture = content.previews.files[index]; !picture.empty()) {
      out << R"(<img class=picture alt="" loading=lazy src="data:image/jpeg;base64,)"
          << base64_of(picture) << "\">";
    }
    fmt::print(out, "<p><b>Shot {}</b> <span>{}</span></p>\n", index + 1,
               content.timecodes.text(shot.first));
  }
  out << "</ol></main>\n";
}

}  // namespace headrace::video
