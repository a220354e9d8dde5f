#include "points/io/merge/sampling.hpp"

#include <mutex>
#include <set>

#include "points/io/las/las_file.hpp"
#include "points/io/opening.hpp"

namespace headrace::points::merging {
namespace {

/// This is thrown through a reader, to stop it within a piece.
struct SeenEnough {};

void take_in(PointSample& sample, const std::vector<Field>& fields, std::size_t stride,
             std::span<const std::byte> records) {
  for (const Field& field : fields) {
    const bool is_channel = is_colour(field.name);
    const bool is_time = field.name == "gps_time";
    if (!is_channel && !is_time && field.name != "intensity") continue;
    for (std::size_t at = 0; at < records.size(); at += stride) {
      const double value = field.slot.read(&records[at]);
      if (is_channel) {
        sample.brightest = max(sample.brightest, value);
      } else if (!is_time) {
        sample.least_intensity = min(sample.least_intensity, value);
        sample.most_intensity = max(sample.most_intensity, value);
        if (value > std::floor(value)) sample.has_whole_intensities = false;
      } else if (value != 0) {
        sample.first_time = min(sample.first_time, value);
        sample.last_time = max(sample.last_time, value);
      }
    }
  }
}

/// Calls `look` for each block of a piece's records, until it returns false.
void look_while(const PointReader& reader, std::size_t piece,
                const std::function<bool(std::span<const std::byte>)>& look) {
  try {
    reader.look_at(piece, [&](const std::byte* records, std::size_t count) {
      if (!look({records, count * reader.layout.stride})) throw SeenEnough();
    });
  } catch (const SeenEnough&) {
    // The rest of the piece is not needed.
  }
}

/// Returns the value of white where the layout alone settles it, or else 0.
double stated_white(const PointLayout& layout) {
  const Field* red = layout.find("red");
  if (red == nullptr) return 0;
  return layout.white == 0 && red->slot.is_like({Scalar::uint8}) ? UINT8_MAX : layout.white;
}

void find_brightest(Context& context, const PointReader& reader, PointSample& sample) {
  const PointLayout& layout = reader.layout;
  sample.is_whole_file = true;
  if (layout.find("red") == nullptr || stated_white(layout) != 0) return;
  std::mutex mutex;
  const auto is_open_after = [&](double brightest) {
    const std::lock_guard lock(mutex);
    sample.brightest = max(sample.brightest, brightest);
    return sample.brightest <= UINT8_MAX;
  };
  context.split(reader.pieces(), 1, [&](std::size_t first, std::size_t end) {
    for (std::size_t piece = first; piece < end && is_open_after(0); ++piece) {
      context.keep_going();
      look_while(reader, piece, [&](std::span<const std::byte> records) {
        PointSample own;
        take_in(own, layout.fields, layout.stride, records);
        return is_open_after(own.brightest);
      });
    }
  });
}

/// Reads all of a table that is short enough to be a surveyor's list of points.
void find_codes(const PointReader& reader, PointSample& sample) {
  constexpr std::uint64_t most_rows = 100'000;
  constexpr double most_code = 1U << 24U;
  const PointLayout& layout = reader.layout;
  std::vector<std::pair<const Field*, std::set<std::uint32_t>>> columns;
  for (const Field& field : layout.fields) {
    if (layout.most_points <= most_rows && is_free_column(field)) columns.push_back({&field, {}});
  }
  for (std::size_t piece = 0; piece < reader.pieces() && !columns.empty(); ++piece) {
    look_while(reader, piece, [&](std::span<const std::byte> records) {
      for (std::size_t at = 0; at < records.size(); at += layout.stride) {
        for (auto column = columns.begin(); column != columns.end();) {
          const double value = column->first->slot.read(&records[at]);
          const bool is_code = value >= 0 && value < most_code && value == std::floor(value);
          if (is_code) column->second.insert(static_cast<std::uint32_t>(value));
          column = is_code || std::isnan(value) ? column + 1 : columns.erase(column);
        }
      }
      return !columns.empty();
    });
  }
  for (const auto& [field, codes] : columns) {
    sample.codes[field->name].assign(codes.begin(), codes.end());
  }
}

PointSample sample_las_file(const Part& part) {
  constexpr std::uint64_t run = 512;
  // A damaged file has been refused already, unless it is to be salvaged.
  const auto reader = las::open_las(part.file, true);
  PointSample sample{.is_whole_file = reader->pieces() <= 1 && part.layout.most_points <= run};
  if (reader->pieces() == 0) return sample;
  for (const std::size_t piece :
       std::set<std::size_t>{0, reader->pieces() / 2, reader->pieces() - 1}) {
    take_in(sample, part.own_fields, part.layout.stride, reader->start_of(piece, run));
  }
  return sample;
}

}  // namespace

PointSample sample_open_file(Context& context, const PointReader& reader) {
  const PointLayout& layout = reader.layout;
  const Field* intensity = layout.find("intensity");
  const bool needs_look =
      (intensity != nullptr && intensity->slot.is_real()) || layout.find("gps_time") != nullptr;
  PointSample sample;
  // A terrestrial scan may start with the sky, so the middle is looked at too.
  for (const std::size_t piece : std::set<std::size_t>{0, reader.pieces() / 2}) {
    if (!needs_look || piece >= reader.pieces()) break;
    look_while(reader, piece, [&](std::span<const std::byte> records) {
      take_in(sample, layout.fields, layout.stride, records);
      return false;
    });
  }
  find_brightest(context, reader, sample);
  find_codes(reader, sample);
  return sample;
}

void sample_las_files(Context& context, const std::vector<Part*>& parts) {
  context.split(parts.size(), 1, [&](std::size_t first, std::size_t end) {
    for (Part* part : std::span(parts).subspan(first, end - first)) {
      if (part->sample) continue;
      context.keep_going();
      part->sample = naming(part->file, true, [&] { return sample_las_file(*part); });
    }
  });
}

void complete_sample(Context& context, Part& part) {
  if (part.sample->is_whole_file || part.sample->brightest > UINT8_MAX) return;
  naming(part.file, true, [&] {
    // A damaged file has been refused already, unless it is to be salvaged.
    find_brightest(context, *open_points(context, part.file, {.salvage = true}), *part.sample);
  });
}

double white_level(const PointLayout& layout, const PointSample& sample) {
  const Field* red = layout.find("red");
  if (const double stated = stated_white(layout); stated != 0) return stated;
  if (red == nullptr || sample.brightest == 0) return 0;
  if (sample.brightest > UINT8_MAX) return UINT16_MAX;
  return sample.brightest <= 1 && red->slot.is_real() ? 1 : UINT8_MAX;
}

}  // namespace headrace::points::merging
