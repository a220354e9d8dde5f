#include "points/io/las/las_file.hpp"

#include <fmt/format.h>

namespace headrace::points::las {

LasFile::LasFile(const std::filesystem::path& path) {
  metadata->file = std::make_shared<RandomFile>(path);
  read_header();
  read_records();
  read_extended_records();
  const std::string& header = metadata->header;
  if (metadata->is_version_1_4()) promised = number_at<std::uint64_t>(header, at::count);
  if (promised == 0) promised = number_at<std::uint32_t>(header, at::legacy_count);
  for (std::size_t i = 0; i < 15 && metadata->is_version_1_4(); ++i) {
    by_returns += number_at<std::uint64_t>(header, at::returns + 8 * i);
  }
  if (by_returns > 0) return;
  for (std::size_t i = 0; i < 5; ++i) {
    by_returns += number_at<std::uint32_t>(header, at::legacy_returns + 4 * i);
  }
}

void LasFile::read_header() {
  const std::string opening = bytes().opening(oldest_header_size);
  if (!opening.starts_with("LASF")) throw Error("not a LAS file");
  const std::size_t size = number_at<std::uint16_t>(opening, at::header_size);
  start = number_at<std::uint32_t>(opening, at::points_start);
  if (size < oldest_header_size || start < size) {
    throw Error("the LAS header's sizes are impossible");
  }
  if (start > bytes().size()) throw Error("the file ends before its points start");
  metadata->header = bytes().text(0, size);
  is_compressed = (number_at<std::uint8_t>(opening, at::format) & 0xc0U) != 0;
}

void LasFile::read_records() {
  const std::string all = bytes().text(metadata->header.size(), start - metadata->header.size());
  std::string_view rest = all;
  auto left = number_at<std::uint32_t>(metadata->header, at::record_count);
  for (; left > 0 && rest.size() >= record_header_size; --left) {
    const std::size_t size = record_header_size + number_at<std::uint16_t>(rest, 20);
    if (size > rest.size()) throw Error("a variable-length record runs into the points");
    Vlr record{std::string(rest.substr(0, size))};
    rest.remove_prefix(size);
    if (record.is("laszip encoded", 22204)) {
      compression = record.payload();
    } else if (record.owner() == "copc") {
      metadata->had_copc_index = true;
    } else {
      metadata->records.push_back(std::move(record));
    }
  }
  metadata->gap = rest;
}

void LasFile::read_extended_records() {
  constexpr std::uint64_t most_held = 1U << 20U;
  const std::string& header = metadata->header;
  const std::uint64_t file_size = bytes().size();
  std::uint32_t count =
      metadata->is_version_1_4() ? number_at<std::uint32_t>(header, at::extended_count) : 0;
  std::uint64_t offset = count > 0 ? number_at<std::uint64_t>(header, at::extended_start) : 0;
  if (count == 0 && metadata->minor_version() >= 3 && header.size() >= at::extended_start) {
    offset = number_at<std::uint64_t>(header, at::waveforms);
    count = offset != 0 && metadata->has_encoding(encoding::internal_waveforms) ? 1 : 0;
  }
  end = count > 0 && offset >= start ? min(offset, file_size) : file_size;
  for (; count > 0 && offset >= start && offset <= file_size - extended_header_size; --count) {
    Vlr record{bytes().text(offset, extended_header_size), extended_header_size,
               offset + extended_header_size};
    const auto size = number_at<std::uint64_t>(record.bytes, 20);
    // Zeros are what an interrupted copy leaves.
    if (size > file_size - record.rest_offset || (size == 0 && record.owner().empty())) break;
    offset = record.rest_offset + size;
    if (record.owner() == "copc") continue;
    if (size <= most_held) record.bytes += bytes().text(record.rest_offset, size);
    if (size > most_held) record.rest_size = size;
    metadata->extended_records.push_back(std::move(record));
  }
  lacks_extended_records = count > 0;
}

LasReader::LasReader(LasFile file, bool salvage) : source_(std::move(file)), salvage_(salvage) {
  layout = source_.metadata->layout();
  layout.extras = source_.metadata;
  if (source_.metadata->has_encoding(encoding::external_waveforms) &&
      layout.find("wave_size") != nullptr) {
    layout.left_out.emplace_back("the waveforms, which are in a file of their own");
  }
  if (source_.lacks_extended_records) {
    damage = "the records after the points, which may hold the coordinate system, are missing";
  }
}

bool LasReader::is_near_box(std::span<const std::byte> record, double margin) const {
  const Vector point = position_of(layout.position(), record.data());
  for (int axis = 0; axis < 3; ++axis) {
    const auto high = number_at<double>(source().metadata->header, at::bounds + 16 * axis);
    const auto low = number_at<double>(source().metadata->header, at::bounds + 16 * axis + 8);
    const double slack = margin * (high - low) + std::abs(layout.fields[axis].slot.scale);
    if (!(point[axis] >= low - slack && point[axis] <= high + slack)) return false;
  }
  return true;
}

void LasReader::settle_held(std::uint64_t held) {
  const std::uint64_t promised = source_.promised;
  settle_count(promised, held, salvage_);
  if (held > promised) {
    damage = fmt::format("the header counts {} points and the file holds {}",
                         promised == 0 ? "no" : fmt::to_string(fmt::group_digits(promised)),
                         fmt::group_digits(held));
    if (!salvage_) throw Error(damage + "; --set salvage=true reads those");
    layout.most_points = held;
  }
  damage_at_opening_ = damage.empty() ? "" : damage + ", and ";
}

void LasReader::found_damage(const std::string& cause, std::uint64_t lost) const {
  if (!salvage_) throw Error(cause + "; --set salvage=true reads the rest");
  const std::lock_guard lock(mutex_);
  lost_ += lost;
  damage = fmt::format("{}{} damaged points were left out", damage_at_opening_,
                       fmt::group_digits(lost_));
}

}  // namespace headrace::points::las
