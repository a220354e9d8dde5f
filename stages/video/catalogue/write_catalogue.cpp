// Writes one searchable page for all the reels of a collection, and one table of their findings.
//   catalogue: {use: video.write_catalogue, with: {links: [shots.csv]}}
#include <fmt/ostream.h>

#include <algorithm>
#include <cmath>
#include <headrace/context.hpp>
#include <headrace/markup.hpp>
#include <headrace/plugin.hpp>
#include <headrace/table/csv_cell.hpp>
#include <map>
#include <nlohmann/json.hpp>
#include <ostream>

#include "catalogue_parts.hpp"
#include "video/catalogue/reel_summary.hpp"
#include "video/export/script_json.hpp"

using namespace headrace;
using namespace headrace::video;

namespace {

using nlohmann::json;

/// The page lists this many findings of each kind in a reel, and only counts the others.
constexpr std::size_t examples_of_a_kind = 3;

template <class T>
std::string number_cell(const std::optional<T>& number) {
  if (!number) return "";
  if constexpr (std::is_integral_v<T>) {
    return std::to_string(*number);
  } else {
    return fmt::format("{:.6f}", *number);
  }
}

constexpr const char* findings_header =
    "input,kind,first,last,start,end,timecode,file_number,shot,track,channel,detail\n";

std::string findings_rows(const ReelSummary& reel) {
  std::string rows;
  const std::string input = cell_of_text(reel.name);
  for (const auto* list : {&reel.alarms, &reel.stretches}) {
    for (const ListedFinding& each : *list) {
      rows += fmt::format("{},{},{},{},{},{},{},{},{},{},{},{}\n", input, cell_of_text(each.kind),
                          number_cell(each.first), number_cell(each.last), number_cell(each.start),
                          number_cell(each.end), cell_of_text(each.timecode),
                          number_cell(each.file_number), number_cell(each.shot),
                          number_cell(each.track), number_cell(each.channel),
                          cell_of_text(each.detail));
    }
  }
  return rows;
}

/// Returns [shot, place, detail], where the place is as in "10:00:04:00 for 2.0 s, track 1".
json example_of(const ListedFinding& finding) {
  std::string place = finding.timecode;
  if (place.empty() && finding.first && finding.last) {
    place = finding.first == finding.last
                ? fmt::format("frame {}", *finding.first)
                : fmt::format("frames {} to {}", *finding.first, *finding.last);
  } else if (finding.start && finding.end && finding.first != finding.last) {
    place += fmt::format(" for {:.2f} s", *finding.end - *finding.start);
  }
  if (finding.track) place += fmt::format(", track {}", *finding.track);
  if (finding.channel) place += fmt::format(", channel {}", *finding.channel);
  return json::array({finding.shot.value_or(0), place, finding.detail});
}

/// Returns [kind, count, examples] for each kind, in the order in which the kinds first appear.
json by_kind(const std::vector<ListedFinding>& findings) {
  json groups = json::array();
  std::map<std::string_view, std::size_t> places;
  for (const ListedFinding& finding : findings) {
    const auto [place, is_new] = places.emplace(finding.kind, groups.size());
    if (is_new) groups.push_back(json::array({finding.kind, 0, json::array()}));
    json& group = groups[place->second];
    group[1] = group[1].get<std::size_t>() + 1;
    if (group[2].size() < examples_of_a_kind) group[2].push_back(example_of(finding));
  }
  return groups;
}

/// Returns the reel as JSON that can stand inside a script element.
std::string page_entry(const ReelSummary& reel) {
  json entry = {{"name", reel.name}};
  if (!reel.folder.empty()) entry["folder"] = url_escaped(reel.folder.native());
  if (!reel.picture.empty()) entry["picture"] = reel.picture;
  if (reel.has_report) entry["report"] = true;
  if (reel.has_checks) entry["checked"] = true;
  if (reel.is_verified) entry["verified"] = true;
  if (reel.seconds) entry["seconds"] = std::round(*reel.seconds * 1000) / 1000;
  if (reel.shots) entry["shots"] = *reel.shots;
  if (!reel.timecode.empty() && reel.timecode != "00:00:00:00") entry["timecode"] = reel.timecode;
  if (!reel.reel.empty()) entry["reel"] = reel.reel;
  if (reel.loudness) entry["loudness"] = *reel.loudness;
  if (!reel.alarms.empty()) entry["alarms"] = by_kind(reel.alarms);
  if (!reel.stretches.empty()) entry["findings"] = by_kind(reel.stretches);
  return script_json(entry);
}

/// Writes reels to the page and the table, in the order of their names. It holds only a few at
/// once.
class CatalogueWriter {
 public:
  CatalogueWriter(Feed& feed, std::ostream& page, std::ostream& table)
      : feed_(feed), page_(page), table_(table) {}

  void write_all() {
    constexpr std::size_t at_once = 32;
    for (auto rest = feed_.results(); !rest.empty();) {
      const auto results = rest.first(min(rest.size(), at_once));
      rest = rest.subspan(results.size());
      std::vector<ReelSummary> reels(results.size());
      feed_.split(reels.size(), 1, [&](std::size_t first, std::size_t end) {
        feed_.keep_going();
        for (std::size_t i = first; i < end; ++i) reels[i] = summary_of(results[i]);
      });
      for (const ReelSummary& reel : reels) {
        while (!left_out_.empty() && left_out_.front().name < reel.name) write_next_left_out();
        write(reel);
      }
    }
    while (!left_out_.empty()) write_next_left_out();
  }

 private:
  void write_next_left_out() {
    const LeftOutResult& result = left_out_.front();
    left_out_ = left_out_.subspan(1);
    if (result.state == "failed") return write({result.name, {{"failed", result.reason}}});
    const std::string reason = result.reason.empty() ? "" : ": " + result.reason;
    write({result.name, {{"left_out", result.state + reason}}});
  }

  void write(const ReelSummary& reel) {
    page_ << (std::exchange(is_first_, false) ? "\n" : ",\n") << page_entry(reel);
    table_ << findings_rows(reel);
    if (!reel.alarms.empty() && reel.alarms.front().kind == "unreadable") {
      feed_.warn("unreadable_result",
                 fmt::format("in the result of {}, {}", reel.name, reel.alarms.front().detail), 1);
    }
  }

  Feed& feed_;
  std::ostream& page_;
  std::ostream& table_;
  std::span<const LeftOutResult> left_out_ = feed_.results_left_out();
  bool is_first_ = true;
};

struct WriteCatalogue : Source {
  ResultFile file{this, "file", "catalogue.html", "Name of the page"};
  ResultFile findings{this, "findings", "findings.csv", "Name of the table of all findings"};
  Option<std::string> title{this, "title", "Catalogue", "The page's heading"};
  ListOption<std::string> links{this, "links", "",
                                "Other files of the collection that the page links to"};

  void produce(Feed& feed) const override {
    if (feed.results().empty()) throw Error("this stage reads results, so put it under collect:");
    // All links are relative, so that the output folder can be moved.
    std::string collection;
    for (auto depth =
             std::ranges::count(std::filesystem::path(*file).lexically_normal().native(), '/');
         depth > 0; --depth) {
      collection += "../";
    }
    std::vector<std::string> files = *links;
    files.push_back(*findings);
    std::ostream& table = feed.result_file(*findings) << findings_header;
    std::ostream& page = feed.result_file(*file);
    write_html(page, {title, catalogue_style, catalogue_script, true}, [&] {
      fmt::print(page, "<header><h1>{}</h1><p id=totals></p><nav aria-label=Tables>",
                 escaped(*title));
      for (const std::string& name : files) {
        fmt::print(page, R"(<a href="{}{}">{}</a> )", collection, url_escaped(name), escaped(name));
      }
      fmt::print(page,
                 "</nav></header>\n{}<script id=reels type=application/json data-root=\"{}../\">[",
                 catalogue_body, collection);
      CatalogueWriter(feed, page, table).write_all();
      page << "]</script>\n";
    });
  }
};

}  // namespace

HEADRACE_PLUGIN(video, registry) {
  registry.add<WriteCatalogue>("write_catalogue",
                               "Write a searchable page of all reels, and a table of all findings");
}
