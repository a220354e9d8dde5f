// Sums up the tiles of a project, as a page with a map, as JSON and as a table. It goes under
// collect:, and reads what points.write_tile wrote.
//   report: {use: points.write_project, with: {relief: preview.png, links: [dtm.tif]}}
#include <fmt/ostream.h>
#include <fmt/ranges.h>

#include <fstream>
#include <headrace/plugin.hpp>
#include <headrace/table/csv_cell.hpp>
#include <nlohmann/json.hpp>

#include "points/tiles/project.hpp"

namespace headrace::points {
namespace {

using Json = nlohmann::ordered_json;

void add_to(TileFigures& total, const TileFigures& tile) {
  total.points += tile.points;
  total.points_in_area += tile.points_in_area;
  total.covered_area += tile.covered_area;
  total.compared_area += tile.compared_area;
  for (const auto& [number, count] : tile.classes) total.classes[number] += count;
  for (std::size_t i = 0; i < tile.sums.size(); ++i) total.sums[i] += tile.sums[i];
}

/// Throws an `Error` if the tiles so far are in other units, since areas and volumes are added up.
void adopt_units(Project& project, const std::string& units, const std::string& tile) {
  if (units == "unknown") return;
  if (project.units != "unknown" && project.units != units) {
    throw Error(fmt::format(
        "{} is in {}, and the tiles before it in {}; one project needs one coordinate system", tile,
        units, project.units));
  }
  project.units = units;
}

/// Calls `take` with a file's content, if the file exists. Returns whether it does.
template <class Take>
bool read_json(const std::filesystem::path& file, Take take) {
  std::ifstream in(file);
  if (!in) return false;
  try {
    take(Json::parse(in));
  } catch (const std::exception& error) {
    throw Error(
        fmt::format("{}: {}; --force makes that result again", file.string(), error.what()));
  }
  return true;
}

Json json_of(const Project& project) {
  const TileFigures& total = project.total;
  Json json = {{"tiles", project.tiles.size()},
               {"points", total.points},
               {"covered_area", total.covered_area},
               {"density", total.density()},
               {"units", project.units},
               {"classes", Json::object()}};
  for (const auto& [number, count] : total.classes) json["classes"][std::to_string(number)] = count;
  for (std::size_t i = 0; i < total.sums.size(); ++i) json[project.summed[i]] = total.sums[i];
  if (!project.summed.empty()) json["compared_area"] = total.compared_area;
  return json;
}

void write_tiles(std::ostream& out, const Project& project) {
  out << "input,points,west,south,east,north,covered_area,density";
  for (const auto& [number, count] : project.total.classes) out << ",class_" << number;
  for (const std::string& name : project.summed) out << ',' << cell_of_text(name);
  for (const auto& [result, area, figures] : project.tiles) {
    fmt::print(out, "\n{},{},{},{},{},{},{:.10g},{:.6g}", cell_of_text(result.name), figures.points,
               area.least[0], area.least[1], area.most[0], area.most[1], figures.covered_area,
               figures.density());
    for (const auto& [number, count] : project.total.classes) {
      out << ',' << (figures.classes.contains(number) ? figures.classes.at(number) : 0);
    }
    for (const double sum : figures.sums) fmt::print(out, ",{}", sum);
  }
  out << '\n';
}

struct WriteProject : Source {
  Option<std::string> summary{this, "summary", "tile.json",
                              "The file that points.write_tile wrote for each tile"};
  Option<std::string> volumes{
      this, "volumes", "",
      "The file that points.write_change wrote for each tile, whose volumes are added up"};
  Option<std::string> relief{this, "relief", "",
                             "A picture of the whole project that the page shows"};
  ListOption<std::string> links{this, "links", "",
                                "Other files of the collection that the page links to"};
  ResultFile page{this, "page", "report.html", "Name of the page"};
  ResultFile json{this, "json", "project.json", "Name of the project's figures"};
  ResultFile csv{this, "csv", "tiles.csv", "Name of the table of tiles"};

  void produce(Feed& feed) const override {
    const Project project = read_project(feed);
    if (!project.summed.empty() && project.total.compared_area < 0.9 * project.total.covered_area) {
      feed.warn("partly_compared",
                fmt::format("the reference covers only {:.0f}% of the project",
                            100 * project.total.compared_area / project.total.covered_area),
                1);
    }
    feed.result_file(*json) << json_of(project).dump(2, ' ', false, Json::error_handler_t::replace)
                            << '\n';
    write_tiles(feed.result_file(*csv), project);
    // A mosaic or its preview is made only if some tile has a file of that name.
    const auto is_missing = [&](const std::string& name) {
      return std::ranges::none_of(feed.results(), [&](const FinishedResult& result) {
        return exists(result.folder / name);
      });
    };
    ProjectPage shown{is_missing(relief) ? "" : *relief, *links, feed.results_left_out()};
    std::erase_if(shown.links, is_missing);
    shown.links.insert(shown.links.end(), {*csv, *json});
    write_project_page(feed.result_file(*page), project, shown);
  }

  Project read_project(Feed& feed) const {
    Project project;
    if (!(*volumes).empty()) project.summed = {"cut", "fill", "net"};
    project.total.sums.resize(project.summed.size());
    for (const FinishedResult& result : feed.results()) {
      feed.keep_going();
      ProjectTile tile{result, {}, {}};
      std::string units;
      const bool is_there = read_json(result.folder / *summary, [&](const Json& read) {
        const auto area = read.at("area").get<std::array<double, 4>>();
        tile.area = {{area[0], area[1], 0}, {area[2], area[3], 0}};
        tile.figures = {
            read.at("points"), read.at("points_in_area"), read.at("covered_area"), {}, {}};
        for (const auto& each : read.at("classes").items()) {
          tile.figures.classes[std::stoi(each.key())] = each.value();
        }
        units = read.at("units").get<std::string>();
      });
      if (!is_there) {
        feed.warn("no_summary", fmt::format("results such as {} have no {}", result.name, *summary),
                  1);
        continue;
      }
      adopt_units(project, units, result.name);
      tile.figures.sums.resize(project.summed.size());
      if (!(*volumes).empty()) {
        read_json(result.folder / *volumes, [&](const Json& read) {
          tile.figures.compared_area = read.at("area");
          for (std::size_t i = 0; i < project.summed.size(); ++i) {
            tile.figures.sums[i] = read.at(project.summed[i]);
          }
        });
      }
      add_to(project.total, tile.figures);
      project.tiles.push_back(std::move(tile));
    }
    return project;
  }
};

}  // namespace

HEADRACE_PLUGIN(points, registry) {
  registry.add<WriteProject>("write_project", "Sum up a project's tiles, on a page with a map");
}

}  // namespace headrace::points
