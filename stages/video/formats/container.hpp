#pragma once

#include <cstdio>
#include <filesystem>
#include <headrace/frame_tables.hpp>
#include <optional>

#include "video/formats/complaints.hpp"
#include "video/formats/declared_length.hpp"

namespace headrace::video {

inline constexpr int longest_side = 16'384;

/// The packets of a file's main video stream. It opens that one file, whatever the file asks for.
class Container {
 public:
  /// Throws, with the cause, if the file holds no video that can be decoded.
  explicit Container(const std::filesystem::path& file);

  /// Null at the end. Throws if the disk fails, or if the file turns out to be a still picture.
  PacketHandle read();
  /// What was wrong with the file's structure since the last call.
  std::optional<std::string> take_damage();

  /// As they stood before any packet was read, so that other threads may look.
  const AVCodecParameters& parameters() const { return *parameters_; }
  const Clock& clock() const { return clock_; }
  /// For messages: a packet's time, as H:MM:SS. Safe on any thread.
  std::string time_of(const AVPacket& packet) const;
  std::uint64_t expected_packets() const;

 private:
  struct CloseFile {
    void operator()(std::FILE* file) const;
  };
  struct FreeReader {
    void operator()(AVIOContext* reader) const;
  };

  void open_reader(const std::filesystem::path& file);
  void open_format();
  void choose_stream();
  void throw_if_unreadable() const;

  Complaints complaints_;
  std::unique_ptr<std::FILE, CloseFile> file_;
  std::int64_t size_ = 0;
  int read_error_ = 0;
  std::unique_ptr<AVIOContext, FreeReader> reader_;
  FormatHandle format_;
  AVStream* stream_ = nullptr;
  std::unique_ptr<DeclaredLength> length_;
  ParametersHandle parameters_;
  Clock clock_;
  std::int64_t start_ = 0;
  std::uint64_t packets_ = 0;
  bool ended_ = false;
  std::optional<std::string> damage_;
};

}  // namespace headrace::video
