#include "points/io/las/las_writer.hpp"

#include "points/io/laz/laz.hpp"

namespace headrace::points::las {
namespace {

class LasWriter final : public PointWriter {
 public:
  LasWriter(std::ostream& out, Envelope envelope, bool compress)
      : out_(out), envelope_(std::move(envelope)), layout_(envelope_.layout()) {
    const auto format = static_cast<std::uint8_t>(envelope_.format());
    if (compress) {
      compressor_ = make_compressor(format, layout_.stride);
      envelope_.records.push_back(compressor_->describe());
    }
    out << envelope_.header;
    for (const Record& record : envelope_.records) out << record.bytes;
    out << envelope_.gap;
    put<std::uint8_t>(at::format, compress ? format | 0x80U : format);
    put<std::uint32_t>(at::record_count, envelope_.records.size());
    put<std::uint32_t>(at::points_start, out.tellp());
    if (compress) compressor_->start(out);
  }

  void write(std::span<const std::byte> records) override {
    const auto slots = layout_.position();
    const Slot return_number = layout_.find("return_number")->slot;
    for (std::size_t at = 0; at < records.size(); at += layout_.stride, ++count_) {
      const Vector point = position_of(slots, &records[at]);
      for (int axis = 0; axis < 3; ++axis) {
        bounds_[2 * axis] = count_ == 0 ? point[axis] : max(bounds_[2 * axis], point[axis]);
        bounds_[2 * axis + 1] = count_ == 0 ? point[axis] : min(bounds_[2 * axis + 1], point[axis]);
      }
      ++returns_[static_cast<std::size_t>(return_number.stored(&records[at]))];
    }
    if (compressor_) return compressor_->write(records);
    out_.write(reinterpret_cast<const char*>(records.data()), std::ssize(records));
  }

  void finish() override {
    if (compressor_) compressor_->finish();
    out_.seekp(0, std::ios::end);
    const bool is_newest = envelope_.is_newest();
    const bool has_old_counts = count_ <= UINT32_MAX && (envelope_.format() < 6 || !is_newest);
    if (!has_old_counts && !is_newest) {
      throw Error("this version of LAS holds at most 4,294,967,295 points");
    }
    put(at::bounds, bounds_);
    put<std::uint32_t>(at::old_count, has_old_counts ? count_ : 0);
    for (std::size_t i = 0; i < 5; ++i) {
      put<std::uint32_t>(at::old_returns + 4 * i, has_old_counts ? returns_[i + 1] : 0);
    }
    if (is_newest) {
      put(at::count, count_);
      for (std::size_t i = 0; i < 15; ++i) put(at::returns + 8 * i, returns_[i + 1]);
      put<std::uint64_t>(at::late_start,
                         envelope_.late_records.empty() ? 0 : std::streamoff(out_.tellp()));
      put<std::uint32_t>(at::late_count, envelope_.late_records.size());
    }
    write_late_records();
    out_.seekp(0) << envelope_.header;
  }

 private:
  template <class T>
  void put(std::size_t offset, T value) {
    put_number(envelope_.header, offset, value);
  }

  void write_late_records() {
    for (const Record& record : envelope_.late_records) {
      if (!envelope_.is_newest() || record.is("LASF_Spec", 65535)) {
        put<std::uint64_t>(at::waveforms, out_.tellp());
      }
      out_ << record.bytes;
      for (std::uint64_t done = 0; done < record.rest_size; done += piece_bytes) {
        out_ << envelope_.file->text(record.rest_offset + done,
                                     min<std::uint64_t>(piece_bytes, record.rest_size - done));
      }
    }
  }

  std::ostream& out_;
  Envelope envelope_;
  PointLayout layout_;
  std::unique_ptr<Compressor> compressor_;
  std::uint64_t count_ = 0;
  std::array<std::uint64_t, 16> returns_{};
  std::array<double, 6> bounds_{};  ///< The most, then the least, of each axis.
};

struct LasOutput : PointOutputFormat {
  /// Points that still have their LAS source's layout keep its header and records byte for byte.
  std::unique_ptr<PointWriter> open(const PointOutput& output) const override {
    const auto* envelope = dynamic_cast<const Envelope*>(output.layout.extras.get());
    if (envelope == nullptr || envelope->layout().fields != output.layout.fields) return nullptr;
    return write_in(output.out, *envelope, output.format == "laz");
  }
  std::unique_ptr<PointWriter> open_surveyed(const PointOutput& output,
                                             const Survey& survey) const override {
    return write_fitted(output, survey, output.format == "laz");
  }
};

}  // namespace

std::unique_ptr<PointWriter> write_in(std::ostream& out, Envelope envelope, bool compress) {
  return std::make_unique<LasWriter>(out, std::move(envelope), compress);
}

HEADRACE_PLUGIN(points, registry) { registry.extend<LasOutput>("las", {"las", "laz"}); }

}  // namespace headrace::points::las
