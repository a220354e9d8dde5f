// Makes JPEG files of frame samples, for stages that do not include libav's headers.
#pragma once

#include <headrace/video/samples.hpp>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace headrace::video {

class StillMaker;

/// Makes the same pictures as `make_stills`. Any number of threads may use it at once.
class HEADRACE_API SampleEncoder {
 public:
  std::string jpeg_of(const Samples& samples, std::size_t row, int size);

 private:
  std::mutex mutex_;
  std::vector<std::shared_ptr<StillMaker>> idle_;
};

}  // namespace headrace::video
