// Frames that are put by while a film is decoded, so that thumbnails seldom need it decoded again.
#pragma once

#include <array>
#include <headrace/image/frames.hpp>
#include <iostream>
#include <map>
#include <optional>

namespace headrace::video {

/// What it takes to show a picture as a player would. The numbers are libav's.
struct Display {
  int colour_space = 0;
  int colour_range = 0;
  bool is_interlaced = false;
  double pixel_aspect = 1;
  std::optional<std::array<std::int32_t, 9>> orientation;
};

struct HEADRACE_API Samples : Frames {
  static constexpr DataType type{"frame samples", "Every so many of a film's frames", Weight::bulky,
                                 &Frames::type, built_in};

  using Frames::Frames;

  struct Label {
    std::int64_t packet;
    Display display;
  };
  std::vector<Label> labels;
};

inline constexpr int preview_size = 320;

struct HEADRACE_API Album : Batch {
  static constexpr DataType type{"album", "Small JPEG pictures of frame samples, on disk",
                                 Weight::light, &Batch::type, built_in};

  struct Page {
    std::streamoff offset;
    std::size_t bytes;
  };

  int size = 0;                        ///< The most pixels on a picture's longer side.
  std::map<std::int64_t, Page> pages;  ///< By packet.
  std::shared_ptr<std::iostream> spool;
};

/// A row for each shot.
struct HEADRACE_API Previews : Batch {
  static constexpr DataType type{"previews", "A small JPEG picture of each shot", Weight::light,
                                 &Batch::type, built_in};

  std::vector<std::string> files;  ///< Empty where no frame could be decoded.
};

}  // namespace headrace::video
