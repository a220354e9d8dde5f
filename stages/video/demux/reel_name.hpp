#pragma once

#include <filesystem>
#include <headrace/plugin.hpp>
#include <headrace/video/stamps.hpp>
#include <vector>

namespace headrace::video {

/// One video file, or numbered frames.
struct ReelName {
  /// The file's name, or the folder's.
  std::string title() const {
    const std::filesystem::path first = absolute(files.at(0)).lexically_normal();
    return (files.size() == 1 ? first : first.parent_path()).filename();
  }

  std::vector<std::filesystem::path> files;
  Ratio frame_rate{};  ///< For numbered frames; 0 to take their header's.
};

/// The name of a numbered frame, in parts.
struct FrameName {
  std::string prefix;
  std::int64_t number = 0;
  std::size_t digits = 0;
  std::string suffix;  ///< With the extension.
};

/// By the number in each name that the most other names differ in alone. Nothing if there is none.
HEADRACE_API std::vector<std::optional<FrameName>> parse_frame_names(
    const std::vector<std::filesystem::path>& files);

/// Two or more files whose names differ only in that number are a reel.
HEADRACE_API std::vector<FileGroup> group_frames(const std::vector<std::filesystem::path>& files);

}  // namespace headrace::video
