// Reads NumPy arrays whose axes are (z, y, x) or (t, z, y, x).
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <headrace/table/npy.hpp>
#include <vector>

#include "volume/formats/streamed_reader.hpp"

namespace headrace::volume {
namespace {

class NpyReader final : public StreamedReader {
 public:
  explicit NpyReader(const std::filesystem::path& file) {
    NpyHeader header{RandomFile(file)};
    if (header.shape.size() < 3) {
      throw Error(fmt::format("the array's shape is ({}); a volume's is (z, y, x)",
                              fmt::join(header.shape, ", ")));
    }
    settle_shape(std::vector(header.shape.rbegin(), header.shape.rend()));
    layout.format = "npy";
    std::erase(header.type, '\'');
    VoxelData data{file, header.start};
    data.is_big_endian = header.type.starts_with('>');
    data.stored.scalar = npy_scalar(header.type);
    if (header.is_fortran) data.order.stored = {3, 2, 1, 0};
    open_data(data);
  }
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
