#include "video/catalogue/reel_summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <headrace/error.hpp>
#include <headrace/random_file.hpp>
#include <nlohmann/json.hpp>
#include <numeric>
#include <set>
#include <string_view>
#include <tuple>

#include "video/export/shot_list.hpp"

namespace headrace::video {
namespace {

using nlohmann::json;

/// A picture of one of these stretches says nothing about the reel.
constexpr std::array<std::string_view, 4> blank_kinds = {"black", "bars", "snow", "no_signal"};

template <class T>
std::optional<T> member(const json& object, const char* key) {
  const auto found = object.find(key);
  return found == object.end() || found->is_null() ? std::nullopt : std::optional(found->get<T>());
}

std::string text_member(const json& object, const char* key) {
  return member<std::string>(object, key).value_or("");
}

ListedFinding finding_from(const json& stretch) {
  return {stretch.at("kind").get<std::string>(),  text_member(stretch, "detail"),
          member<std::int64_t>(stretch, "first"), member<std::int64_t>(stretch, "last"),
          member<double>(stretch, "start"),       member<double>(stretch, "end"),
          text_member(stretch, "timecode"),       member<std::int64_t>(stretch, "file_number"),
          member<std::int64_t>(stretch, "track"), member<std::int64_t>(stretch, "channel")};
}

class ResultReader {
 public:
  explicit ResultReader(const FinishedResult& result) : result_(result) {}

  ReelSummary read() && {
    reel_.folder = std::filesystem::path(result_.name).parent_path() / result_.folder.filename();
    reel_.has_report = is_regular_file(result_.folder / "report.html");
    read_json("film-check.json", &ResultReader::add_checks);
    read_json("shots.json", &ResultReader::add_shots);
    read_json("fixity.json", &ResultReader::add_fixity);
    if (result_.is_damaged) read_json("run.json", &ResultReader::add_damage_alarm);
    std::ranges::stable_sort(reel_.stretches, {}, &ListedFinding::first);
    for (ListedFinding& each : reel_.stretches) each.shot = shot_at(each.first);
    for (ListedFinding& each : reel_.alarms) each.shot = shot_at(each.first);
    choose_picture();
    if (!exists(result_.folder / "run.json")) {
      throw Error(result_.folder.string() + " was removed while it was being read");
    }
    return std::move(reel_);
  }

 private:
  struct Frames {
    std::int64_t first;
    std::int64_t last;
  };

  void read_json(const char* name, void (ResultReader::*add)(const json&)) {
    if (!is_regular_file(result_.folder / name)) return;
    const RandomFile file(result_.folder / name);
    std::string text(file.size(), '\0');
    file.read(0, std::as_writable_bytes(std::span(text)));
    const auto raise_alarm = [&](std::string_view cause) {
      reel_.alarms.insert(reel_.alarms.begin(), {"unreadable", fmt::format("{} {}", name, cause)});
    };
    try {
      (this->*add)(json::parse(text));
    } catch (const json::parse_error& error) {
      raise_alarm(fmt::format("is not JSON in UTF-8, at byte {}", error.byte));
    } catch (const json::exception&) {
      raise_alarm("lacks a key, or has a value of the wrong type");
    }
  }

  void add_checks(const json& checks) {
    reel_.has_checks = true;
    for (const json& each : checks.at("stretches")) reel_.stretches.push_back(finding_from(each));
    const std::string rate = checks.at("frame_rate").get<std::string>();
    char* slash = nullptr;
    const double frames_in_period = std::strtod(rate.c_str(), &slash);
    if (frames_in_period > 0 && *slash == '/') {
      reel_.seconds =
          checks.at("frames").get<double>() * std::strtod(slash + 1, nullptr) / frames_in_period;
    }
    if (checks.contains("loudness") && !checks.at("loudness").empty()) {
      reel_.loudness = member<double>(checks.at("loudness").at(0), "integrated");
    }
  }

  void add_shots(const json& list) {
    const json& shots = list.at("shots");
    for (const json& shot : shots) {
      shots_.push_back({shot.at("first").get<std::int64_t>(), shot.at("last").get<std::int64_t>()});
    }
    reel_.shots = shots_.size();
    if (!shots.empty()) {
      reel_.seconds =
          shots.back().at("end").get<double>() - shots.front().at("start").get<double>();
    }
    reel_.timecode = text_member(list, "start_timecode");
    reel_.reel = text_member(list, "reel");
    // The checks, if there were any, repeat the damage. It is named here as they name it.
    std::set<std::pair<std::string, std::optional<std::int64_t>>> known;
    for (const ListedFinding& each : reel_.stretches) known.emplace(each.kind, each.first);
    for (const json& each : list.at("damage")) {
      ListedFinding damage = finding_from(each);
      if (const auto dropped = member<std::int64_t>(each, "dropped")) {
        damage.detail =
            *dropped == 1 ? "1 frame was dropped" : fmt::format("{} frames were dropped", *dropped);
      } else {
        damage.detail = std::exchange(damage.kind, "damaged");
      }
      if (!known.contains({damage.kind, damage.first})) {
        reel_.stretches.push_back(std::move(damage));
      }
    }
  }

  void add_fixity(const json& fixity) {
    if (!fixity.contains("comparisons")) return;
    const json& comparisons = fixity.at("comparisons");
    bool all_match = true;
    for (const json& each : comparisons) {
      if (each.at("matches").get<bool>()) continue;
      all_match = false;
      const std::string detail =
          fmt::format("{}: {}", text_member(each, "file"), text_member(each, "summary"));
      if (!member<bool>(each, "compared").value_or(true)) {
        reel_.stretches.push_back({"checksums_not_compared", detail});
        continue;
      }
      ListedFinding alarm{"fixity_mismatch", detail};
      if (!each.contains("frames") || each.at("frames").empty()) {
        reel_.alarms.push_back(alarm);
        continue;
      }
      for (const json& range : each.at("frames")) {
        alarm.first = range.at(0).get<std::int64_t>();
        alarm.last = range.at(1).get<std::int64_t>();
        reel_.alarms.push_back(alarm);
      }
    }
    reel_.is_verified = all_match && !comparisons.empty();
  }

  void add_damage_alarm(const json& record) {
    std::vector<std::string> messages;
    for (const json& each : record.at("warnings")) messages.push_back(text_member(each, "message"));
    reel_.alarms.push_back({"damaged_result", fmt::format("{}", fmt::join(messages, "; "))});
  }

  std::optional<std::int64_t> shot_at(std::optional<std::int64_t> frame) const {
    if (!frame) return std::nullopt;
    const auto found = std::ranges::partition_point(
        shots_, [&](const Frames& shot) { return shot.last < *frame; });
    if (found == shots_.end() || found->first > *frame) return std::nullopt;
    return found - shots_.begin() + 1;
  }

  /// Takes the thumbnail of the longest shot whose middle is not blank. The first and the last shot
  /// are often leader or titles, so they come after the others.
  void choose_picture() {
    std::vector<bool> is_blank(shots_.size());
    for (const ListedFinding& each : reel_.stretches) {
      if (std::ranges::count(blank_kinds, each.kind) == 0 || !each.first || !each.last) continue;
      const auto middle = [](const Frames& shot) { return std::midpoint(shot.first, shot.last); };
      auto shot = std::ranges::partition_point(
          shots_, [&](const Frames& other) { return middle(other) < *each.first; });
      for (; shot != shots_.end() && middle(*shot) <= *each.last; ++shot) {
        is_blank[shot - shots_.begin()] = true;
      }
    }
    const auto merit = [&](std::size_t index) {
      return std::tuple(!is_blank[index], index > 0 && index + 1 < shots_.size(),
                        static_cast<double>(shots_[index].last) - shots_[index].first);
    };
    std::size_t best = 0;
    for (std::size_t index = 1; index < shots_.size(); ++index) {
      if (merit(index) > merit(best)) best = index;
    }
    for (const char* which : {"", "-2"}) {
      const std::string name =
          fmt::format("thumbnails/shot-{}{}.jpg", shot_number(best, shots_.size()), which);
      if (is_regular_file(result_.folder / name)) reel_.picture = name;
    }
  }

  const FinishedResult& result_;
  ReelSummary reel_{result_.name};
  std::vector<Frames> shots_;
};

}  // namespace

ReelSummary summary_of(const FinishedResult& result) { return ResultReader(result).read(); }

}  // namespace headrace::video
