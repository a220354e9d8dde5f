#include "points/io/merge/reconciling.hpp"

#include <cctype>
#include <set>

#include "points/io/gps_clock.hpp"
#include "points/io/merge/sampling.hpp"
#include "points/io/normal_names.hpp"

namespace headrace::points::merging {
namespace {

class Reconciler {
 public:
  Reconciler(Context& context, std::vector<Part>& parts, PointLayout& all)
      : context_(context), parts_(parts), all_(all) {}

  /// Headers that differ only in case, spaces or underscores name the same column.
  void match_column_names() {
    std::map<std::string, std::string> spellings;
    for (Part& part : parts_) {
      for (Field& field : part.layout.fields) {
        if (!field.texts && !is_free_column(field)) continue;
        std::string key;
        for (const unsigned char letter : field.name) {
          if (letter != ' ' && letter != '_') key += static_cast<char>(std::tolower(letter));
        }
        const std::string& first = spellings.emplace(key, field.name).first->second;
        if (part.find(first) != nullptr) continue;
        if (part.sample && part.sample->codes.contains(field.name)) {
          part.sample->codes[first] = part.sample->codes[field.name];
        }
        field.name = first;
      }
    }
  }

  /// A column of codes may hold only numbers in one file, and texts in another.
  void match_numbers_with_texts() {
    std::set<std::string> names;
    for (const Part& part : parts_) {
      for (const Field& field : part.layout.fields) {
        if (field.texts) names.insert(field.name);
      }
    }
    for (const std::string& name : names) {
      for (Part& part : parts_) {
        Field* field = part.find(name);
        if (field == nullptr || field->texts) continue;
        if (!part.sample || !part.sample->codes.contains(name)) {
          part.rename(name, name + "_number");
          continue;
        }
        const auto texts = std::make_shared<std::vector<std::string>>();
        const auto& codes = part.spelt_out[name] = part.sample->codes[name];
        for (const std::uint32_t code : codes) texts->push_back(std::to_string(code));
        field->texts = texts;
      }
    }
  }

  /// PLY's nx, ny and nz keep their names unless another file has normal_x.
  void match_normals() {
    if (parts_with("normal_x").empty()) return;
    for (Part& part : parts_) name_normals(part.layout);
  }

  void match_colours() {
    const std::vector<Part*> coloured = parts_with("red");
    if (coloured.size() == 1) all_.white = coloured[0]->layout.white;
    if (coloured.size() < 2) return;
    sample_las_files(context_, coloured);
    const auto white = [](const Part* part) { return white_level(part->layout, *part->sample); };
    // Where all samples agree, nothing is scaled, and so no file need be read twice.
    if (white(std::ranges::min(coloured, {}, white)) ==
        white(std::ranges::max(coloured, {}, white))) {
      all_.white = std::ranges::max(coloured, {}, [](const Part* part) {
                     return part->layout.white;
                   })->layout.white;
      return;
    }
    for (Part* part : coloured) complete_sample(context_, *part);
    all_.white = white(std::ranges::max(coloured, {}, white));
    bool is_scaled = false;
    for (Part* part : coloured) {
      const double own = white(part);
      if (own == 0 || own == all_.white) continue;
      is_scaled = true;
      for (Field& field : part->layout.fields) {
        if (is_colour(field.name)) multiply(field.slot, all_.white / own);
      }
    }
    if (!is_scaled) return;
    for (const char* name : {"red", "green", "blue"}) {
      settled.push_back({name, {all_.white > UINT8_MAX ? Scalar::uint16 : Scalar::uint8}});
    }
  }

  /// Intensities from 0 to 1 are spread over 16 bits if other files have whole numbers.
  void match_intensities() {
    const std::vector<Part*> parts = parts_with("intensity");
    const auto is_real = [](Part* part) { return part->find("intensity")->slot.is_real(); };
    const bool are_all_real = std::ranges::all_of(parts, is_real);
    // Tables hold whole numbers as reals too, so among them a sample of 0 and 1 shows no fractions.
    const auto has_fractions = [&](Part* part) {
      return is_real(part) && part->sample && part->sample->least_intensity >= 0 &&
             part->sample->most_intensity <= 1 &&
             !(are_all_real && part->sample->has_whole_intensities);
    };
    const auto is_whole = [&](Part* part) {
      return !is_real(part) || (part->sample && part->sample->has_whole_intensities &&
                                part->sample->most_intensity > 1);
    };
    if (std::ranges::none_of(parts, is_whole) || std::ranges::none_of(parts, has_fractions)) return;
    bool fits_16_bits = true;
    bool fits_32_bits = true;
    std::vector<Part*> rounded;
    for (Part* part : parts) {
      const Slot slot = part->find("intensity")->slot;
      if (has_fractions(part)) {
        multiply(copy_intensity(*part).slot, UINT16_MAX);
      } else if (!slot.is_like({Scalar::uint16}) && !slot.is_like({Scalar::uint8})) {
        fits_16_bits = false;
        // The bound leaves room for values outside the sample.
        fits_32_bits =
            fits_32_bits && is_real(part) && is_whole(part) &&
            max(part->sample->most_intensity, -part->sample->least_intensity) <= UINT16_MAX;
        rounded.push_back(part);
      }
    }
    if (!fits_32_bits) return;
    // These may have fractions outside the sample.
    for (Part* part : rounded) copy_intensity(*part);
    settled.push_back({"intensity", {fits_16_bits ? Scalar::uint16 : Scalar::int32}});
  }

  /// Keeps the intensity as `source_intensity`, and returns a copy that takes its place.
  static Field& copy_intensity(Part& part) {
    Field field = *part.find("intensity");
    part.rename("intensity", "source_intensity");
    return part.layout.fields.emplace_back(std::move(field));
  }

  /// Standard times are shifted to one offset. Week times cannot be, since no file names its week.
  void match_clocks() {
    const std::vector<Part*> timed = parts_with("gps_time");
    all_.clock = timed.empty() ? GpsClock() : timed[0]->layout.clock;
    const auto agrees = [&](const Part* part) { return part->layout.clock == all_.clock; };
    const bool labels_agree = std::ranges::all_of(timed, agrees);
    if (labels_agree && all_.clock.kind != GpsClock::Kind::unknown) return;
    sample_las_files(context_, timed);
    std::vector<GpsClock> clocks;
    for (Part* part : timed) {
      GpsClock& clock = part->layout.clock;
      const PointSample& sample = *part->sample;
      if (sample.first_time > sample.last_time) continue;  // Its times were never filled in.
      // Many writers leave the header's bit at week time, whatever they write.
      if (clock.kind != GpsClock::Kind::standard) {
        clock = clock_of_times(sample.first_time, sample.last_time);
      }
      if (std::ranges::count(clocks, clock) == 0) clocks.push_back(clock);
    }
    if (clocks.empty() || (clocks.size() == 1 && labels_agree)) return;
    const bool has_standard =
        std::ranges::count(clocks, GpsClock::Kind::standard, &GpsClock::kind) > 0;
    all_.clock = {has_standard ? GpsClock::Kind::standard : GpsClock::Kind::week};
    for (Part* part : timed) {
      if (part->sample->first_time <= part->sample->last_time) move_to_common_clock(*part);
    }
    settled.push_back({"gps_time", {Scalar::float64}});
  }

  /// Numbers the scans of all files, those with a station first, so that `scan` indexes `stations`.
  void number_scans() {
    const auto scans_of = [](const Part& part) {
      return max(part.layout.scans, part.layout.stations.size());
    };
    if (std::ranges::none_of(parts_, [&](const Part& part) { return scans_of(part) > 0; })) return;
    all_.scans = 0;
    for (const Part& part : parts_) all_.scans += part.layout.stations.size();
    all_.stations.clear();
    for (Part& part : parts_) {
      std::vector<std::uint32_t> numbers;
      for (const Pose& station : part.layout.stations) {
        numbers.push_back(all_.stations.size());
        all_.stations.push_back(station);
      }
      while (numbers.size() < max<std::size_t>(scans_of(part), 1)) numbers.push_back(all_.scans++);
      if (numbers.size() > 1 && part.find("scan") != nullptr) {
        part.renumbering["scan"] = std::move(numbers);
      } else {
        part.rename("scan", "source_scan");
        // Of several stations with no attribute to tell them apart, none is the point's for sure.
        part.layout.fields.push_back(
            constant_field("scan", numbers.size() == 1 ? numbers[0] : all_.scans++));
      }
    }
    settled.push_back({"scan", {Scalar::uint32}});
  }

  /// A waveform's descriptor and offset mean something only in its own file. They are kept beside
  /// that file's name, under names that no program takes for references into the merged file.
  void detach_waveforms() {
    const std::vector<Part*> parts = parts_with("wave_offset");
    if (parts.empty()) return;
    const auto files = std::make_shared<std::vector<std::string>>(1);
    for (Part& part : parts_) part.rename("source_wave_file", "earlier_wave_file");
    for (Part* part : parts) {
      for (const std::string name : {"wave_descriptor", "wave_offset", "wave_size"}) {
        part->rename(name, "source_" + name);
      }
      part->layout.fields.push_back(constant_field("source_wave_file", files->size()));
      files->push_back(part->file.string());
    }
    settled.push_back({"source_wave_file", {Scalar::uint32}, false, files});
    context_.warn("waveforms_not_merged",
                  "the waveforms stay in their own files; source_wave_file and source_wave_offset "
                  "say where each point's is",
                  1);
  }

  std::vector<Field> settled;

 private:
  static void multiply(Slot& slot, double factor) {
    slot.scale *= factor;
    slot.add *= factor;
  }

  /// Files without points have no say in what an attribute means.
  std::vector<Part*> parts_with(std::string_view name) {
    std::vector<Part*> found;
    for (Part& part : parts_) {
      const Field* field = part.find(name);
      if (field != nullptr && !field->texts && part.layout.most_points > 0) found.push_back(&part);
    }
    return found;
  }

  void move_to_common_clock(Part& part) {
    const GpsClock& clock = part.layout.clock;
    if (clock.kind == all_.clock.kind) {
      part.find("gps_time")->slot.add += clock.offset - all_.clock.offset;
      return;
    }
    const std::string name =
        clock.kind == GpsClock::Kind::week ? "gps_week_time" : "source_gps_time";
    part.rename("gps_time", name);
    context_.warn("mixed_clocks",
                  part.file.string() +
                      " counts time by another clock than the other files, so "
                      "its times are in " +
                      name + ", and its gps_time is 0",
                  1);
  }

  Context& context_;
  std::vector<Part>& parts_;
  PointLayout& all_;
};

}  // namespace

std::vector<Field> reconcile(Context& context, std::vector<Part>& parts, PointLayout& all) {
  Reconciler reconciler(context, parts, all);
  all.white = 0;
  reconciler.match_normals();
  reconciler.match_colours();
  reconciler.match_intensities();
  reconciler.match_clocks();
  reconciler.number_scans();
  reconciler.match_column_names();
  reconciler.match_numbers_with_texts();
  reconciler.detach_waveforms();
  return reconciler.settled;
}

}  // namespace headrace::points::merging
