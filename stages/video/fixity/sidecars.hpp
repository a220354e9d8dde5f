// Finds the lists of checksums that are about a master.
#pragma once

#include "video/fixity/checksum_lists.hpp"

namespace headrace::video {

struct Sidecar {
  std::string name;
  /// This holds only the entries that are about the master, each under its file's bare name.
  ChecksumList list;
  std::string error{};  ///< This says why the list cannot be compared, if it cannot.
  /// Whether another film beside the master has as good a claim to the list.
  bool may_be_anothers = false;
};

/// Reads those of the `context` files that are lists of checksums. The lists of a reel's single
/// frames are joined into one.
std::vector<Sidecar> read_sidecars(const std::vector<std::filesystem::path>& master,
                                   const std::vector<std::filesystem::path>& context);

}  // namespace headrace::video
