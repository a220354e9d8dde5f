// The one shape of everything that travels between stages.
#pragma once

#include <cstdint>
#include <headrace/buffer.hpp>
#include <headrace/scalar.hpp>
#include <memory>
#include <string_view>
#include <vector>

namespace headrace {

/// Whether a stream of a type may wait in memory for the stream's end.
enum class Weight : std::uint8_t {
  light,  ///< At most 200 bytes a row.
  bulky,
};

/// The owner of the types that Headrace's own headers declare.
inline constexpr std::string_view built_in = "headrace";

/// Names a data type in manifests and messages. A port takes its type and all that derive from it.
struct DataType {
  std::string_view name;
  std::string_view summary;
  Weight weight = Weight::bulky;
  const DataType* base = nullptr;
  /// Ports match only if their types have the same name and the same owner. By default a type
  /// belongs to the plugin or program whose stage uses it. A type in a header that several of them
  /// share names its owner here.
  std::string_view owner{};
};

/// Consecutive rows of a stream: frames, slices, points. Each buffer gives every row an equal
/// share, in order, which lets the runtime move, cut and join batches of types it has never seen.
///
/// A data type derives from this, has a `type` of its own and a default constructor, and keeps
/// whatever all its rows share, such as a picture's size, in ordinary members.
struct HEADRACE_API Batch {
  static constexpr DataType type{"data", "Anything", Weight::bulky, nullptr, built_in};

  Batch() = default;
  Batch(const Batch&) = default;
  Batch(Batch&&) = default;
  Batch& operator=(const Batch&) = default;
  Batch& operator=(Batch&&) = default;
  virtual ~Batch() = default;

  /// The bytes that one row takes in each buffer.
  virtual std::vector<std::size_t> row_bytes() const { return {}; }

  /// The type of the numbers in a buffer. `headrace conform` lets floating-point numbers differ by
  /// rounding, and compares everything else byte by byte.
  virtual Scalar scalar_of(std::size_t /*buffer*/) const { return Scalar::uint8; }

  /// Whether rows of `other`, which has the same type, could stand in this batch.
  virtual bool same_shape(const Batch& other) const { return row_bytes() == other.row_bytes(); }

  /// Batches with no rows are dropped, unless their members say something that a writer needs.
  virtual bool matters_when_empty() const { return false; }

  /// Narrows the batch to `rows` rows from `first` on, without copying.
  virtual void keep(std::size_t first, std::size_t rows) {
    for (Buffer& buffer : buffers) {
      const std::size_t share = count == 0 ? 0 : buffer.size() / count;
      buffer = buffer.slice(first * share, rows * share);
    }
    count = rows;
  }

  std::size_t count = 0;
  std::vector<Buffer> buffers;

 protected:
  /// A default-constructed batch has no buffers, and reads as empty.
  template <class T>
  std::span<T> view(std::size_t buffer) {
    return buffer < buffers.size() ? buffers[buffer].as<T>() : std::span<T>();
  }
  template <class T>
  std::span<const T> view(std::size_t buffer) const {
    return buffer < buffers.size() ? buffers[buffer].as<T>() : std::span<const T>();
  }
};

/// A finished batch of any type, or nothing.
struct Item {
  template <class T>
  static Item of(T value) {
    return {std::make_shared<T>(std::move(value)), [](const Batch& from) -> std::shared_ptr<Batch> {
              return std::make_shared<T>(static_cast<const T&>(from));
            }};
  }

  explicit operator bool() const { return batch != nullptr; }

  std::shared_ptr<const Batch> batch;
  /// Copies the members and shares the buffers.
  std::shared_ptr<Batch> (*clone)(const Batch&) = nullptr;
};

}  // namespace headrace
