// Reads ASTM E2807 (E57). All of a file's scans become one cloud, and each is moved by its pose.
#include <algorithm>
#include <cmath>
#include <map>

#include "channels.hpp"

namespace headrace::e57 {
namespace {

struct Scan {
  std::vector<Channel> channels;
  std::uint64_t count = 0;
  std::uint64_t start = 0;  ///< Its packets lie from this logical offset up to `end`.
  std::uint64_t end = 0;
  std::array<Vector, 3> axes{};
  Vector place{};
  std::array<std::size_t, 3> position{};  ///< These are the indices of the coordinates' channels.
  bool is_spherical = false;

  std::size_t find(std::string_view name) const {
    return std::ranges::find(channels, name, &Channel::name) - channels.begin();
  }
};

bool is_geometry(std::string_view name) {
  return name.starts_with("cartesian") || name.starts_with("spherical");
}

std::string usual_name(const std::string& name) {
  static const std::map<std::string, std::string> names = {{"colorRed", "red"},
                                                           {"colorGreen", "green"},
                                                           {"colorBlue", "blue"},
                                                           {"rowIndex", "row_index"},
                                                           {"columnIndex", "column_index"},
                                                           {"returnIndex", "return_index"},
                                                           {"returnCount", "return_count"},
                                                           {"timeStamp", "time_stamp"}};
  return names.contains(name) ? names.at(name) : name.substr(name.find(':') + 1);
}

void add_channels(const pugi::xml_node& structure, std::vector<Channel>& channels, int depth = 0) {
  for (const pugi::xml_node& node : structure.children()) {
    const std::string_view type = node.attribute("type").value();
    if (depth > 16 || channels.size() > 1000) {
      throw Error("a scan's fields are too many, or nest too deep");
    }
    if (type == "Structure" || type == "Vector") {
      add_channels(node, channels, depth + 1);
    } else if (!type.empty()) {
      channels.emplace_back(node);
    }
  }
}

class E57Reader final : public PointReader {
 public:
  E57Reader(const std::filesystem::path& path, bool /*salvage*/) : file_(path) {
    const std::string header = file_.raw().opening(48);
    if (!header.starts_with("ASTM-E57") || header.size() < 48 ||
        number_at<std::uint64_t>(header, 40) != PagedFile::page) {
      throw Error("not an E57 file");
    }
    const std::string xml = file_.read(PagedFile::logical(number_at<std::uint64_t>(header, 24)),
                                       number_at<std::uint64_t>(header, 32));
    pugi::xml_document document;
    if (const auto result = document.load_buffer(xml.data(), xml.size()); !result) {
      throw Error(std::string("the E57 file's XML is broken: ") + result.description());
    }
    const pugi::xml_node root = document.child("e57Root");
    layout.units = "metre";
    layout.coordinate_system = root.child("coordinateMetadata").text().get();
    if (!root.child("images2D").first_child().empty()) {
      layout.left_out.emplace_back("the photographs");
    }
    for (const pugi::xml_node& node : root.child("data3D").children()) add_scan(node);
    lay_out();
  }

  std::size_t pieces() const override { return scans_.size(); }

  void read(std::size_t piece, PointSink& sink) const override {
    constexpr std::uint64_t batch = 65'536;
    Scan scan = scans_[piece];
    std::vector<double> values(scan.channels.size() + 1);
    const std::size_t validity =
        scan.find(scan.is_spherical ? "sphericalInvalidState" : "cartesianInvalidState");
    for (std::uint64_t left = scan.count; left > 0;) {
      const std::size_t count = min(left, batch);
      for (const Channel& channel : scan.channels) {
        while (channel.ready() < count) {
          if (scan.start >= scan.end) throw Error("a scan holds fewer points than it promises");
          scan.start = read_packet(file_, scan.start, scan.channels);
        }
      }
      std::byte* records = sink.room(count);
      std::fill_n(records, count * layout.stride, std::byte{});
      for (std::size_t i = 0; i < count; ++i) {
        for (std::size_t k = 0; k < scan.channels.size(); ++k) values[k] = scan.channels[k].next();
        write_record(piece, values, values[validity] == 0, records + i * layout.stride);
      }
      sink.commit(count);
      left -= count;
    }
  }

 private:
  struct Target {
    std::size_t channel;
    Slot slot;
    double factor;
  };

  void add_scan(const pugi::xml_node& node) {
    const pugi::xml_node points = node.child("points");
    Scan scan;
    scan.count = points.attribute("recordCount").as_ullong();
    if (scan.count == 0) return;
    add_channels(points.child("prototype"), scan.channels);
    scan.is_spherical = scan.find("cartesianX") == scan.channels.size();
    scan.position =
        scan.is_spherical
            ? std::array{scan.find("sphericalRange"), scan.find("sphericalAzimuth"),
                         scan.find("sphericalElevation")}
            : std::array{scan.find("cartesianX"), scan.find("cartesianY"), scan.find("cartesianZ")};
    if (std::ranges::count(scan.position, scan.channels.size()) > 0) {
      throw Error("a scan has no coordinates");
    }

    const std::uint64_t section = PagedFile::logical(points.attribute("fileOffset").as_ullong());
    const std::string header = file_.read(section, 32);
    const std::uint64_t size = min(number_at<std::uint64_t>(header, 8), file_.raw().size());
    scan.start = PagedFile::logical(number_at<std::uint64_t>(header, 16));
    scan.end = section + size;
    std::size_t bits = 0;
    for (const Channel& channel : scan.channels) bits += channel.bits();
    if (scan.count > 8 * size / max<std::size_t>(bits, 1)) {
      throw Error("a scan promises more points than the file can hold");
    }

    const pugi::xml_node pose = node.child("pose");
    const auto part = [&](const char* group, const char* name) {
      return pose.child(group).child(name).text().as_double();
    };
    scan.axes = axes_of_quaternion(part("rotation", "w"), part("rotation", "x"),
                                   part("rotation", "y"), part("rotation", "z"));
    scan.place = {part("translation", "x"), part("translation", "y"), part("translation", "z")};
    // A cloud that was registered elsewhere has no pose, or has the origin as its pose. No scanner
    // stood there, so it gives no station.
    const bool is_gridded = scan.is_spherical || scan.find("rowIndex") < scan.channels.size();
    if (scan.place != Vector{} || is_gridded) {
      layout.stations.push_back({scan.place, angles_of(scan.axes[0], scan.axes[1], scan.axes[2])});
    }
    layout.most_points += scan.count;
    scans_.push_back(std::move(scan));
  }

  /// Lays out the attributes of all scans, each in a type that holds its values in every scan.
  void lay_out() {
    std::vector<std::pair<std::string, Scalar>> attributes;
    for (const Scan& scan : scans_) {
      for (const Channel& channel : scan.channels) {
        if (!channel.is_number) layout.left_out.push_back("the text field " + channel.name);
        if (!channel.is_number || is_geometry(channel.name)) continue;
        const auto known =
            std::ranges::find(attributes, channel.name, &std::pair<std::string, Scalar>::first);
        if (known == attributes.end()) {
          attributes.emplace_back(channel.name, channel.scalar());
        } else if (known->second != channel.scalar()) {
          known->second = Scalar::float64;
        }
      }
    }
    for (const char* axis : {"x", "y", "z"}) layout.add(axis, Scalar::float64);
    targets_.resize(scans_.size());
    for (const auto& [name, scalar] : attributes) {
      const Slot slot = layout.add(usual_name(name), scalar).slot;
      for (std::size_t i = 0; i < scans_.size(); ++i) {
        const std::size_t channel = scans_[i].find(name);
        if (channel == scans_[i].channels.size()) continue;
        const bool is_shallow = name.starts_with("color") &&
                                scans_[i].channels[channel].scalar() == Scalar::uint8 &&
                                scalar != Scalar::uint8;
        targets_[i].push_back({channel, slot, is_shallow ? 257.0 : 1.0});
      }
    }
    if (scans_.size() > 1) scan_slot_ = layout.add("scan", Scalar::uint32).slot;
    settle_names();
  }

  void write_record(std::size_t index, const std::vector<double>& values, bool is_valid,
                    std::byte* record) const {
    const Scan& scan = scans_[index];
    Vector own{values[scan.position[0]], values[scan.position[1]], values[scan.position[2]]};
    if (scan.is_spherical) {
      const double level = own[0] * std::cos(own[2]);
      own = {level * std::cos(own[1]), level * std::sin(own[1]), own[0] * std::sin(own[2])};
    }
    for (int axis = 0; axis < 3; ++axis) {
      const double turned =
          own[0] * scan.axes[0][axis] + own[1] * scan.axes[1][axis] + own[2] * scan.axes[2][axis];
      layout.fields[axis].slot.write(is_valid ? turned + scan.place[axis] : NAN, record);
    }
    for (const Target& target : targets_[index]) {
      target.slot.write(values[target.channel] * target.factor, record);
    }
    if (scan_slot_) scan_slot_->write(static_cast<double>(index), record);
  }

  PagedFile file_;
  std::vector<Scan> scans_;
  std::vector<std::vector<Target>> targets_;  ///< There is one list for each scan.
  std::optional<Slot> scan_slot_;
};

}  // namespace
}  // namespace headrace::e57

HEADRACE_PLUGIN(e57, registry) {
  using namespace headrace;
  registry.add(point_format<e57::E57Reader>(
      "e57", {".e57"}, [](const auto& file) { return starts_with(file, "ASTM-E57"); }));
}
