#pragma once

#include <map>

#include "video/demux/packet_source.hpp"

namespace headrace::video {

/// A picture file a frame. A number that has no file gives a packet that is `Flaw::missing`.
class NumberedFrames final : public PacketSource {
 public:
  NumberedFrames(const ReelName& name, Purpose purpose);

  std::optional<Packet> read() override;
  std::optional<Packet> seek(std::int64_t number, std::int64_t offset, std::int64_t stamp) override;
  bool is_worth_seeking(std::int64_t /*offset*/) const override { return true; }
  std::optional<std::string> take_damage() override;
  std::uint64_t expected_packets() const override { return files_.rbegin()->first + 1; }

 private:
  void read_rest(const Packet& packet, std::size_t offset, std::span<std::byte> to) const override;
  void list(const std::vector<std::filesystem::path>& files);
  /// Takes the parameters, and returns the header's rate, if the frame can be decoded.
  std::optional<AVRational> read_header(Packet packet);

  std::map<std::int64_t, std::filesystem::path> files_;  ///< Counted from the first.
  std::int64_t first_number_ = 0;
  std::int64_t next_ = 0;
  std::optional<std::string> damage_;
};

}  // namespace headrace::video
