// Adds the point format XYZC to points.read, points.write and `headrace info`.
//   file: {use: points.write, from: classes, with: {format: xyzc}}
//
// A file starts with the letters XYZC and the number of points in 64 bits. Each point then has x, y
// and z as doubles, and its class in one byte. All numbers are little-endian.
#include <headrace/point_reader.hpp>
#include <headrace/point_writer.hpp>

using namespace headrace;
using namespace headrace::points;

namespace {

constexpr std::string_view magic = "XYZC";
constexpr std::size_t header_size = magic.size() + sizeof(std::uint64_t);

PointLayout xyzc_layout() {
  PointLayout layout;
  for (const char* axis : {"x", "y", "z"}) layout.add(axis, Scalar::float64);
  layout.add("classification", Scalar::uint8);
  layout.format = "xyzc";  // points.write then keeps the format, unless it is given another.
  return layout;
}

class XyzcReader final : public PointReader {
 public:
  XyzcReader(const std::filesystem::path& path, bool salvage) : file_(path) {
    const std::string header = file_.opening(header_size);
    if (!header.starts_with(magic)) throw Error("not an XYZC file");
    const auto promised =
        number_at<std::uint64_t>(header, magic.size());  // It throws if cut short.
    layout = xyzc_layout();
    // If points are missing, this throws and gives both counts. With `salvage` it notes the damage.
    settle_count(promised, (file_.size() - header_size) / layout.stride, salvage);
  }

  std::size_t pieces() const override { return divide_up(layout.most_points, points_per_piece); }

  /// Several threads call this at once, each for its own piece.
  void read(std::size_t piece, PointSink& sink) const override {
    const std::uint64_t first = piece * points_per_piece;
    const std::size_t count = min(points_per_piece, layout.most_points - first);
    file_.read(header_size + first * layout.stride, {sink.room(count), count * layout.stride});
    sink.commit(count);
  }

 private:
  static constexpr std::uint64_t points_per_piece = 100'000;

  RandomFile file_;
};

/// Warns of what the file will lack, and refuses classes that do not fit its byte.
void check_fit(const PointOutput& output, const PointStatistics& statistics) {
  std::vector<std::string> lost;
  if (!output.layout.coordinate_system.empty()) lost.emplace_back("the coordinate system");
  for (std::size_t i = 3; i < output.layout.fields.size();
       ++i) {  // The first three are x, y and z.
    const std::string& name = output.layout.fields[i].name;
    if (name != "classification") {
      lost.push_back(name);
    } else if (!statistics.fields[i].is_whole_within(0, 255)) {
      throw Error("XYZC holds only whole classes from 0 to 255");
    }
  }
  warn_not_kept(output.context, "XYZC", lost);
}

/// The header needs the count, so this overrides `open_with_statistics` and not `open`.
struct XyzcOutput : PointOutputFormat {
  std::unique_ptr<PointWriter> open_with_statistics(
      const PointOutput& output, const PointStatistics& statistics) const override {
    check_fit(output, statistics);
    output.out << magic;
    output.out.write(reinterpret_cast<const char*>(&statistics.count), sizeof(statistics.count));
    return make_converting_writer(output.layout, xyzc_layout(), make_raw_writer(output.out));
  }
};

}  // namespace

HEADRACE_PLUGIN(classify, registry) {
  // The last argument recognises a file that has another extension.
  registry.add(point_format<XyzcReader>("xyzc", {".xyzc"},
                                        [](const auto& file) { return starts_with(file, magic); }));
  registry.extend<XyzcOutput>("xyzc", {"xyzc"});
}
