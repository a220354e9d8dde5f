// Converts records from one layout to another.
#pragma once

#include <algorithm>
#include <cmath>
#include <headrace/points/layout.hpp>

namespace headrace::points {

/// Fields are matched by name, and those that the source lacks become 0.
class RecordConverter {
 public:
  RecordConverter(const PointLayout& from, const PointLayout& to)
      : from_stride_(from.stride), to_stride_(to.stride) {
    for (const Field& field : to.fields) {
      if (const Field* source = from.find(field.name)) {
        moves_.emplace_back(source->slot, field.slot);
      }
    }
  }

  void operator()(const std::byte* from, std::byte* to, std::size_t count) const {
    std::fill_n(to, count * to_stride_, std::byte{});
    for (const auto& [source, target] : moves_) {
      // Bytes are copied where possible, since a double does not hold every 64-bit integer.
      const bool alike = source.scalar == target.scalar && source.bits == 0 && target.bits == 0 &&
                         source.scale == target.scale && source.add == target.add;
      for (std::size_t i = 0; i < count; ++i) {
        if (alike) {
          std::memcpy(to + i * to_stride_ + target.offset, from + i * from_stride_ + source.offset,
                      size_of(source.scalar));
        } else {
          target.write(source.read(from + i * from_stride_), to + i * to_stride_);
        }
      }
    }
  }

 private:
  std::size_t from_stride_;
  std::size_t to_stride_;
  std::vector<std::pair<Slot, Slot>> moves_;
};

/// Returns the type that holds a slot's values without scaling.
inline Scalar unscaled_scalar(const Slot& slot) {
  return slot.is_scaled() ? Scalar::float64 : slot.scalar;
}

inline bool is_colour(std::string_view name) {
  return name == "red" || name == "green" || name == "blue";
}

}  // namespace headrace::points
