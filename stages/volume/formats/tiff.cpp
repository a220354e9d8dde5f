// TIFF stacks: the pages of one file, or numbered files of one page each.
#include <fmt/format.h>
#include <tiffio.h>

#include <algorithm>
#include <cmath>
#include <headrace/random_file.hpp>
#include <headrace/volume_reader.hpp>
#include <map>

#include "volume/formats/header_fields.hpp"
#include "volume/formats/stack_notes.hpp"

namespace headrace::volume {
namespace {

namespace fs = std::filesystem;

struct Page {
  bool operator==(const Page&) const = default;

  std::uint32_t width;
  std::uint32_t height;
  Scalar scalar;
};

class TiffFile {
 public:
  explicit TiffFile(const fs::path& file) : size_(RandomFile(file).size()) {
    const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(
        TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
    const auto note = [](TIFF*, void* flag, const char*, const char*, va_list) {
      if (flag != nullptr) *static_cast<bool*>(flag) = true;
      return 1;
    };
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), note, &has_failed_);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), note, nullptr);
    tiff_.reset(TIFFOpenExt(file.c_str(), "rm", options.get()));
    if (!tiff_) throw Error("not a TIFF file, or one that is cut short");
  }
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;

  template <class T>
  T field(std::uint32_t tag, T fallback = {}) const {
    TIFFGetFieldDefaulted(tiff_.get(), tag, &fallback);
    return fallback;
  }

  bool is_last() const { return TIFFLastDirectory(tiff_.get()) != 0; }

  /// To the next page that is no thumbnail, if there is one.
  bool turn() {
    do {
      if (is_last()) return false;
      if (TIFFReadDirectory(tiff_.get()) == 0) {
        throw Error("the file is cut short, or a page is damaged");
      }
    } while ((field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0);
    return true;
  }

  Page page() const {
    if (field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL) != 1) {
      throw Error("it is in colour, and a voxel must be one number");
    }
    constexpr std::array<std::pair<int, int>, 10> types = {{{SAMPLEFORMAT_UINT, 8},
                                                            {SAMPLEFORMAT_INT, 8},
                                                            {SAMPLEFORMAT_UINT, 16},
                                                            {SAMPLEFORMAT_INT, 16},
                                                            {SAMPLEFORMAT_UINT, 32},
                                                            {SAMPLEFORMAT_INT, 32},
                                                            {SAMPLEFORMAT_UINT, 64},
                                                            {SAMPLEFORMAT_INT, 64},
                                                            {SAMPLEFORMAT_IEEEFP, 32},
                                                            {SAMPLEFORMAT_IEEEFP, 64}}};
    const std::pair<int, int> own(field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT),
                                  field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE));
    return {field<std::uint32_t>(TIFFTAG_IMAGEWIDTH), field<std::uint32_t>(TIFFTAG_IMAGELENGTH),
            scalar_in(types, [&](const auto& type) { return type == own; })};
  }

  void read(const Page& page, std::vector<std::byte>& to) {
    const std::size_t size = size_of(page.scalar);
    to.resize(backed(std::size_t{page.width} * page.height * size, "page"));
    has_failed_ = false;
    if (TIFFIsTiled(tiff_.get()) != 0) {
      read_tiles(page, to);
    } else {
      for (std::uint32_t y = 0; y < page.height && !has_failed_; ++y) {
        has_failed_ =
            TIFFReadScanline(tiff_.get(), &to[y * size * page.width], y) < 0 || has_failed_;
      }
    }
    if (has_failed_) throw Error("the file is cut short, or a page's data is damaged");
  }

 private:
  /// `bytes`, if the file is long enough to unpack to that many.
  std::size_t backed(std::size_t bytes, const char* what) const {
    constexpr std::uint64_t best_ratio = 32'768;     // Zstandard's.
    constexpr std::uint64_t any_blank = 64U << 20U;  // LERC stores a blank page in a few bytes.
    const bool is_plain = field<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_NONE;
    if (bytes <= (is_plain ? size_ : max(best_ratio * size_, any_blank))) return bytes;
    throw Error(fmt::format("the file is too short for the size of {} that it claims", what));
  }

  void read_tiles(const Page& page, std::vector<std::byte>& to) {
    const std::size_t size = size_of(page.scalar);
    const std::size_t width = field<std::uint32_t>(TIFFTAG_TILEWIDTH);
    const std::size_t height = field<std::uint32_t>(TIFFTAG_TILELENGTH);
    if (field<std::uint32_t>(TIFFTAG_TILEDEPTH, 1) != 1 || width * height > 1U << 28U) {
      throw Error("its tiles are too deep or too large");
    }
    std::vector<std::byte> tile(backed(width * height * size, "tile"));
    for (std::size_t top = 0; top < page.height; top += height) {
      for (std::size_t left = 0; left < page.width && !has_failed_; left += width) {
        has_failed_ = TIFFReadTile(tiff_.get(), tile.data(), left, top, 0, 0) < 0 || has_failed_;
        for (std::size_t y = top; y < min<std::size_t>(top + height, page.height); ++y) {
          std::memcpy(&to[(y * page.width + left) * size], &tile[(y - top) * width * size],
                      min(width, page.width - left) * size);
        }
      }
    }
  }

  std::uint64_t size_;
  bool has_failed_ = false;
  std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff_{nullptr, TIFFClose};
};

/// A name with # for its last number, and that number. The name alone if it has none.
std::pair<std::string, std::int64_t> numbered(const fs::path& file) {
  const std::string stem = file.stem();
  const std::size_t end = stem.find_last_of("0123456789") + 1;
  const std::size_t first = end == 0 ? 0 : stem.find_last_not_of("0123456789", end - 1) + 1;
  if (end == 0 || end - first > 18) return {file.filename(), 0};
  return {
      fmt::format("{}#{}{}", stem.substr(0, first), stem.substr(end), file.extension().string()),
      std::stoll(stem.substr(first, end - first))};
}

bool has_several_pages(const fs::path& file) {
  try {
    return TiffFile(file).turn();
  } catch (const Error&) {
    return false;  // It will fail with the stack that its name puts it in.
  }
}

std::vector<FileGroup> group_slices(const std::vector<fs::path>& files) {
  std::map<std::string, std::multimap<std::int64_t, fs::path>> stacks;
  for (const fs::path& file : files) {
    const auto [label, number] = numbered(file);
    stacks[has_several_pages(file) ? file.filename().string() : label].emplace(number, file);
  }
  std::vector<FileGroup> groups;
  for (const auto& [label, slices] : stacks) {
    groups.push_back({slices.size() == 1 ? slices.begin()->second.filename().string() : label, {}});
    for (const auto& slice : slices) groups.back().files.push_back(slice.second);
  }
  return groups;
}

class TiffReader final : public VolumeReader {
 public:
  explicit TiffReader(const fs::path& paths) : files_(split_paths(paths.native())) {
    std::int64_t pages = 0;
    for (const fs::path& file : files_) {
      if (pages > 0 && numbered(file).second != numbered(files_.front()).second + pages) {
        throw Error(fmt::format("a slice is missing or repeated between {} and {}",
                                (&file)[-1].filename().string(), file.filename().string()));
      }
      naming(file, [&] {
        TiffFile tiff(file);
        do {
          if (pages++ == 0) page_ = tiff.page();
          if (tiff.page() != page_) throw Error("the slices differ in size or type");
        } while (files_.size() == 1 && tiff.turn());
      });
    }
    const TiffFile first(files_.front());
    settle(StackNotes(first.field<const char*>(TIFFTAG_IMAGEDESCRIPTION, ""),
                      first.field<float>(TIFFTAG_XRESOLUTION, 1),
                      first.field<float>(TIFFTAG_YRESOLUTION, 1)),
           pages);
  }

  StoredSlice next() override {
    const fs::path& file = files_[min(next_++, files_.size() - 1)];
    naming(file, [&] {
      if (files_.size() > 1 || !open_ || !open_->turn()) open_.emplace(file);
      if (open_->page() != page_) throw Error("the file changed while it was being read");
      open_->read(page_, slice_);
    });
    return {slice_.data(), page_.scalar};
  }

 private:
  template <class Work>
  void naming(const fs::path& file, Work work) const {
    headrace::naming(file.filename(), files_.size() > 1, work);
  }

  void settle(const StackNotes& notes, std::int64_t pages) {
    std::vector<std::int64_t> sides = {page_.width, page_.height, pages};
    if (notes.channels != 1) throw Error("it has several channels; split them first");
    if (files_.size() == 1 && notes.images > 0 && notes.images != static_cast<double>(pages)) {
      throw Error(
          fmt::format("it has {} pages, and its description promises {}", pages, notes.images));
    }
    if (files_.size() == 1 && notes.slices > 1 && notes.slices < notes.images) {
      sides.back() = std::llround(notes.slices);
      if (pages % sides.back() != 0) {
        throw Error(fmt::format("it has {} pages, which make no whole volumes of {} slices", pages,
                                sides.back()));
      }
      sides.push_back(pages / sides.back());
    }
    settle_shape(sides);
    if (!std::isnormal(notes.spacing[0] * notes.spacing[1] * notes.spacing[2])) return;
    std::ranges::copy(notes.spacing, layout.spacing.begin());
    layout.has_spacing = true;
    layout.unit_in_mm = millimetres_in(notes.unit);
  }

  std::vector<fs::path> files_;
  Page page_{};
  std::optional<TiffFile> open_;
  std::vector<std::byte> slice_;
  std::size_t next_ = 0;
};

/// More numbered files than this are a film, which is too long to be read whole for its facts.
bool may_be_stack(const fs::path& paths) {
  const std::vector<fs::path> files = split_paths(paths.native());
  return files.size() <= 8192 &&
         TiffFile(files.front()).field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL) == 1;
}

}  // namespace

HEADRACE_PLUGIN(volume, registry) {
  Format format = volume_format<TiffReader>("tiff stack", {".tif", ".tiff"});
  format.group = group_slices;
  format.suits = may_be_stack;
  registry.add(format);
}

}  // namespace headrace::volume
