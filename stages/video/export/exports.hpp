// The door from the stages that write a film's shots to the code that uses libav.
#pragma once

#include <functional>
#include <headrace/context.hpp>
#include <headrace/video/samples.hpp>
#include <headrace/video/shots.hpp>
#include <mutex>

#include "video/demux/reel_name.hpp"

namespace headrace::video {

/// Counts a reel's frames as an editing system does: at a steady rate, from its start timecode.
class HEADRACE_API Timecodes {
 public:
  explicit Timecodes(const Shots& shots);

  /// Where shot `index` starts, or for one past the last, where that ends. From the reel's start.
  std::int64_t border(std::size_t index) const { return borders_.at(index); }
  double rate() const { return rate_; }
  /// The frames from midnight to the reel's start.
  std::int64_t start() const { return start_; }
  bool drops_frames() const { return drops_frames_; }
  std::string text(std::int64_t frame) const;

 private:
  double rate_;
  int whole_rate_;
  std::int64_t start_ = 0;
  bool drops_frames_ = false;
  std::vector<std::int64_t> borders_;
};

struct StillsRequest {
  ReelName reel;
  const FrameStamps& stamps;
  std::vector<std::size_t> rows;  ///< Rising.
  std::vector<int> sizes;         ///< Of the longer side.
  /// Is given the index in `rows`, and a JPEG file of each size. Called on many threads.
  std::function<void(std::size_t index, std::vector<std::string> files)> take;
};

/// Upright, with square pixels, and never enlarged. A frame that cannot be decoded is left out.
HEADRACE_API void make_stills(Context& context, const StillsRequest& request);

class StillMaker;

/// Makes the same pictures of samples, on any number of threads at once.
class HEADRACE_API SampleEncoder {
 public:
  std::string jpeg_of(const Samples& samples, std::size_t row, int size);

 private:
  std::mutex mutex_;
  std::vector<std::shared_ptr<StillMaker>> idle_;
};

struct SplitRequest {
  ReelName reel;
  const Shots& shots;
  const FrameStamps& stamps;
  const FrameTimes& times;
  int crf;
  std::function<std::string(std::size_t shot)> name;  ///< Without the extension.
};

HEADRACE_API void split_video(Context& context, const SplitRequest& request);

/// Whether a table with a row a frame has one for every frame of the shots.
inline bool covers(const Table& frames, const Shots& shots) {
  return shots.count == 0 || (shots.rows().front().first >= frames.first_number &&
                              shots.rows().back().last < frames.first_number + frames.count);
}

/// From 1, with as many digits as sort right.
inline std::string shot_number(std::size_t index, std::size_t count) {
  const std::string number = std::to_string(index + 1);
  return std::string(max<std::size_t>(std::to_string(count).size(), 4) - number.size(), '0') +
         number;
}

}  // namespace headrace::video
