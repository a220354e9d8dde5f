// Inflates files in DICOM's deflated transfer syntax. GDCM's own inflation cannot tell the end of a
// small file from a file that is cut short.
#pragma once

#include <headrace/random_file.hpp>
#include <istream>
#include <memory>

namespace headrace::dicom {

/// A file's bytes as GDCM should see them, which is inflated if the file is deflated.
struct PlainFile {
  /// Throws an `Error` if the deflated data is damaged or cut short.
  explicit PlainFile(const std::filesystem::path& path);

  RandomFile stored;
  std::uint64_t size;
  bool is_inflated = false;
  std::unique_ptr<std::istream> stream;
};

}  // namespace headrace::dicom
