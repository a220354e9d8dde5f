#pragma once

#include "video/demux/declared_length.hpp"
#include "video/demux/gaps.hpp"
#include "video/demux/media_file.hpp"
#include "video/demux/packet_source.hpp"

namespace headrace::video {

/// The packets of a file's main video stream.
class Container final : public PacketSource {
 public:
  explicit Container(const std::filesystem::path& file);

  std::optional<Packet> read() override;
  std::optional<Packet> seek(std::int64_t number, std::int64_t offset, std::int64_t stamp) override;
  bool is_worth_seeking(std::int64_t offset) const override;
  std::optional<std::string> take_damage() override;
  std::uint64_t expected_packets() const override;

 private:
  void choose_stream();

  MediaFile file_;
  AVStream* stream_ = nullptr;
  std::unique_ptr<DeclaredLength> length_;
  std::unique_ptr<Gaps> gaps_;
  std::int64_t packets_ = 0;
  bool ended_ = false;
  std::optional<std::string> damage_;
};

}  // namespace headrace::video
