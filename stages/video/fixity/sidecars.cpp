#include "video/fixity/sidecars.hpp"

#include <algorithm>
#include <climits>
#include <headrace/error.hpp>
#include <map>

#include "video/libav/libav.hpp"

extern "C" {
#include <libavutil/avstring.h>
}

namespace headrace::video {
namespace {

namespace fs = std::filesystem;

/// BagIt's manifest-md5.txt is a list, but a transcript is not, even if it quotes a hash.
bool is_checksum_list(const fs::path& file) {
  const auto is_in_name = [&](const char* word) {
    return av_stristr(file.filename().c_str(), word) != nullptr;
  };
  return av_match_ext(file.c_str(), "md5,sha256,framemd5") != 0 ||
         (av_match_ext(file.c_str(), "txt,csv") != 0 &&
          std::ranges::any_of(std::array{"md5", "sha256", "checksum", "manifest"}, is_in_name));
}

/// Returns whether a file such as tape.mp4 lies beside tape.mkv.
bool has_namesake(const fs::path& master) {
  const auto is_there = [&](const char* extension) {
    const fs::path other = fs::path(master).replace_extension(extension);
    std::error_code ignored;
    return other != master && exists(other, ignored);
  };
  return std::ranges::any_of(
      std::array{".avi", ".dv", ".mkv", ".mov", ".mp4", ".mpg", ".mxf", ".wav"}, is_there);
}

/// Picks out of a list the entries that are about one master.
class EntryPicker {
 public:
  explicit EntryPicker(const std::vector<fs::path>& master)
      : first_(absolute(master.front()).lexically_normal()), is_reel_(master.size() > 1) {
    for (const fs::path& file : master) {
      owners_[file.filename()] = file.filename();
      owners_[file.stem()] = file.filename();
    }
  }

  /// Returns the master's file after which a list is named, or an empty text.
  std::string owner_of(const fs::path& list) const {
    const auto found = owners_.find(list.stem());
    return found == owners_.end() ? "" : found->second;
  }

  std::vector<FileChecksum> pick(const fs::path& list, std::vector<FileChecksum> entries) const {
    // A list of one file that is named after the master may give no name, or an earlier one.
    if (const fs::path owner = owner_of(list); !owner.empty() && entries.size() == 1) {
      const fs::path named = entries.front().name;
      if (list.stem() == owner || !named.has_extension() ||
          named.extension() == owner.extension()) {
        return {{owner, entries.front().hex}};
      }
    }
    // A list of several folders may have the master's name more than once.
    std::erase_if(entries, [&](const FileChecksum& entry) { return !is_own(entry); });
    int best = 0;
    for (const FileChecksum& entry : entries) best = std::max(best, folder_match(list, entry));
    std::erase_if(entries,
                  [&](const FileChecksum& entry) { return folder_match(list, entry) < best; });
    for (FileChecksum& entry : entries) entry.name = fs::path(entry.name).filename();
    return entries;
  }

 private:
  /// A listed frame that is gone belongs to the reel too.
  bool is_own(const FileChecksum& entry) const {
    const fs::path name = fs::path(entry.name).filename();
    if (name.has_extension() && owner_of(name.string() + ".md5") == name) return true;
    const auto pattern_of = [](std::string text) {
      std::ranges::replace_if(
          text, [](char letter) { return letter >= '0' && letter <= '9'; }, '0');
      return text;
    };
    std::error_code ignored;
    return is_reel_ && pattern_of(name) == pattern_of(first_.filename()) &&
           !exists(first_.parent_path() / name, ignored);
  }

  /// Returns how many folders at the end of an entry's path are named as the master's are. A path
  /// that leads from the list to the master's folder beats all others.
  int folder_match(const fs::path& list, const FileChecksum& entry) const {
    fs::path listed = fs::path(entry.name).parent_path();
    fs::path own = first_.parent_path();
    if ((absolute(list).parent_path() / listed / "").lexically_normal() == own / "") return INT_MAX;
    int shared = 0;
    for (; listed.has_filename() && listed.filename() == own.filename(); ++shared) {
      listed = listed.parent_path();
      own = own.parent_path();
    }
    return shared;
  }

  fs::path first_;
  bool is_reel_;
  std::map<std::string, std::string>
      owners_;  ///< This gives a file's name for its name and its stem.
};

}  // namespace

std::vector<Sidecar> read_sidecars(const std::vector<fs::path>& master,
                                   const std::vector<fs::path>& context) {
  const EntryPicker picker(master);
  const bool is_reel = master.size() > 1;
  const fs::path folder = absolute(master.front()).lexically_normal().parent_path().filename();
  std::vector<Sidecar> sidecars;
  Sidecar of_frames{"the frames' own lists", {}};
  std::vector<Sidecar> without_master;
  for (const fs::path& file : context) {
    if (!is_checksum_list(file)) continue;
    const std::string owner = picker.owner_of(file);
    Sidecar sidecar{file.filename(), {}};
    try {
      sidecar.list = read_checksum_list(file);
    } catch (const Error& error) {
      sidecar.error = error.what();
    }
    // The frames of a list that is named after the folder are those of a reel, and not of a file.
    if (is_reel ? !owner.empty() : (owner.empty() && file.stem() == folder)) {
      sidecar.list.frames.clear();
    }
    const bool names_files =
        !sidecar.list.files.empty() && !sidecar.list.files.front().name.empty();
    sidecar.may_be_anothers =
        !is_reel && !names_files && file.stem() != owner && has_namesake(master.front());
    const bool has_files = !sidecar.list.files.empty();
    sidecar.list.files = picker.pick(file, std::move(sidecar.list.files));
    if (has_files && sidecar.list.files.empty()) {
      // A list called tape.md5 may well be about tape.wav, or about the frames in a folder tape.
      std::error_code ignored;
      const bool is_shared =
          !is_reel && !owner.empty() && file.stem() != owner &&
          (has_namesake(master.front()) || is_directory(file.parent_path() / file.stem(), ignored));
      if (!is_shared) {
        without_master.push_back({sidecar.name, {}, "it has no checksum under the master's name"});
      }
    }
    if (is_reel && !owner.empty() && sidecar.error.empty()) {
      std::ranges::copy(sidecar.list.files, std::back_inserter(of_frames.list.files));
    } else {
      sidecars.push_back(std::move(sidecar));
    }
  }
  sidecars.push_back(std::move(of_frames));
  std::erase_if(sidecars, [](const Sidecar& each) {
    return each.error.empty() && each.list.files.empty() && each.list.frames.empty();
  });
  // If no list names the master, each gets a warning, or else the user would assume a match.
  return sidecars.empty() ? without_master : sidecars;
}

}  // namespace headrace::video
