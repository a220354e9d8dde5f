#pragma once

#include <cstddef>
#include <headrace/portable.hpp>
#include <memory>
#include <span>
#include <utility>

namespace headrace {

class Allocation;

/// Bytes on the host or on the GPU. Copies and slices share them, and the last one frees them,
/// after all the device work that reads them.
class Buffer {
 public:
  Buffer() = default;
  Buffer(std::shared_ptr<Allocation> owner, std::span<std::byte> bytes, Device device)
      : owner_(std::move(owner)), bytes_(bytes), device_(device) {}

  Device device() const { return device_; }
  std::size_t size() const { return bytes_.size(); }
  Allocation* owner() const { return owner_.get(); }

  template <class T>
  std::span<T> as() {
    return {reinterpret_cast<T*>(bytes_.data()), size() / sizeof(T)};
  }
  template <class T>
  std::span<const T> as() const {
    return {reinterpret_cast<const T*>(bytes_.data()), size() / sizeof(T)};
  }

  Buffer slice(std::size_t offset, std::size_t size) const {
    return {owner_, bytes_.subspan(offset, size), device_};
  }

 private:
  std::shared_ptr<Allocation> owner_;
  std::span<std::byte> bytes_;
  Device device_ = Device::cpu;
};

}  // namespace headrace
