// Reads PNG stacks, which are numbered files of one grey slice each.
#include <fmt/format.h>

#include <headrace/random_file.hpp>
#include <headrace/volume_reader.hpp>
#include <optional>

#include "volume/formats/stacks/numbered_files.hpp"
#include "volume/formats/stacks/png_file.hpp"

namespace headrace::volume {
namespace {

namespace fs = std::filesystem;

class PngReader final : public VolumeReader {
 public:
  explicit PngReader(const fs::path& paths) : files_(split_paths(paths.native())) {
    require_consecutive(files_);
    format_ =
        naming(files_[0].filename(), files_.size() > 1, [&] { return PngFile(files_[0]).format; });
    settle_shape(std::array<std::int64_t, 3>{format_.width, format_.height, std::ssize(files_)});
    voxel_type = {format_.scalar};
  }

  StoredSlice next() override {
    const fs::path& file = files_.at(next_++);
    naming(file.filename(), files_.size() > 1, [&] {
      PngFile png(file);
      if (png.format != format_) throw Error("the slices differ in size or type");
      if (!png.read(slice_)) throw Error("it is in colour, and a voxel must be one number");
    });
    return {slice_.data(), format_.scalar};
  }

 private:
  std::vector<fs::path> files_;
  PngFormat format_{};
  std::vector<std::byte> slice_;
  std::size_t next_ = 0;
};

/// Returns why the files look like screenshots, figures or a colour film, or null if they do not.
/// It opens up to nine of them. A damaged one is passed over, so that its stack fails.
const char* doubt_about_pictures(const std::vector<fs::path>& files) {
  std::optional<PngFormat> format;
  std::vector<std::byte> pixels;
  for (std::size_t i = 0; i < files.size(); i += divide_up(files.size(), std::size_t{9})) {
    try {
      PngFile png(files[i]);
      if (png.format != format.value_or(png.format)) return "they differ in size or type";
      format = png.format;
      const bool fits_slice = std::uint64_t{format->width} * format->height <= 1U << 28U;
      if (fits_slice && png.has_colour_type() && !png.read(pixels)) return "they are in colour";
    } catch (const Error&) {
      // Reading the stack says what is wrong with the file.
    }
  }
  return format ? nullptr : "they cannot be read";
}

/// A long stack with a few gaps has lost slices. Among a few pictures, gaps are usual.
bool has_many_gaps(const std::vector<fs::path>& files) {
  std::size_t gaps = 0;
  for (std::size_t i = 1; i < files.size(); ++i) {
    gaps += is_next_slice(NumberedName(files[i - 1]), NumberedName(files[i])) ? 0 : 1;
  }
  return 8 * gaps > files.size();
}

/// A picture that belongs to no stack is no input, unless the user names it.
std::vector<FileGroup> group_png_stacks(const std::vector<fs::path>& files) {
  std::vector<FileGroup> groups = group_numbered(files, [](const fs::path&) { return false; });
  std::erase_if(groups, [](const FileGroup& group) { return group.files.size() == 1; });
  for (FileGroup& group : groups) {
    const char* doubt =
        has_many_gaps(group.files) ? "their numbers have gaps" : doubt_about_pictures(group.files);
    if (doubt == nullptr) continue;
    group.left_out_as = fmt::format("these {} files are not taken for a volume, since {}",
                                    fmt::group_digits(group.files.size()), doubt);
    group.is_last_resort = true;
  }
  return groups;
}

bool may_be_png_stack(const fs::path& paths) {
  const std::vector<fs::path> files = split_paths(paths.native());
  return files.size() > 1 && files.size() <= most_described_slices &&
         doubt_about_pictures(files) == nullptr;
}

}  // namespace

HEADRACE_PLUGIN(volume, registry) {
  Format format = volume_format<PngReader>("png stack", {".png"});
  format.group = group_png_stacks;
  format.suits = may_be_png_stack;
  registry.add(format);
}

}  // namespace headrace::volume
