// Declares the parts of report.html that depend on the film.
#pragma once

#include <headrace/context.hpp>
#include <headrace/video/filmstrip.hpp>
#include <headrace/video/findings.hpp>
#include <headrace/video/samples.hpp>
#include <headrace/video/shots.hpp>
#include <headrace/video/sketches.hpp>
#include <headrace/video/timecodes.hpp>
#include <nlohmann/json.hpp>
#include <ostream>
#include <string>

#include "video/demux/reel_name.hpp"

namespace headrace::video {

/// Holds what the page shows. There is at least one shot, and a table that was not given is empty.
struct ReportContent {
  std::uint64_t first() const { return shots.rows().front().first; }
  std::uint64_t end() const { return shots.rows().back().last + 1; }

  ReelName reel;
  std::string stem;  ///< This is what `{stem}` stands for in the path of the film's shot list.
  const Shots& shots;
  const Previews& previews;
  const FrameScores& scores;
  const FrameTimes& times;
  const Findings* findings;  ///< This is null if the film was not checked.
  SourceTimecodes timecodes{shots};
};

std::string base64_of(const std::string& bytes);

void write_report_heading(std::ostream& out, const ReportContent& content);
void write_report_cards(std::ostream& out, const ReportContent& content);

/// Returns the object `film` of the page's script, without its filmstrip.
nlohmann::json report_data(const ReportContent& content);

/// Returns the script's `film.filmstrip`. If the page cannot hold every frame, it gets those beside
/// the cuts, and all frames go into `folder`, unless that is empty. `page` is the page's name in
/// the result.
nlohmann::json report_filmstrip(Context& context, const ReportContent& content,
                                const Filmstrip& strip, const std::string& folder,
                                const std::filesystem::path& page);

}  // namespace headrace::video
