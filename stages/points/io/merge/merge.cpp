// Gives the files of a merge one layout, which has every file's attributes.
#include "points/io/merge/merge.hpp"

#include <fmt/format.h>

#include <headrace/points/crs.hpp>
#include <unordered_set>

#include "points/io/merge/las_header.hpp"
#include "points/io/merge/reconciling.hpp"
#include "points/io/merge/sampling.hpp"

namespace headrace::points {
namespace merging {
namespace {

/// Returns the smallest type that holds every value of two plain types, or else float64.
Scalar common_scalar(Scalar a, Scalar b) {
  const auto holds = [](Scalar wide, Scalar narrow) {
    const auto traits = [](Scalar scalar) {
      return visit(scalar, [](auto zero) {
        using Extremes = std::numeric_limits<decltype(zero)>;
        return std::tuple(Extremes::digits, Extremes::is_signed, !Extremes::is_integer);
      });
    };
    const auto [digits, is_signed, is_real] = traits(wide);
    const auto [own_digits, own_signed, own_real] = traits(narrow);
    return digits >= own_digits && (is_signed || !own_signed) && (is_real || !own_real);
  };
  for (const Scalar scalar : las::extra_types) {
    if (holds(scalar, a) && holds(scalar, b)) return scalar;
  }
  return Scalar::float64;
}

/// A file without units takes those of the others, which is too unlikely a guess for degrees.
void refuse_degrees_with_unknown_units(const std::vector<Part>& parts) {
  const auto first_in = [&](std::string_view units) {
    return std::ranges::find_if(parts, [&](const Part& part) {
      return part.layout.units == units && part.layout.most_points > 0;
    });
  };
  const auto in_degrees = first_in("degree");
  const auto unknown = first_in("unknown");
  if (in_degrees == parts.end() || unknown == parts.end()) return;
  throw Error(fmt::format(
      "{} has longitude and latitude, and {} has x and y in no stated units, so they cannot be "
      "merged; reproject one on its own first with scan-convert --set assume_crs= --set crs=, or "
      "if both are in degrees, give their system, such as --set assume_crs=EPSG:4326",
      in_degrees->file.string(), unknown->file.string()));
}

/// Makes `field` hold the values of `other` too.
void widen_field(Field& field, const Field& other) {
  Slot slot = other.slot;
  slot.shift = slot.bits = 0;
  field.untyped = field.untyped || other.untyped;
  if (field.slot.is_like(slot)) return;
  if (field.slot.has_no_data() || slot.has_no_data()) {
    // Either file's own no-data value may be a real value in the other.
    field.slot = {.scalar = Scalar::float64, .no_data = std::numeric_limits<double>::lowest()};
    field.untyped = false;
  } else {
    field.slot = {common_scalar(unscaled_scalar(field.slot), unscaled_scalar(slot))};
  }
}

std::shared_ptr<const std::vector<std::string>> joined_texts(const std::vector<Part>& parts,
                                                             const std::string& name) {
  const auto texts = std::make_shared<std::vector<std::string>>(1);
  std::unordered_set<std::string_view> seen = {""};
  for (const Part& part : parts) {
    const Field* field = part.layout.find(name);
    if (field == nullptr || !field->texts) continue;
    for (const std::string& text : *field->texts) {
      if (seen.insert(text).second) texts->push_back(text);
    }
  }
  return texts;
}

/// Lays out every part's fields in the order in which they first appear.
void unite_fields(const std::vector<Part>& parts, const std::vector<Field>& settled,
                  PointLayout& all) {
  all.fields.clear();
  for (const Part& part : parts) {
    for (const Field& field : part.layout.fields) {
      const auto known = std::ranges::find(all.fields, field.name, &Field::name);
      if (known != all.fields.end()) {
        widen_field(*known, field);
      } else {
        Slot& slot = all.fields.emplace_back(field).slot;
        slot.shift = slot.bits = 0;
      }
    }
  }
  all.stride = 0;
  for (Field& field : all.fields) {
    if (const auto own = std::ranges::find(settled, field.name, &Field::name);
        own != settled.end()) {
      field = *own;
    } else if (field.texts) {
      field = {field.name, {Scalar::uint32}, false, joined_texts(parts, field.name)};
    }
    field.slot.offset = all.stride;
    all.stride += size_of(field.slot.scalar);
  }
  require_short_record(all.stride);
}

/// Adds to a part's renumbering the tables that turn its codes into indices of texts.
RecordConverter::Renumbering renumbering_of(const Part& part, const PointLayout& all) {
  RecordConverter::Renumbering renumbering = part.renumbering;
  for (const auto& [name, codes] : part.spelt_out) {
    const auto indices = indices_in(*all.find(name)->texts, *part.layout.find(name)->texts);
    std::vector<std::uint32_t>& table = renumbering[name];
    table.resize(codes.empty() ? 1 : codes.back() + 1);
    for (std::size_t i = 0; i < codes.size(); ++i) table[codes[i]] = indices[i];
  }
  return renumbering;
}

}  // namespace
}  // namespace merging

void Merge::add(Context& context, const PointReader& reader, const std::filesystem::path& file) {
  const PointLayout& next = reader.layout;
  if (parts_.empty()) {
    all_ = next;
  } else {
    merge_crs(all_, next);
    if (all_.format != next.format) all_.format = "las";
    all_.most_points += next.most_points;
  }
  if (!is_merging_) return;
  merging::Part& part = parts_.emplace_back(merging::Part{file, next, next.fields});
  if (const las::Metadata* metadata = las::metadata_of(next)) {
    const auto closed = std::make_shared<las::Metadata>(*metadata);
    closed->file = nullptr;
    part.layout.extras = closed;
  } else {
    part.sample = merging::sample_open_file(context, reader);
  }
}

std::shared_ptr<const PointLayout> Merge::finish(Context& context) {
  if (!is_merging_) return std::make_shared<PointLayout>(all_);
  merging::refuse_degrees_with_unknown_units(parts_);
  const int format = merging::widen_point_format(parts_);
  merging::unite_fields(parts_, merging::reconcile(context, parts_, all_), all_);
  merging::merge_las_headers(parts_, format, all_);
  for (merging::Part& part : parts_) {
    // A point with no return number is the first of one.
    for (const char* name : {"return_number", "number_of_returns"}) {
      if (part.find(name) == nullptr) part.layout.fields.push_back(constant_field(name, 1));
    }
  }
  return std::make_shared<PointLayout>(all_);
}

std::optional<RecordConverter> Merge::converter(std::size_t index, const PointLayout& from) const {
  if (!is_merging_) return std::nullopt;
  const merging::Part& part = parts_[index];
  if (from.fields != part.own_fields || from.stride != part.layout.stride) {
    throw Error(part.file.string() + ": the file changed while it was being merged");
  }
  RecordConverter convert(part.layout, all_, merging::renumbering_of(part, all_));
  if (convert.changes_nothing()) return std::nullopt;
  return convert;
}

}  // namespace headrace::points
