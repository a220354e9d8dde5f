#include "points/io/las/las_crs.hpp"

#include <fmt/format.h>

#include <headrace/points/crs.hpp>

#include "points/crs/key_directory.hpp"

namespace headrace::points::las {
namespace {

constexpr std::uint16_t wkt_record = 2112;
constexpr std::string_view projection_owner = "LASF_Projection";

GeoKeys keys_in(const Metadata& metadata) {
  const auto payload = [&](std::uint16_t id) {
    const Vlr* record = metadata.find(projection_owner, id);
    return record != nullptr ? std::string(record->payload()) : "";
  };
  return {payload(geokey::directory_tag), payload(geokey::numbers_tag), payload(geokey::texts_tag)};
}

std::string_view wkt_in(const Metadata& metadata) {
  // libLAS wrote WKT under its own name before LAS had a record for it.
  for (const std::string_view owner : {projection_owner, std::string_view("liblas")}) {
    if (const Vlr* record = metadata.find(owner, wkt_record)) {
      const std::string_view text = record->payload().substr(0, record->payload().find('\0'));
      if (text.find('[') != std::string_view::npos) return text;
    }
  }
  return "";
}

/// The WKT bit says which records count. The others serve only where those are missing or
/// unreadable, or where they add the heights to the same horizontal system.
Crs stated_crs(const Metadata& metadata) {
  const std::string_view wkt = wkt_in(metadata);
  const GeoKeys keys = keys_in(metadata);
  if (wkt.empty()) return Crs(keys);
  if (keys.directory.empty()) return Crs(wkt);
  const bool prefers_wkt = metadata.has_encoding(encoding::wkt);
  Crs first = prefers_wkt ? Crs(wkt) : Crs(keys);
  const bool is_readable = first.kind() > Crs::Kind::unreadable;
  const bool may_add_heights = prefers_wkt ? KeyDirectory(keys).get(geokey::vertical_unit) != 0
                                           : wkt.find("VERT") != std::string_view::npos;
  if (is_readable && (!may_add_heights || first.properties().height_units.metres > 0)) return first;
  Crs second = prefers_wkt ? Crs(keys) : Crs(wkt);
  if (second.kind() <= Crs::Kind::unreadable) return first;
  return !is_readable || first.agrees_horizontally(second) ? second : first;
}

bool states(const Metadata& metadata, const PointLayout& layout) {
  PointLayout stated;
  read_crs(metadata, stated);
  return stated.coordinate_system == layout.coordinate_system &&
         stated.geo_keys.directory == layout.geo_keys.directory;
}

void add_keys(const GeoKeys& keys, Metadata& metadata) {
  for (const auto& [id, payload] : {std::pair(geokey::directory_tag, keys.directory),
                                    {geokey::numbers_tag, keys.numbers},
                                    {geokey::texts_tag, keys.texts}}) {
    if (!payload.empty()) metadata.records.push_back(Vlr::make(projection_owner, id, payload));
  }
}

}  // namespace

void read_crs(const Metadata& metadata, PointLayout& layout) {
  stated_crs(metadata).apply_to(layout);
}

void write_crs(const PointLayout& layout, Metadata& metadata, std::vector<std::string>& lost) {
  const bool needs_wkt = metadata.format() >= 6;
  const bool has_keys = !layout.geo_keys.directory.empty();
  if (layout.coordinate_system.empty() && layout.units == "degree") {
    lost.emplace_back("that x and y are degrees, without a coordinate system");
  }
  const bool has_right_form = !needs_wkt || (metadata.has_encoding(encoding::wkt) && !has_keys);
  if (states(metadata, layout) && has_right_form) return;
  // libLAS and PDAL keep copies of the system under their own names, and their readers heed them.
  metadata.remove_if([](const Vlr& record) {
    return record.is_projection() || record.is("liblas", wkt_record) || record.is("PDAL", 4225);
  });

  const Crs crs = Crs::of(layout);
  const bool uses_wkt = needs_wkt || (metadata.is_version_1_4() && !has_keys);
  metadata.set_encoding(encoding::wkt, uses_wkt);
  if (crs.text().empty() && !has_keys) return;
  if (!uses_wkt) {
    const Crs::Encoding encoded = has_keys ? Crs::Encoding{layout.geo_keys} : crs.geo_keys();
    add_keys(encoded.keys, metadata);
    if (encoded.is_complete) return;
  }
  // Readers also look for WKT in an older file whose keys name no system.
  if (const std::string wkt = crs.wkt(); !wkt.empty()) {
    metadata.records.push_back(Vlr::make(projection_owner, wkt_record, wkt + '\0'));
  } else if (!crs.text().empty()) {
    lost.push_back(fmt::format("the coordinate system {:.40}, which PROJ cannot read", crs.text()));
  }
}

}  // namespace headrace::points::las
