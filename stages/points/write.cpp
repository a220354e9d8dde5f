// Writes points as they stream past, to cloud.las, cloud.laz, cloud.ply, cloud.pcd or cloud.csv.
//   file: {use: points.write, from: records, with: {format: laz}}
#include <headrace/headrace.hpp>
#include <istream>

#include "points/formats/binary_records.hpp"
#include "points/formats/writers.hpp"

using namespace headrace;
using namespace headrace::points;

namespace {

/// Most headers depend on all the points, so those wait on disk while they are surveyed.
class TwoPasses final : public PointWriter {
 public:
  TwoPasses(Context& context, const PointLayout& layout)
      : layout_(layout), spool_(context.spool()) {
    survey_.fields.resize(layout.fields.size());
  }

  void write(std::span<const std::byte> records) override {
    for (std::size_t i = 0; i < layout_.fields.size(); ++i) {
      const Slot slot = layout_.fields[i].slot;
      const bool is_float = slot.scalar == Scalar::float32 && !slot.is_scaled();
      for (std::size_t at = 0; at < records.size(); at += layout_.stride) {
        survey_.fields[i].include(slot.read(&records[at]), is_float);
      }
    }
    survey_.count += records.size() / layout_.stride;
    spool_->write(reinterpret_cast<const char*>(records.data()), std::ssize(records));
    check();
  }

  const Survey& survey() const { return survey_; }

  void replay(const Context& context, PointWriter& writer) {
    spool_->seekg(0);
    std::vector<std::byte> records;
    for (std::uint64_t left = survey_.count; left > 0; left -= records.size() / layout_.stride) {
      context.keep_going();
      records.resize(min<std::uint64_t>(left, records_a_piece(layout_)) * layout_.stride);
      spool_->read(reinterpret_cast<char*>(records.data()), std::ssize(records));
      check();
      writer.write(records);
    }
  }

 private:
  void check() const {
    if (!*spool_) {
      throw Error("cannot use a temporary file beside the result: " +
                  std::generic_category().message(errno));
    }
  }

  const PointLayout& layout_;
  std::unique_ptr<std::iostream> spool_;
  Survey survey_;
};

struct Writing {
  std::shared_ptr<const PointLayout> layout;
  std::string format;
  Writer writer;
};

struct Write : Stage {
  Input<PointRecords> in{this, "points", Need::in_order};
  Option<std::string> format{this, "format", "same",
                             "The format; same is the input's own, or else las",
                             one_of({"same", "las", "laz", "ply", "pcd", "csv"})};
  ResultFile name{this, "name", "cloud", "The file's name, without its extension"};

  void process(Context& context) const override {
    const PointRecords& records = context.get(in);
    if (!records.layout) return;
    auto& writing = context.state<Writing>();
    if (!writing.writer) begin(context, records.layout, writing);
    writing.writer->write(records.records());
    file(context, writing);  // Throws if the disk is full.
  }

  void finish(Context& context) const override {
    auto& writing = context.state<Writing>();
    if (!writing.writer) {
      return context.warn("no_points", "there are no points, so no cloud was written", 1);
    }
    Writer writer = std::move(writing.writer);
    if (auto* first_pass = dynamic_cast<TwoPasses*>(writer.get())) {
      Writer second = second_pass(context, writing, first_pass->survey());
      first_pass->replay(context, *second);
      writer = std::move(second);
    }
    writer->finish();
  }

  std::ostream& file(Context& context, const Writing& writing) const {
    return context.result_file(*name + "." + writing.format);
  }

  void begin(Context& context, const std::shared_ptr<const PointLayout>& layout,
             Writing& writing) const {
    writing.layout = layout;
    writing.format =
        *format != "same" ? *format : (layout->format.empty() ? "las" : layout->format);
    if (writing.format == "csv") {
      writing.writer = write_csv(context, file(context, writing), *layout);
    }
    if (writing.format.starts_with("la")) {
      writing.writer = copy_las(file(context, writing), *layout, writing.format == "laz");
    }
    if (!writing.writer) writing.writer = std::make_unique<TwoPasses>(context, *layout);
  }

  Writer second_pass(Context& context, const Writing& writing, const Survey& survey) const {
    std::ostream& out = file(context, writing);
    if (writing.format == "ply") return write_ply(context, out, *writing.layout, survey);
    if (writing.format == "pcd") return write_pcd(context, out, *writing.layout, survey);
    return write_las(context, out, *writing.layout, survey, writing.format == "laz");
  }
};

}  // namespace

HEADRACE_PLUGIN(points, registry) {
  registry.add<Write>("write", "Write points as LAS, LAZ, PLY, PCD or CSV");
}
