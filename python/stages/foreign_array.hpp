// Describes the arrays that Python code gives, and makes buffers of them.
#pragma once

#include <headrace/context.hpp>
#include <optional>

#include "device/gpu.hpp"
#include "device/interop.hpp"
#include "stages/pack.hpp"

namespace headrace::python {

/// Returns NumPy's name for a type of number.
inline const char* dtype_name(Scalar scalar) {
  constexpr std::array names = {"uint8", "int8",   "uint16", "int16",   "uint32",
                                "int32", "uint64", "int64",  "float32", "float64"};
  return names.at(static_cast<std::size_t>(scalar));
}

/// A foreign array belongs to another library. Its first axis counts the rows.
struct ForeignArray : StridedView {
  std::size_t rows() const { return shape[0]; }
  std::vector<std::size_t> row_shape() const { return {&shape[1], shape.data() + axes}; }

  std::string name;
  int gpu = no_gpu;
  std::shared_ptr<const GpuEvent> written;  ///< This is null for an array on the host.
  std::shared_ptr<const void> owner;        ///< Releasing this takes Python's lock.
  /// Whether the memory must not be shared, since its owner may overwrite it or it is read-only.
  bool needs_copy = false;
  std::shared_ptr<const std::vector<std::string>> texts;  ///< See `Column::texts`.
};

/// These are one array, or named columns that all have one length.
struct ForeignRows {
  std::size_t rows() const { return arrays.front().rows(); }

  std::vector<ForeignArray> arrays;
  bool has_columns = false;
  /// If the rows came from a batch, this is that batch, whose members may still apply.
  Item origin{};
};

/// Makes the buffers for one stage's foreign arrays.
class ArrayImporter {
 public:
  /// The stream is the context's.
  ArrayImporter(Context& context, std::shared_ptr<Stream> stream)
      : context_(context), stream_(std::move(stream)) {}
  explicit ArrayImporter(Feed& feed)
      : ArrayImporter(feed, std::static_pointer_cast<Stream>(feed.stream_owner())) {}

  /// Waits until the array has been written, and returns its numbers as a dense buffer of `type`.
  /// It shares the array's memory, unless that has another layout or type or needs a copy. An array
  /// on a GPU other than the stage's comes to the host.
  Buffer buffer_of(const ForeignArray& array, Scalar type);
  Buffer buffer_of(const ForeignArray& array) { return buffer_of(array, array.scalar); }
  std::vector<Buffer> buffers_of(const ForeignRows& rows);

  /// Returns whether the array lies on the host or on the stage's GPU.
  bool can_read(const ForeignArray& array) const;

 private:
  std::shared_ptr<const void> owner_until_read(const ForeignArray& array) const;
  Buffer packed(const StridedView& view, bool is_on_gpu, Scalar type);

  Context& context_;
  std::shared_ptr<Stream> stream_;
};

}  // namespace headrace::python
