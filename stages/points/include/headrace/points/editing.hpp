// New clouds from old ones, with every attribute kept.
#pragma once

#include <headrace/parallel.hpp>
#include <headrace/points/cloud.hpp>
#include <headrace/points/layout.hpp>

namespace headrace::points::inline HEADRACE_PASS {

inline std::string names_in(const PointLayout& layout) {
  std::string names;
  for (const Field& field : layout.fields) {
    names.append(names.empty() ? "" : ", ").append(field.name);
  }
  return names;
}

/// Throws, with the names that there are, if the points lack the attribute.
inline Slot slot_of(const PointLayout& layout, const std::string& name) {
  if (const Field* field = layout.find(name)) return field->slot;
  throw Error("the points have no attribute " + name + ", only " + names_in(layout));
}

/// The rows for which `keeps(row)` holds, in their order.
template <class Test>
PointCloud subset(Context& context, const PointCloud& cloud, Test keeps) {
  const Buffer chosen = indices_where(context, cloud.count, keeps);
  const auto rows = chosen.as<std::uint32_t>();
  auto kept = context.allocate<PointCloud>(rows.size(), cloud.layout);
  kept.summary = cloud.summary;
  const std::size_t stride = cloud.layout->stride;
  const std::byte* from = cloud.records().data();
  std::byte* to = kept.records().data();
  const Vector* old_positions = cloud.positions().data();
  Vector* positions = kept.positions().data();
  for_each(context, rows.size(), [=] HEADRACE_ANYWHERE(std::size_t i) {
    memcpy(to + i * stride, from + rows[i] * stride, stride);
    positions[i] = old_positions[rows[i]];
  });
  return kept;
}

/// A copy whose records may be changed, and that has these attributes. Those that it lacks are
/// added as zeros of type `scalar`. With `replaces`, so are those that it has in another form.
inline PointCloud with_attributes(Context& context, const PointCloud& cloud,
                                  const std::vector<std::string>& names, Scalar scalar,
                                  bool replaces) {
  const auto layout = std::make_shared<PointLayout>(*cloud.layout);
  for (const std::string& name : names) {
    const Field* own = layout->find(name);
    if (own != nullptr && (!replaces || own->slot == Slot{scalar, own->slot.offset})) continue;
    const std::ptrdiff_t place = own != nullptr ? own - layout->fields.data() : -1;
    layout->add(name, scalar);
    if (place < 0) continue;
    layout->fields[place] = layout->fields.back();
    layout->fields.pop_back();
  }
  PointCloud copy = cloud;
  copy.layout = layout;
  const std::size_t old_stride = cloud.layout->stride;
  const std::size_t stride = layout->stride;
  copy.buffers.front() = context.buffer<std::byte>(cloud.count * stride);
  const std::byte* from = cloud.records().data();
  std::byte* to = copy.records().data();
  for_each(context, cloud.count, [=] HEADRACE_ANYWHERE(std::size_t i) {
    memcpy(to + i * stride, from + i * old_stride, old_stride);
    memset(to + i * stride + old_stride, 0, stride - old_stride);
  });
  return copy;
}

/// One attribute of a cloud from `with_attributes`.
struct Attribute {
  Attribute(PointCloud& cloud, std::string_view name)
      : slot(cloud.layout->find(name)->slot),
        records(cloud.records().data()),
        stride(cloud.layout->stride) {}

  /// T must be the attribute's type.
  template <class T>
  HEADRACE_ANYWHERE void set(std::size_t row, T value) const {
    memcpy(records + row * stride + slot.offset, &value, sizeof(T));
  }

  Slot slot;
  std::byte* records;
  std::size_t stride;
};

}  // namespace headrace::points::inline HEADRACE_PASS
