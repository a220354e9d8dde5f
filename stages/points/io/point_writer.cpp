#include <fmt/format.h>
#include <fmt/ranges.h>

#include <headrace/point_writer.hpp>

#include "points/io/recode.hpp"

namespace headrace::points {
namespace {

struct RawWriter final : PointWriter {
  explicit RawWriter(std::ostream& its_out) : out(its_out) {}
  void write(std::span<const std::byte> records) override {
    out.write(reinterpret_cast<const char*>(records.data()), std::ssize(records));
  }
  std::ostream& out;
};

struct RecodingWriter final : PointWriter {
  RecodingWriter(const PointLayout& from, const PointLayout& to,
                 std::unique_ptr<PointWriter> its_next)
      : recode(from, to),
        from_stride(from.stride),
        to_stride(to.stride),
        next(std::move(its_next)) {}

  void write(std::span<const std::byte> records) override {
    const std::size_t count = records.size() / from_stride;
    recoded.resize(count * to_stride);
    recode(records.data(), recoded.data(), count);
    next->write(recoded);
  }
  void finish() override { next->finish(); }

  Recoder recode;
  std::size_t from_stride;
  std::size_t to_stride;
  std::unique_ptr<PointWriter> next;
  std::vector<std::byte> recoded;
};

}  // namespace

std::unique_ptr<PointWriter> raw_writer(std::ostream& out) {
  return std::make_unique<RawWriter>(out);
}

std::unique_ptr<PointWriter> recoding(const PointLayout& from, const PointLayout& to,
                                      std::unique_ptr<PointWriter> next) {
  return std::make_unique<RecodingWriter>(from, to, std::move(next));
}

Scalar fitting_scalar(const Field& field, const Spread& spread) {
  if (!field.untyped) return plain_scalar(field.slot);
  if (spread.is_whole_within(0, UINT8_MAX)) return Scalar::uint8;
  if (spread.is_whole_within(0, UINT16_MAX)) return Scalar::uint16;
  return spread.is_whole_within(INT32_MIN, INT32_MAX) ? Scalar::int32 : Scalar::float64;
}

void warn_of_loss(Context& context, const std::string& format,
                  const std::vector<std::string>& lost) {
  if (!lost.empty()) {
    context.warn("not_kept", fmt::format("{} cannot hold {}", format, fmt::join(lost, ", or ")), 1);
  }
}

}  // namespace headrace::points
