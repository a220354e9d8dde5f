// Chooses a picture's colours, and words their legend.
#include "points/render/colour_scale.hpp"

#include <algorithm>
#include <headrace/parallel.hpp>
#include <headrace/points/bounds.hpp>
#include <headrace/points/usable.hpp>

#include "points/render/las_classes.hpp"
#include "points/render/sampling.hpp"

namespace headrace::points {
namespace {

/// These colours are easy to tell apart. An attribute with more values than these gets a ramp.
constexpr auto category_palette = std::to_array<image::Rgb>({{78, 140, 214},
                                                             {244, 150, 56},
                                                             {92, 180, 92},
                                                             {224, 86, 86},
                                                             {160, 116, 204},
                                                             {236, 208, 72},
                                                             {84, 200, 204},
                                                             {232, 138, 196},
                                                             {160, 116, 84},
                                                             {172, 208, 110},
                                                             {56, 88, 150},
                                                             {36, 120, 96}});

bool is_flat(const PointCloud& cloud) {
  const Range& height = cloud.summary.height;
  return !((height.high - height.low) * cloud.layout->height_factor > cloud.summary.spacing);
}

std::string automatic_colour(const PointCloud& cloud, const ColourUse& use) {
  const CloudSummary& summary = cloud.summary;
  if (summary.brightest > 0 && cloud.layout->find("red") && cloud.layout->find("green") &&
      cloud.layout->find("blue")) {
    return "rgb";
  }
  if (use.is_from_above && !is_flat(cloud)) return "height";
  if (summary.intensity.high > summary.intensity.low) return "intensity";
  return is_flat(cloud) && !use.is_from_above ? "range" : "height";
}

const Field& field_to_colour_by(const PointLayout& layout, const std::string& name) {
  if (const Field* field = layout.find(name)) return *field;
  std::string names;
  for (const Field& field : layout.fields) names += ", " + field.name;
  throw Error("the points have no " + name +
              ", so they cannot be coloured by it; choose height, range" + names);
}

std::string with_unit(const std::string& title, const std::string& units) {
  const std::string symbol = image::unit_symbol(units);
  return symbol.empty() ? title : title + " (" + symbol + ")";
}

/// Returns the sorted values of an attribute in a sample of the points.
std::vector<double> sampled_values(Context& context, const Colouring& colouring,
                                   const Octree& tree) {
  const Slot slot = colouring.slots[0];
  const std::byte* records = colouring.records;
  const std::size_t stride = colouring.stride;
  std::vector<double> values =
      sample_of<double>(context, tree.order(), [=] HEADRACE_ANYWHERE(std::uint32_t row) -> double {
        return slot.read(records + row * stride);
      });
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  std::ranges::sort(values);
  return values;
}

/// LAS numbers its classes from 0 to below this.
constexpr int class_count = 256;

/// Returns the classes that occur. It looks at all points, since a sample would miss a wire.
std::vector<double> classes_in(Context& context, const PointCloud& cloud, const Slot slot) {
  const auto absent = filled<std::uint32_t>(context, class_count, 1);
  const UsablePoints is_usable(cloud);
  const std::byte* records = cloud.records().data();
  const std::size_t stride = cloud.layout->stride;
  for_each(context, cloud.count, [=] HEADRACE_ANYWHERE(std::size_t row) {
    const double value = slot.read(records + row * stride);
    if (!(value >= 0 && value < class_count) || !is_usable(row)) return;
    atomic_min(absent[static_cast<int>(value)], std::uint32_t{0});
  });
  const std::vector<std::uint32_t> marks = context.download(absent);
  std::vector<double> found;
  for (int number = 0; number < class_count; ++number) {
    if (marks[number] == 0) found.push_back(number);
  }
  return found;
}

image::ClassLegend::Entry class_entry(double value) {
  const int number = static_cast<int>(value);
  const auto* known = std::ranges::find(las_classes, number, &LasClass::number);
  if (known != las_classes.end()) {
    return {std::to_string(number) + " " + known->name, known->colour};
  }
  return {std::to_string(number), category_palette.at(number % category_palette.size())};
}

void use_categories(Context& context, ColourScale& scale, const std::vector<double>& values,
                    image::ClassLegend legend) {
  std::vector<image::Rgb> colours(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) colours[i] = legend.entries[i].colour;
  scale.colouring.scale = Colouring::Scale::categories;
  scale.colouring.categories = context.upload(std::span<const double>(values));
  scale.colouring.category_colours = context.upload(std::span<const image::Rgb>(colours));
  scale.legend = std::move(legend);
}

/// Gives each of an attribute's distinct `values` a colour, as far as the palette goes.
void colour_by_value(Context& context, ColourScale& scale, const Field& field,
                     std::vector<double> values) {
  const bool has_others = values.size() > category_palette.size();
  if (has_others) values.resize(category_palette.size());
  image::ClassLegend legend{field.name, {}};
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto number = static_cast<std::int64_t>(values[i]);
    const std::string name = field.texts ? field.texts->at(number) : std::to_string(number);
    legend.entries.push_back({name.empty() ? "(none)" : name, category_palette.at(i)});
  }
  if (has_others) legend.entries.push_back({"Others", scale.colouring.no_value});
  use_categories(context, scale, values, std::move(legend));
}

/// Fits the ramp to sorted values. It leaves out the extremes, unless only those differ.
Range ends_of(const std::vector<double>& values) {
  if (values.empty()) return {0, 1};
  const std::size_t extremes = values.size() / 200;
  const Range most{values[extremes], values[values.size() - 1 - extremes]};
  return most.high > most.low ? most : Range{values.front(), values.back()};
}

void colour_by_attribute(Context& context, ColourScale& scale, const Field& field,
                         const Octree& tree, std::optional<Range> given) {
  Colouring& colouring = scale.colouring;
  const std::vector<double> values = sampled_values(context, colouring, tree);
  std::vector<double> distinct = values;
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  const auto is_code = [](double value) {
    return value == static_cast<double>(static_cast<int>(clamp(value, -1e9, 1e9)));
  };
  const bool are_codes = !values.empty() && distinct.size() <= category_palette.size() &&
                         (field.untyped || !field.slot.is_real()) &&
                         std::ranges::all_of(distinct, is_code);
  if (field.texts || (are_codes && !given)) return colour_by_value(context, scale, field, distinct);
  colouring.ends = given.value_or(ends_of(values));
  // Values that only just cross 0, as heights above the ground do, are not signed in nature.
  constexpr double most_lopsided = 20;
  const double larger = max(-colouring.ends.low, colouring.ends.high);
  const bool is_signed = min(-colouring.ends.low, colouring.ends.high) * most_lopsided > larger;
  if (given ? given->low == -given->high : is_signed) {
    colouring.ramp = image::diverging_ramp;
    colouring.ends = {-larger, larger};
  }
}

/// Codes that cannot be LAS's classes are coloured as those of any other attribute are.
void colour_by_class(Context& context, ColourScale& scale, const Field& field,
                     const PointCloud& cloud, const Octree& tree, std::optional<Range> given) {
  const std::vector<double> values = classes_in(context, cloud, field.slot);
  const std::vector<double> sample = sampled_values(context, scale.colouring, tree);
  if (values.empty() || (!sample.empty() && sample.back() >= class_count)) {
    return colour_by_attribute(context, scale, field, tree, given);
  }
  image::ClassLegend legend{"Class", {}};
  for (const double value : values) legend.entries.push_back(class_entry(value));
  use_categories(context, scale, values, std::move(legend));
}

void colour_by_rgb(Colouring& colouring, const PointCloud& cloud) {
  const auto slot = [&](const char* name) { return field_to_colour_by(*cloud.layout, name).slot; };
  colouring.slots = {slot("red"), slot("green"), slot("blue")};
  // The scale follows the values and not the type, since 16-bit fields often hold 8-bit colours.
  const double brightest = cloud.summary.brightest;
  const bool is_fraction = brightest <= 1 && colouring.slots[0].is_real();
  colouring.ends = {0, brightest > 255 ? 65535.0 : (is_fraction ? 1.0 : 255.0)};
}

/// The darkest grey is light enough to take shading.
constexpr image::Ramp gray_ramp() {
  image::Ramp ramp{};
  for (int stop = 0; stop < 9; ++stop) {
    ramp.stops[stop].fill(static_cast<std::uint8_t>(84 + 21 * stop));
  }
  return ramp;
}

image::RampLegend ramp_legend(const Colouring& colouring, std::string title) {
  const auto [low, high] = colouring.ends;
  image::RampLegend legend{std::move(title), colouring.ramp, low, high};
  for (int stop = 0; stop < 9 && colouring.scale != Colouring::Scale::ramp; ++stop) {
    legend.ramp.stops.at(stop) = colouring.colour_of(low + (high - low) * stop / 8);
  }
  return legend;
}

/// Where nearly all points are level, a view from above takes its scale from the few that are not.
Range height_ends(Context& context, const PointCloud& cloud, const Octree& tree,
                  const ColourUse& use) {
  if (use.heights) return *use.heights;
  if (!use.is_from_above || !is_flat(cloud)) return cloud.summary.height;
  const double factor = tree.height_factor;
  const BoundingBox box =
      bounding_box(context, tree.positions(), in_horizontal_units(cloud.summary.middle, factor),
                   max(cloud.summary.radius, cloud.summary.spacing));
  if (!(box.low[2] <= box.high[2])) return cloud.summary.height;
  return {box.low[2] / factor, max(box.high[2], box.low[2] + cloud.summary.spacing) / factor};
}

/// From inside, the ramp reaches half across the cloud. From outside, it must reach further.
Range range_ends(const PointCloud& cloud, const Octree& tree, const ColourUse& use) {
  const double width = cloud.summary.spacing * std::sqrt(static_cast<double>(tree.order().size()));
  return {0, use.is_from_above ? 2 * cloud.summary.radius : width / 2};
}

void colour_by_field(Context& context, ColourScale& scale, const PointCloud& cloud,
                     const Octree& tree, std::optional<Range> given, const ColourUse& use) {
  const bool is_class = scale.name == "class" && cloud.layout->find("class") == nullptr;
  const Field& field = field_to_colour_by(*cloud.layout, is_class ? "classification" : scale.name);
  Colouring& colouring = scale.colouring;
  colouring.by = Colouring::By::attribute;
  colouring.slots[0] = field.slot;
  if (scale.name == "intensity") {
    colouring.ends = given.value_or(cloud.summary.intensity);
    colouring.ramp = gray_ramp();
    if (use.is_raw) colouring.scale = Colouring::Scale::raw_gray;
  } else if ((scale.name == "class" || scale.name == "classification") && !field.texts) {
    colour_by_class(context, scale, field, cloud, tree, given);
  } else {
    colour_by_attribute(context, scale, field, tree, given);
  }
  if (colouring.scale != Colouring::Scale::categories) {
    scale.legend = ramp_legend(colouring, scale.name == "intensity" ? "Intensity" : field.name);
  }
}

std::optional<Range> given_ends(const std::vector<double>& ends) {
  if (ends.empty()) return {};
  if (ends.size() != 2 || !(ends[0] < ends[1])) {
    throw Error("colour_range takes LOW,HIGH, with LOW below HIGH");
  }
  return Range{ends[0], ends[1]};
}

}  // namespace

std::vector<std::string> ColourOptions::attributes_read() const {
  return usability_attributes({"intensity", "red", "green", "blue", *colour});
}

ColourScale ColourOptions::scale_for(Context& context, const PointCloud& cloud, const Octree& tree,
                                     const ColourUse& use) const {
  const PointLayout& layout = *cloud.layout;
  const std::optional<Range> given = given_ends(*ends);
  ColourScale scale{*colour == "auto" ? automatic_colour(cloud, use) : *colour, {}, {}};
  if (scale.name == "z" || (scale.name == "range" && !use.has_eye)) scale.name = "height";
  if (scale.name == "classification" && layout.find("class") == nullptr) scale.name = "class";
  Colouring& colouring = scale.colouring;
  colouring.records = cloud.records().data();
  colouring.stride = layout.stride;
  colouring.positions = cloud.positions();
  if (scale.name == "rgb") {
    colour_by_rgb(colouring, cloud);
  } else if (scale.name == "height") {
    colouring.by = Colouring::By::height;
    colouring.ends = given ? *given : height_ends(context, cloud, tree, use);
    if (use.is_raw) colouring.scale = Colouring::Scale::raw_ramp;
    scale.legend = ramp_legend(colouring, with_unit("Height", height_units_of(layout)));
  } else if (scale.name == "range") {
    colouring.by = Colouring::By::range;
    colouring.ends = given.value_or(range_ends(cloud, tree, use));
    if (use.is_raw) colouring.scale = Colouring::Scale::raw_ramp;
    scale.legend = ramp_legend(colouring, with_unit("Range", layout.units));
  } else {
    colour_by_field(context, scale, cloud, tree, given, use);
  }
  return scale;
}

}  // namespace headrace::points
