// What a plugin implements to add a point format.
#pragma once

#include <functional>
#include <headrace/error.hpp>
#include <headrace/plugin.hpp>
#include <headrace/points/layout.hpp>
#include <headrace/random_file.hpp>

namespace headrace {

inline constexpr std::size_t most_record_bytes = 65'535;

inline void require_short_record(std::uint64_t bytes) {
  if (bytes > most_record_bytes) throw Error("a point takes more than 65,535 bytes");
}

/// Takes a reader's records. Ask for room, fill some of it, and say how much.
class HEADRACE_API PointSink {
 public:
  virtual ~PointSink() = default;
  virtual std::byte* room(std::size_t records) = 0;
  /// Records with a coordinate that is not finite are skipped and counted.
  virtual void commit(std::size_t records) = 0;
};

/// The constructor checks the header against the file's size, and sets `layout`.
struct HEADRACE_API PointReader : Reader {
  /// Parts of the file, in order, that several threads may read at once.
  virtual std::size_t pieces() const = 0;
  virtual void read(std::size_t piece, PointSink& sink) const = 0;

  /// Shows each stretch of a piece's records to `look`, which may change them.
  void look_at(std::size_t piece,
               const std::function<void(std::byte* records, std::size_t count)>& look) const;

  /// Sets `layout.most_points`. If the file holds too few, throws, or with `salvage` notes it.
  void settle_count(std::uint64_t promised, std::uint64_t held, bool salvage);
  /// Gives fields their usual names, makes those unique, and moves x, y and z to the front.
  void settle_names();

  PointLayout layout;
  std::string damage;
};

/// What `settle_names` does. Returns whether the layout has all of x, y and z.
HEADRACE_API bool give_usual_names(PointLayout& layout);

/// Moves the records with finite coordinates to the front, and returns how many they are.
HEADRACE_API std::size_t keep_finite(const PointLayout& layout, std::byte* records,
                                     std::size_t count);

/// Reads every point, since headers' bounds are often wrong.
HEADRACE_API Facts describe_points(const PointReader& reader);

/// The units that a WKT coordinate system gives its horizontal axes.
HEADRACE_API std::string units_of_wkt(std::string_view wkt);

/// Yaw, pitch and roll of the rotation whose columns are the camera's axes in the world.
HEADRACE_API Vector angles_of(const Vector& x_axis, const Vector& y_axis, const Vector& z_axis);

HEADRACE_API std::array<Vector, 3> axes_of_quaternion(double w, double x, double y, double z);

/// A format that is read by `R(file, salvage)`.
template <class R>
Format point_format(std::string name, std::vector<std::string> extensions,
                    bool (*probe)(const std::filesystem::path&) = nullptr) {
  return {std::move(name),
          "points",
          std::move(extensions),
          probe,
          [](const std::filesystem::path& file) { return describe_points(R(file, false)); },
          [](const std::filesystem::path& file, bool salvage) -> std::unique_ptr<Reader> {
            return std::make_unique<R>(file, salvage);
          }};
}

}  // namespace headrace
