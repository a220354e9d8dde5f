#include "points/io/las/las_header_writer.hpp"

namespace headrace::points::las {
namespace {

void put_counts(Metadata& metadata, const Totals& totals) {
  std::string& header = metadata.header;
  const bool has_legacy_counts =
      totals.count <= UINT32_MAX && (metadata.format() < 6 || !metadata.is_version_1_4());
  if (!has_legacy_counts && !metadata.is_version_1_4()) {
    throw Error("this version of LAS holds at most 4,294,967,295 points");
  }
  put_number<std::uint32_t>(header, at::legacy_count, has_legacy_counts ? totals.count : 0);
  for (std::size_t i = 0; i < 5; ++i) {
    put_number<std::uint32_t>(header, at::legacy_returns + 4 * i,
                              has_legacy_counts ? totals.returns[i + 1] : 0);
  }
  if (!metadata.is_version_1_4()) return;
  put_number(header, at::count, totals.count);
  for (std::size_t i = 0; i < 15; ++i) {
    put_number(header, at::returns + 8 * i, totals.returns[i + 1]);
  }
}

void write_extended_records(std::ostream& out, Metadata& metadata) {
  if (metadata.is_version_1_4()) {
    put_number<std::uint64_t>(metadata.header, at::extended_start,
                              metadata.extended_records.empty() ? 0 : std::streamoff(out.tellp()));
    put_number<std::uint32_t>(metadata.header, at::extended_count,
                              metadata.extended_records.size());
  }
  for (const Vlr& record : metadata.extended_records) {
    if (!metadata.is_version_1_4() || record.is("LASF_Spec", 65535)) {
      put_number<std::uint64_t>(metadata.header, at::waveforms, out.tellp());
    }
    out << record.bytes;
    for (std::uint64_t done = 0; done < record.rest_size; done += piece_bytes) {
      out << metadata.file->text(record.rest_offset + done,
                                 min<std::uint64_t>(piece_bytes, record.rest_size - done));
    }
  }
}

void write_start(std::ostream& out, const Metadata& metadata) {
  out.seekp(0) << metadata.header;
  for (const Vlr& record : metadata.records) out << record.bytes;
  out << metadata.gap;
}

}  // namespace

void Totals::add(const Metadata& metadata, std::span<const std::byte> records) {
  const std::size_t stride = metadata.stride();
  const int format = metadata.format();
  const unsigned return_mask = format < 6 ? 7 : 15;
  const bool has_time = PointFormat::of(format).has_time;
  // A local copy stays in registers, since no record can alias it.
  Totals own;
  for (const std::byte* record = records.data(); record != records.data() + records.size();
       record += stride) {
    for (int axis = 0; axis < 3; ++axis) {
      const auto value = load_unaligned<std::int32_t>(record + 4 * axis);
      own.low[axis] = min(own.low[axis], value);
      own.high[axis] = max(own.high[axis], value);
    }
    ++own.returns[static_cast<unsigned>(record[14]) & return_mask];
    if (!has_time) continue;
    const auto time = load_unaligned<double>(record + (format < 6 ? 20 : 22));
    own.earliest = min(own.earliest, time);
    own.latest = max(own.latest, time);
  }
  own.count = records.size() / stride;
  add(own);
}

void Totals::add(const Totals& other) {
  count += other.count;
  for (std::size_t i = 0; i < returns.size(); ++i) returns[i] += other.returns[i];
  for (int axis = 0; axis < 3; ++axis) {
    low[axis] = min(low[axis], other.low[axis]);
    high[axis] = max(high[axis], other.high[axis]);
  }
  earliest = min(earliest, other.earliest);
  latest = max(latest, other.latest);
}

std::pair<Vector, Vector> Totals::box(const Metadata& metadata) const {
  std::pair<Vector, Vector> corners{};
  for (int axis = 0; axis < 3 && count > 0; ++axis) {
    const Slot slot = metadata.axis(axis);
    const double first = low[axis] * slot.scale + slot.add;
    const double second = high[axis] * slot.scale + slot.add;
    corners.first[axis] = min(first, second);
    corners.second[axis] = max(first, second);
  }
  return corners;
}

void write_header(std::ostream& out, Metadata& metadata, bool is_compressed) {
  put_number<std::uint8_t>(metadata.header, at::format,
                           metadata.format() | (is_compressed ? 0x80U : 0U));
  put_number<std::uint32_t>(metadata.header, at::record_count, metadata.records.size());
  write_start(out, metadata);
  put_number<std::uint32_t>(metadata.header, at::points_start, out.tellp());
}

void finish_file(std::ostream& out, Metadata& metadata, const Totals& totals) {
  const auto [low, high] = totals.box(metadata);
  put_number(metadata.header, at::bounds,
             std::array{high[0], low[0], high[1], low[1], high[2], low[2]});
  put_counts(metadata, totals);
  if (metadata.is_version_1_5()) {
    put_number(metadata.header, at::min_gps_time, totals.times().first);
    put_number(metadata.header, at::max_gps_time, totals.times().second);
  }
  out.seekp(0, std::ios::end);
  write_extended_records(out, metadata);
  write_start(out, metadata);
}

}  // namespace headrace::points::las
