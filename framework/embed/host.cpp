#include "embed/host.hpp"

#include "device/memory.hpp"

namespace headrace {

Host::Host(const HostSettings& settings) : parts_(std::make_shared<Parts>(settings)) {}

Device Host::device() const { return parts_->gpu ? Device::cuda : Device::cpu; }

void Host::release_memory(std::size_t kept_bytes) const {
  if (parts_->gpu) parts_->gpu->release_spare_memory(kept_bytes);
}

Buffer Host::borrow(std::span<const std::byte> bytes, Device where,
                    std::shared_ptr<const void> owner, CUstream_st* written_on) const {
  if (reinterpret_cast<std::uintptr_t>(bytes.data()) % 16 != 0) {
    throw Error("borrowed memory must be aligned to 16 bytes");
  }
  if (where == Device::cpu) return borrowed_buffer(bytes, std::move(owner), nullptr);
  if (!parts_->gpu) throw Error("device memory cannot be borrowed by a host with no GPU");
  const std::shared_ptr<Stream> stream = parts_->gpu->lease_stream();
  stream->wait_for(written_on);
  return borrowed_buffer(bytes, std::move(owner), stream);
}

RunReport Host::run(const Pipeline& pipeline, const std::filesystem::path& input,
                    const std::filesystem::path& folder) const {
  return Running(*this, pipeline, input, folder).finish();
}

}  // namespace headrace
