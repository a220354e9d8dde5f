// Reads the stored numbers of one frame after another, and holds only a few frames at a time.
#pragma once

#include <headrace/random_file.hpp>
#include <optional>
#include <string>
#include <vector>

#include "../dicom_file.hpp"
#include "../subprocess.hpp"

namespace headrace::dicom {

/// Native frames are read straight from their files, and all others are decoded in child processes.
class PixelReader {
 public:
  /// The files and headers must outlive the reader.
  PixelReader(std::vector<Frame> frames, const std::vector<Header>& headers, const Files& files);

  /// Sets `numbers` to those of the next frame. Throws if its file is damaged.
  void next(std::string& numbers);

 private:
  bool starts_file(std::size_t i) const { return i == 0 || frames_[i].file != frames_[i - 1].file; }
  /// Returns the frames for which a child has work, which is a whole file if that is opaque.
  std::vector<Frame> frames_to_decode() const;
  std::string decode(const Frame& frame) const;
  void read(const Frame& frame, bool is_new_file, std::string& numbers);

  std::vector<Frame> frames_;
  const std::vector<Header>& headers_;
  const Files& files_;
  std::vector<Frame> tasks_ = frames_to_decode();
  Subprocesses children_{tasks_.size(), [this](std::size_t task) { return decode(tasks_[task]); }};
  std::size_t next_ = 0;
  std::optional<RandomFile> native_file_;
  std::string opaque_frames_;
};

}  // namespace headrace::dicom
