// Reads the packets of a video file's main video stream.
#pragma once

#include "video/demux/declared_length.hpp"
#include "video/demux/gap_detector.hpp"
#include "video/demux/media_file.hpp"
#include "video/demux/packet_source.hpp"

namespace headrace::video {

class Container final : public PacketSource {
 public:
  Container(const std::filesystem::path& file, Purpose purpose);

  std::optional<Packet> read() override;
  std::optional<Packet> seek(std::int64_t number, std::int64_t offset, std::int64_t stamp) override;
  bool is_worth_seeking(std::int64_t offset) const override;
  std::optional<std::string> take_damage() override;
  std::uint64_t expected_packets() const override;

 private:
  void read_rest(const Packet& packet, std::size_t offset, std::span<std::byte> to) const override;
  void choose_stream();
  std::optional<Packet> demux();
  std::optional<Packet> reopen_and_read();

  std::filesystem::path path_;
  MediaFile file_;
  AVStream* stream_ = nullptr;
  std::unique_ptr<DeclaredLength> length_;
  std::unique_ptr<GapDetector> gaps_;
  std::int64_t packets_ = 0;
  /// The file offset at which the packets so far end. libav may have read further.
  std::int64_t packets_end_ = 0;
  bool ended_ = false;
  std::optional<std::string> damage_;
  std::optional<std::string> logged_;  ///< The demuxer's first error since `take_damage`.
  /// This container takes over if skipped bytes have misled the demuxer.
  std::unique_ptr<Container> reopened_;
};

}  // namespace headrace::video
