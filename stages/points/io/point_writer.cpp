#include <fmt/format.h>
#include <fmt/ranges.h>

#include <headrace/point_writer.hpp>

#include "points/io/record_converter.hpp"

namespace headrace::points {
namespace {

struct RawWriter final : PointWriter {
  explicit RawWriter(std::ostream& its_out) : out(its_out) {}
  void write(std::span<const std::byte> records) override {
    out.write(reinterpret_cast<const char*>(records.data()), std::ssize(records));
  }
  std::ostream& out;
};

struct ConvertingWriter final : PointWriter {
  ConvertingWriter(const PointLayout& from, const PointLayout& to,
                   std::unique_ptr<PointWriter> its_next)
      : convert(from, to),
        from_stride(from.stride),
        to_stride(to.stride),
        next(std::move(its_next)) {}

  void write(std::span<const std::byte> records) override {
    const std::size_t count = records.size() / from_stride;
    converted.resize(count * to_stride);
    convert(records.data(), converted.data(), count);
    next->write(converted);
  }
  void finish() override { next->finish(); }

  RecordConverter convert;
  std::size_t from_stride;
  std::size_t to_stride;
  std::unique_ptr<PointWriter> next;
  std::vector<std::byte> converted;
};

}  // namespace

std::unique_ptr<PointWriter> make_raw_writer(std::ostream& out) {
  return std::make_unique<RawWriter>(out);
}

std::unique_ptr<PointWriter> make_converting_writer(const PointLayout& from, const PointLayout& to,
                                                    std::unique_ptr<PointWriter> next) {
  return std::make_unique<ConvertingWriter>(from, to, std::move(next));
}

Scalar storage_scalar(const Field& field, const FieldStatistics& values) {
  if (!field.untyped) return unscaled_scalar(field.slot);
  if (values.is_whole_within(0, UINT8_MAX)) return Scalar::uint8;
  if (values.is_whole_within(0, UINT16_MAX)) return Scalar::uint16;
  return values.is_whole_within(INT32_MIN, INT32_MAX) ? Scalar::int32 : Scalar::float64;
}

void warn_not_kept(Context& context, const std::string& format,
                   const std::vector<std::string>& lost) {
  if (!lost.empty()) {
    context.warn("not_kept", fmt::format("{} cannot hold {}", format, fmt::join(lost, ", or ")), 1);
  }
}

}  // namespace headrace::points
