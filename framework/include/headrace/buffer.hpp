// This header declares the handle to a batch's memory.
#pragma once

#include <cstddef>
#include <headrace/portable.hpp>
#include <memory>
#include <span>
#include <utility>

namespace headrace {

class Allocation;

/// A buffer refers to bytes on the host or on the GPU. Copies and slices share the bytes. The last
/// of them frees the bytes, after all the device work that reads them. A stage gets its buffers
/// from its `Context`.
class Buffer {
 public:
  Buffer() = default;
  Buffer(std::shared_ptr<Allocation> owner, std::span<std::byte> bytes, Device device)
      : owner_(std::move(owner)), bytes_(bytes), device_(device) {}

  Device device() const { return device_; }
  std::size_t size() const { return bytes_.size(); }
  Allocation* owner() const { return owner_.get(); }

  /// Returns the bytes as an array of `T`. Only code on the buffer's device may access the
  /// elements.
  template <class T>
  std::span<T> as() {
    return {reinterpret_cast<T*>(bytes_.data()), size() / sizeof(T)};
  }
  template <class T>
  std::span<const T> as() const {
    return {reinterpret_cast<const T*>(bytes_.data()), size() / sizeof(T)};
  }

  /// Returns `size` bytes from `offset` on, without copying. They must lie within this buffer.
  Buffer slice(std::size_t offset, std::size_t size) const {
    return {owner_, bytes_.subspan(offset, size), device_};
  }

 private:
  std::shared_ptr<Allocation> owner_;
  std::span<std::byte> bytes_;
  Device device_ = Device::cpu;
};

}  // namespace headrace
