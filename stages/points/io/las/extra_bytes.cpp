#include "points/io/las/extra_bytes.hpp"

#include <fmt/format.h>

#include <headrace/text_file.hpp>
#include <set>

#include "points/io/normal_names.hpp"
#include "points/io/text_lists.hpp"

namespace headrace::points::las {
namespace {

/// Headrace's records of this number hold the lists of the text attributes, one piece each.
constexpr std::uint16_t text_lists_id = 1;
constexpr std::uint16_t descriptions_id = 4;

/// The 192 bytes that describe one attribute, or a deprecated pair or triple.
struct ExtraDescription {
  enum Offset : std::size_t {
    type_at = 2,
    options_at = 3,
    name_at = 4,
    no_data_at = 40,
    scale_at = 112,
    add_at = 136
  };
  enum Option : unsigned { has_no_data = 1, has_range = 2 | 4, has_scale = 8, has_add = 16 };
  static constexpr std::size_t name_size = 32;

  static ExtraDescription of(const Field& field) {
    const Slot& slot = field.slot;
    std::string bytes(description_size, '\0');
    put_number<std::uint8_t>(bytes, type_at,
                             std::ranges::find(extra_types, slot.scalar) - extra_types.begin() + 1);
    put_number<std::uint8_t>(
        bytes, options_at,
        (slot.has_no_data() ? has_no_data : 0U) | (slot.is_scaled() ? has_scale | has_add : 0U));
    field.name.copy(&bytes[name_at], name_size);
    if (slot.has_no_data()) {
      Slot{widest(slot.scalar), no_data_at}.write(slot.no_data,
                                                  reinterpret_cast<std::byte*>(bytes.data()));
    }
    if (slot.is_scaled()) {
      put_number(bytes, scale_at, slot.scale);
      put_number(bytes, add_at, slot.add);
    }
    return {bytes};
  }

  /// Returns the 64-bit type in which a description holds a number of this type.
  static Scalar widest(Scalar scalar) {
    return visit(scalar, [](auto zero) {
      if (std::is_floating_point_v<decltype(zero)>) return Scalar::float64;
      return std::is_signed_v<decltype(zero)> ? Scalar::int64 : Scalar::uint64;
    });
  }

  /// Type 0 is as many plain bytes as the options say, and 11 to 30 are the pairs and triples of 1
  /// to 10.
  unsigned type() const { return number_at<std::uint8_t>(bytes, type_at); }
  unsigned options() const { return number_at<std::uint8_t>(bytes, options_at); }
  bool has(Option option) const { return type() != 0 && (options() & option) != 0; }
  std::size_t count() const { return type() == 0 ? options() : (type() - 1) / 10 + 1; }
  Scalar scalar() const { return type() == 0 ? Scalar::uint8 : extra_types[(type() - 1) % 10]; }
  std::string name() const { return bytes.substr(name_at, strnlen(&bytes[name_at], name_size)); }

  /// Returns NaN if the attribute's type cannot hold the number. Writers differ in whether they
  /// extend its sign, so both ways count.
  double no_data(std::size_t index) const {
    return visit(scalar(), [&](auto zero) -> double {
      using T = decltype(zero);
      if constexpr (std::is_floating_point_v<T>) {
        return static_cast<T>(number_at<double>(bytes, no_data_at + 8 * index));
      } else {
        const auto number = number_at<std::int64_t>(bytes, no_data_at + 8 * index);
        const bool fits = sizeof(T) == 8 || std::in_range<std::make_signed_t<T>>(number) ||
                          std::in_range<std::make_unsigned_t<T>>(number);
        return fits ? static_cast<double>(static_cast<T>(number)) : NAN;
      }
    });
  }

  void apply(std::size_t index, Slot& slot) const {
    if (has(has_no_data)) slot.no_data = no_data(index);
    // A writer may give only the first scale of a triple, or set the option and give none.
    for (const std::size_t place : {std::size_t{0}, index}) {
      const double scale = has(has_scale) ? number_at<double>(bytes, scale_at + 8 * place) : 1;
      if (std::isnormal(scale)) slot.scale = scale;
    }
    const double add = has(has_add) ? number_at<double>(bytes, add_at + 8 * index) : 0;
    if (std::isfinite(add)) slot.add = add;
  }

  std::string bytes;
};

std::string joined_payloads(const Metadata& metadata, std::string_view owner, std::uint16_t id) {
  std::string bytes;
  for (const auto* records : {&metadata.records, &metadata.extended_records}) {
    for (const Vlr& record : *records) {
      if (record.is(owner, id)) bytes += record.payload();
    }
  }
  return bytes;
}

/// Returns the descriptions up to the first that is invalid, or that the records have no room for.
std::vector<ExtraDescription> extra_descriptions(const Metadata& metadata) {
  const std::string bytes = joined_payloads(metadata, "LASF_Spec", descriptions_id);
  std::size_t end = standard_layout(metadata.format()).stride;
  std::vector<ExtraDescription> descriptions;
  for (std::size_t at = 0; at + description_size <= bytes.size(); at += description_size) {
    ExtraDescription description{bytes.substr(at, description_size)};
    end += description.count() * size_of(description.scalar());
    if (description.type() > 30 || end > metadata.stride()) break;
    descriptions.push_back(std::move(description));
  }
  return descriptions;
}

/// Puts the descriptions in the place of those that the metadata has.
void put_descriptions(Metadata& metadata, const std::string& bytes) {
  const auto describes = [](const Vlr& record) { return record.is("LASF_Spec", descriptions_id); };
  const auto place = std::ranges::find_if(metadata.records, describes) - metadata.records.begin();
  metadata.remove_if(describes);
  if (bytes.empty()) return;
  metadata.records.insert(metadata.records.begin() + place,
                          Vlr::make("LASF_Spec", descriptions_id, bytes));
}

std::vector<Field> extra_fields_of(const Metadata& metadata) {
  std::vector<Field> fields = metadata.attributes().fields;
  fields.erase(fields.begin(),
               fields.begin() + std::ssize(standard_layout(metadata.format()).fields));
  return fields;
}

/// laspy cannot open a file whose extra bytes have one of its own names for the standard fields.
bool is_laspy_name(std::string_view name) {
  return name == "X" || name == "Y" || name == "Z" || name == "bit_fields" ||
         name == "classification_flags" || name == "raw_classification";
}

/// Gives each field a name that fits its description, and that no other field has.
void make_names_distinct(std::vector<Field>& fields, const PointLayout& standard) {
  std::set<std::string> taken;
  for (Field& field : fields) {
    const bool is_standard = standard.find(field.name) != nullptr || is_laspy_name(field.name);
    const std::string wanted = (is_standard ? "source_" : "") + field.name;
    field.name = utf8_prefix(wanted, ExtraDescription::name_size);
    for (int number = 2; field.name.empty() || !taken.insert(field.name).second; ++number) {
      field.name = fmt::format("{}_{}", utf8_prefix(wanted, 26), number);
    }
  }
}

}  // namespace

void add_extra_bytes(const Metadata& metadata, PointLayout& layout) {
  if (layout.stride == metadata.stride()) return;
  std::set<std::string> taken;
  for (const Field& field : layout.fields) taken.insert(field.name);
  const auto add = [&](std::string name, Scalar scalar) -> Slot& {
    if (name.empty() || taken.contains(name)) name += "_extra";
    while (!taken.insert(name).second) name += fmt::format("_{}", layout.stride);
    return layout.add(name, scalar).slot;
  };
  for (const ExtraDescription& description : extra_descriptions(metadata)) {
    const std::string name = description.name();
    for (std::size_t i = 0; i < description.count(); ++i) {
      description.apply(i, add(description.count() == 1 ? name : fmt::format("{}_{}", name, i),
                               description.scalar()));
    }
  }
  while (layout.stride < metadata.stride()) {
    add(fmt::format("byte_{}", layout.stride), Scalar::uint8);
  }
  name_normals(layout);
  decode_text_lists(joined_payloads(metadata, "Headrace", text_lists_id), layout.fields);
}

std::vector<std::string> set_point_format(Metadata& metadata, int format,
                                          std::vector<Field> extra_fields) {
  const std::vector<Field> old = extra_fields_of(metadata);
  const PointLayout standard = standard_layout(format);
  if (extra_fields != old || format != metadata.format()) {
    make_names_distinct(extra_fields, standard);
  }
  const auto is_same = [](const Field& a, const Field& b) {
    return a.name == b.name && a.slot.is_like(b.slot);
  };
  const auto same =
      static_cast<std::size_t>(std::ranges::mismatch(old, extra_fields, is_same).in1 - old.begin());
  if (same != old.size() || same != extra_fields.size()) {
    std::string bytes;
    std::size_t done = 0;
    for (const ExtraDescription& description : extra_descriptions(metadata)) {
      if (done + description.count() > same) break;
      bytes += description.bytes;
      done += description.count();
    }
    for (; done < extra_fields.size(); ++done) {
      bytes += ExtraDescription::of(extra_fields[done]).bytes;
    }
    put_descriptions(metadata, bytes);
  }
  std::size_t stride = standard.stride;
  for (const Field& field : extra_fields) stride += size_of(field.slot.scalar);
  if (stride > most_record_bytes) throw Error("a LAS point cannot hold so many attributes");
  if (format != metadata.format()) {
    metadata.require_version(format >= 6 ? 4 : (format >= 4 ? 3 : 2));
  }
  put_number<std::uint8_t>(metadata.header, at::format, format);
  put_number<std::uint16_t>(metadata.header, at::stride, stride);

  metadata.remove_if([](const Vlr& record) { return record.is("Headrace", text_lists_id); });
  std::vector<std::string> names;
  for (const Field& field : extra_fields_of(metadata)) {
    extra_fields[names.size()].name = field.name;
    names.push_back(field.name);
  }
  const std::string lists = encode_text_lists(extra_fields);
  for (std::size_t at = 0; at < lists.size(); at += UINT16_MAX) {
    metadata.records.push_back(
        Vlr::make("Headrace", text_lists_id, std::string_view(lists).substr(at, UINT16_MAX)));
  }
  return names;
}

void forget_extra_ranges(Metadata& metadata) {
  std::string bytes;
  bool has_ranges = false;
  for (ExtraDescription& description : extra_descriptions(metadata)) {
    if (description.has(ExtraDescription::has_range)) {
      has_ranges = true;
      put_number<std::uint8_t>(description.bytes, ExtraDescription::options_at,
                               description.options() & ~ExtraDescription::has_range);
    }
    bytes += description.bytes;
  }
  if (has_ranges) put_descriptions(metadata, bytes);
}

}  // namespace headrace::points::las
