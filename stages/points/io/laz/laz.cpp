#include "points/io/laz/laz.hpp"

#include <laszip/laszip_api.h>

#include <utility>

namespace headrace::points::las {
namespace {

/// Owns a LASzip handle and its point. The first bytes of that point match a record of formats 0 to
/// 5.
class LaszipHandle {
 public:
  LaszipHandle(int format, std::size_t stride) : format_(format), stride_(stride) {
    laszip_POINTER created = nullptr;
    if (laszip_create(&created) != 0) throw std::bad_alloc();
    handle_.reset(created);
    check(laszip_get_point_pointer(created, &point_));
    const PointLayout layout = standard_layout(format);
    const auto place = [&](const char* name, void* member, std::size_t size) {
      if (const Field* field = layout.find(name)) {
        parts_.push_back({field->slot.offset, member, size});
      }
    };
    place("x", point_, format < 6 ? 20 : 14);
    place("gps_time", &point_->gps_time, 8);
    place("red", &point_->rgb[0], 6);
    place("nir", &point_->rgb[3], 2);
    place("wave_descriptor", point_->wave_packet, 29);
    if (format >= 6) {
      place("classification", &point_->extended_classification, 1);
      place("user_data", &point_->user_data, 1);
      place("scan_angle", &point_->extended_scan_angle, 2);
      place("point_source_id", &point_->point_source_ID, 2);
    }
    standard_size_ = layout.stride;
  }

  laszip_POINTER handle() const { return handle_.get(); }
  std::size_t stride() const { return stride_; }

  void check(laszip_I32 status) const {
    if (status == 0) return;
    laszip_CHAR* message = nullptr;
    laszip_get_error(handle(), &message);
    throw Error(std::string("the compressed points are broken or cut short; LASzip says: ") +
                (message != nullptr ? message : ""));
  }

  /// Call this once the handle is open, which is when LASzip allocates the extra bytes.
  void place_extra_bytes() {
    const std::size_t size = stride_ - standard_size_;
    if (std::cmp_not_equal(point_->num_extra_bytes, size)) {
      throw Error("the compressed points are not those that the header describes");
    }
    if (size > 0) parts_.push_back({standard_size_, point_->extra_bytes, size});
  }

  void to_record(std::byte* record) const {
    for (const Part& part : parts_) std::memcpy(record + part.offset, part.member, part.size);
    if (format_ < 6) return;
    const laszip_point& point = *point_;
    record[14] = static_cast<std::byte>(point.extended_return_number |
                                        point.extended_number_of_returns << 4U);
    record[15] = static_cast<std::byte>(
        point.extended_classification_flags | point.extended_scanner_channel << 4U |
        point.scan_direction_flag << 6U | point.edge_of_flight_line << 7U);
  }

  void from_record(const std::byte* record) {
    for (const Part& part : parts_) std::memcpy(part.member, record + part.offset, part.size);
    if (format_ < 6) return;
    const auto returns = static_cast<unsigned>(record[14]);
    const auto flags = static_cast<unsigned>(record[15]);
    laszip_point& point = *point_;
    point.extended_point_type = 1;
    point.extended_return_number = returns & 15U;
    point.extended_number_of_returns = returns >> 4U;
    point.extended_classification_flags = flags & 15U;
    point.extended_scanner_channel = flags >> 4U & 3U;
    point.scan_direction_flag = flags >> 6U & 1U;
    point.edge_of_flight_line = flags >> 7U;
    // LASzip insists that the old fields agree with the new.
    point.synthetic_flag = flags & 1U;
    point.keypoint_flag = flags >> 1U & 1U;
    point.withheld_flag = flags >> 2U & 1U;
    point.classification = point.extended_classification < 32 ? point.extended_classification : 0;
  }

 private:
  struct Part {
    std::size_t offset;
    void* member;
    std::size_t size;
  };
  struct Destroy {
    void operator()(void* handle) const {
      laszip_close_reader(handle);
      laszip_close_writer(handle);
      laszip_destroy(handle);
    }
  };

  int format_;
  std::size_t stride_;
  std::size_t standard_size_ = 0;
  std::unique_ptr<void, Destroy> handle_;
  laszip_point* point_ = nullptr;
  std::vector<Part> parts_;
};

class LazDecompressor final : public Decompressor {
 public:
  LazDecompressor(const std::filesystem::path& file, int format, std::size_t stride)
      : laszip_(format, stride) {
    laszip_BOOL is_compressed = 0;
    laszip_header* header = nullptr;
    laszip_.check(laszip_get_header_pointer(laszip_.handle(), &header));
    const laszip_I32 status = laszip_open_reader(laszip_.handle(), file.c_str(), &is_compressed);
    // LASzip would free the records that it never came to, through pointers that it never set.
    if (status != 0) header->number_of_variable_length_records = 0;
    laszip_.check(status);
    laszip_.place_extra_bytes();
  }

  void read(std::uint64_t first, std::span<std::byte> records) override {
    if (first != next_) {
      laszip_.check(laszip_seek_point(laszip_.handle(), static_cast<laszip_I64>(first)));
    }
    for (std::size_t at = 0; at < records.size(); at += laszip_.stride()) {
      laszip_.check(laszip_read_point(laszip_.handle()));
      laszip_.to_record(&records[at]);
    }
    next_ = first + records.size() / laszip_.stride();
  }

 private:
  LaszipHandle laszip_;
  std::uint64_t next_ = 0;
};

class LazCompressor final : public Compressor {
 public:
  LazCompressor(int format, std::size_t stride) : laszip_(format, stride) {
    laszip_header* header = nullptr;
    laszip_.check(laszip_get_header_pointer(laszip_.handle(), &header));
    header->version_minor = 4;
    header->header_size = header->offset_to_point_data = newest_header_size;
    header->point_data_format = format;
    header->point_data_record_length = stride;
    laszip_.check(laszip_request_native_extension(laszip_.handle(), 1));
  }

  Vlr describe() override {
    laszip_U8* bytes = nullptr;
    laszip_U32 size = 0;
    laszip_.check(laszip_create_laszip_vlr(laszip_.handle(), &bytes, &size));
    return {std::string(reinterpret_cast<const char*>(bytes), size)};
  }

  void start(std::ostream& out) override {
    laszip_.check(laszip_open_writer_stream(laszip_.handle(), out, 1, 1));
    laszip_.place_extra_bytes();
  }

  void write(std::span<const std::byte> records) override {
    for (std::size_t at = 0; at < records.size(); at += laszip_.stride()) {
      laszip_.from_record(&records[at]);
      laszip_.check(laszip_write_point(laszip_.handle()));
    }
  }

  void finish() override { laszip_.check(laszip_close_writer(laszip_.handle())); }

 private:
  LaszipHandle laszip_;
};

}  // namespace

std::unique_ptr<Decompressor> make_decompressor(const std::filesystem::path& file, int format,
                                                std::size_t stride) {
  return std::make_unique<LazDecompressor>(file, format, stride);
}

std::unique_ptr<Compressor> make_compressor(int format, std::size_t stride) {
  return std::make_unique<LazCompressor>(format, stride);
}

}  // namespace headrace::points::las
