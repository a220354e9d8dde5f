#pragma once

#include <headrace/batch.hpp>
#include <string>

namespace headrace::video {

/// A row for each shot.
struct HEADRACE_API Previews : Batch {
  static constexpr DataType type{"previews", "A small JPEG picture of each shot", Weight::light,
                                 &Batch::type};

  std::vector<std::string> files;  ///< Empty where no frame could be decoded.
};

}  // namespace headrace::video
