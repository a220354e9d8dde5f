// A volume format as an outside plugin would add one, through the public headers alone. A .vox file
// holds a `VoxHeader`, the voxels and an end mark.
#include <array>
#include <headrace/plugin.hpp>
#include <headrace/random_file.hpp>
#include <headrace/volume_reader.hpp>
#include <headrace/volume_writer.hpp>
#include <memory>
#include <ostream>
#include <string>
#include <string_view>
using namespace headrace;

namespace {

constexpr std::string_view vox_end_mark = "END";

struct VoxHeader {
  std::array<std::int64_t, 3> shape;
  std::uint64_t scalar;
};

class VoxWriter final : public volume::VolumeWriter {
 public:
  VoxWriter(Context& context, const volume::VolumeOutput& output)
      : out_(&context.result_file(output.file.name())), scalar_(output.scalar) {
    VoxHeader header{{}, static_cast<std::uint64_t>(scalar_)};
    for (int axis = 0; axis < 3; ++axis) {
      header.shape[axis] = static_cast<std::int64_t>(output.layout->shape[axis]);
    }
    out_->write(reinterpret_cast<const char*>(&header), sizeof(header));
  }

  void write(Context& context, const Slab& slab) override {
    for (std::size_t slice = 0; slice < slab.count; ++slice) {
      *out_ << volume::packed_slice(context, slab, slice, scalar_);
    }
  }

  void finish(Context& /*context*/) override { *out_ << vox_end_mark; }

 private:
  std::ostream* out_;
  Scalar scalar_;
};

struct VoxOutputFormat : volume::VolumeOutputFormat {
  std::unique_ptr<volume::VolumeWriter> open(Context& context,
                                             const volume::VolumeOutput& output) const override {
    if (output.layout->has_fourth_axis) throw Error("a .vox file has no fourth axis");
    return std::make_unique<VoxWriter>(context, output);
  }
};

class VoxReader final : public VolumeReader {
 public:
  explicit VoxReader(const std::filesystem::path& file) : file_(file) {
    const auto header = number_at<VoxHeader>(file_.opening(sizeof(VoxHeader)), 0);
    settle_shape(header.shape);
    layout.format = "vox";
    scalar_ = static_cast<Scalar>(header.scalar);
    if (file_.size() != offset_ + layout.slices() * slice_bytes() + vox_end_mark.size()) {
      throw Error("the file's size does not fit its header");
    }
  }

  StoredSlice next() override {
    slice_ = file_.text(offset_, slice_bytes());
    offset_ += slice_.size();
    return {reinterpret_cast<const std::byte*>(slice_.data()), scalar_};
  }

 private:
  std::size_t slice_bytes() const { return layout.width() * layout.height() * size_of(scalar_); }

  RandomFile file_;
  Scalar scalar_ = Scalar::float32;
  std::uint64_t offset_ = sizeof(VoxHeader);
  std::string slice_;
};

}  // namespace

HEADRACE_PLUGIN(faults, registry) {
  registry.add(volume_format<VoxReader>("vox", {".vox"}));
  registry.extend<VoxOutputFormat>("vox", {"vox"});
}
