// Reads NumPy arrays whose axes are (z, y, x) or (t, z, y, x).
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>
#include <headrace/table/npy.hpp>
#include <vector>

#include "volume/formats/streamed_reader.hpp"

namespace headrace::volume {
namespace {

class NpyReader final : public StreamedReader {
 public:
  explicit NpyReader(const std::filesystem::path& file) : header_(RandomFile(file)) {
    if (header_.shape.size() < 3) {
      throw Error(fmt::format("the array's shape is ({}); a volume's is (z, y, x)",
                              fmt::join(header_.shape, ", ")));
    }
    settle_shape(std::vector(header_.shape.rbegin(), header_.shape.rend()));
    layout.format = "npy";
    std::erase(header_.type, '\'');
    open_data({file,
               header_.start,
               Encoding::raw,
               0,
               header_.type.starts_with('>'),
               {nullptr, npy_scalar(header_.type)}});
  }

  /// In Fortran order each slice is spread over the whole file, so the file is held in memory.
  StoredSlice next() override {
    if (!header_.is_fortran) return StreamedReader::next();
    const std::size_t voxels = layout.width() * layout.height();
    while (slices_held_++ < layout.slices()) {
      stored_ = StreamedReader::next();
      all_.reserve(voxels * layout.slices() * size_of(stored_.scalar));
      all_.insert(all_.end(), stored_.bytes, stored_.bytes + voxels * size_of(stored_.scalar));
    }
    const std::size_t size = size_of(stored_.scalar);
    const std::size_t first = next_ % layout.depth() * layout.shape[3] + next_ / layout.depth();
    slice_.resize(voxels * size);
    for (std::size_t x = 0; x < layout.width(); ++x) {
      for (std::size_t y = 0; y < layout.height(); ++y) {
        std::memcpy(&slice_[(y * layout.width() + x) * size],
                    &all_[((x * layout.height() + y) * layout.slices() + first) * size], size);
      }
    }
    ++next_;
    return {slice_.data(), stored_.scalar};
  }

 private:
  NpyHeader header_;
  StoredSlice stored_;
  std::vector<std::byte> all_;
  std::vector<std::byte> slice_;
  std::size_t slices_held_ = 0;
  std::size_t next_ = 0;
};

}  // namespace

HEADRACE_PLUGIN(volume, registry) {
  Format format = volume_format<NpyReader>("npy volume", {".npy"});
  format.suits = [](const std::filesystem::path& file) {
    return NpyHeader(RandomFile(file)).shape.size() >= 3;
  };
  registry.add(format);
}

}  // namespace headrace::volume
