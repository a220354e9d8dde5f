// Filters a volume with a Gaussian, an unsharp mask or a 3 x 3 x 3 median. volume.filter applies
// whichever of them its option names.
//   smooth: {use: volume.gaussian, from: scan, with: {sigma_mm: 1.5}}
#include <headrace/plugin.hpp>
#include <headrace/volume/conversion.hpp>
#include <optional>
#include <string>

#include "volume/derived_layout.hpp"
#include "volume/filters/filters.hpp"
#include "volume/voxel_lengths.hpp"

namespace headrace::volume {
namespace {

/// This stage is the median. A derived stage becomes a Gaussian by overriding `sigmas`.
struct Filter : TakesAnyVoxels<> {
  Input<Slab> in{this, "slices", Need::neighbours};
  Output<Slab> out{this, "slices"};

  double cpu_seconds(Workloads work) const override { return 5e-9 * work[0].elements; }

  /// Returns the Gaussian's sigma along x, y and z in voxels, or nothing for the median.
  virtual std::optional<Vector> sigmas(const VolumeLayout& /*layout*/) const { return {}; }
  virtual Sharpening sharpening() const { return {}; }

  Margin margin(const Batch& sample) const override {
    const auto sigma = sigmas(*static_cast<const Slab&>(sample).layout);
    const std::size_t radius = sigma ? GaussianWeights::radius_of((*sigma)[2]) : 1;
    return {radius, radius};
  }

  void process(Context& context) const override {
    const auto sigma = sigmas(*context.get(in).layout);
    if (sigma == Vector{}) return context.put(out, context.get(in));
    const auto floats_of = [&](const Slab* part) {
      return part != nullptr ? converted(context, *part, Scalar::float32, Losses::ignore) : Slab();
    };
    const Slab slab = converted(context, context.get(in), Scalar::float32);
    const Slab before = floats_of(context.before(in));
    const Slab after = floats_of(context.after(in));
    const SlabWithMargins from(slab, &before, &after, static_cast<int>(margin(slab).before));
    Slab result = context.allocate_like(slab);
    if (sigma) {
      smooth(context, from,
             {GaussianWeights((*sigma)[0]), GaussianWeights((*sigma)[1]),
              GaussianWeights((*sigma)[2])},
             sharpening(), result.voxels().data());
      result.layout = with_new_values(slab.layout);
    } else {
      median(context, from, result.voxels().data());
    }
    context.put(out, std::move(result));
  }
};

struct Gaussian : Filter {
  OptionalNumber sigma{this, "sigma",
                       "The Gaussian's sigma in voxels; 1 if neither it nor sigma_mm is given",
                       between(0, max_sigma)};
  OptionalNumber sigma_mm{this, "sigma_mm", "The Gaussian's sigma in millimetres", at_least(0)};

  void start(Context& /*context*/) const override { require_one_unit(sigma, sigma_mm); }

  std::optional<Vector> sigmas(const VolumeLayout& layout) const override {
    return voxels_along_axes(sigma, sigma_mm, layout);
  }
};

struct Sharpen : Gaussian {
  OptionalNumber amount{this, "amount", "A voxel v becomes v + amount (v - Gaussian); by default 1",
                        at_least(0)};

  Sharpening sharpening() const override {
    return {true, static_cast<float>((*amount).value_or(1))};
  }
};

struct AnyFilter : Sharpen {
  Option<std::string> filter{this, "filter", "gaussian", "The filter to apply",
                             one_of({"gaussian", "median", "sharpen"})};

  void start(Context& context) const override {
    if (*filter == "median" && (*sigma || *sigma_mm)) {
      throw Error("the median is always 3 x 3 x 3, and takes no sigma");
    }
    if (*filter != "sharpen" && *amount) throw Error("only filter=sharpen takes an amount");
    Sharpen::start(context);
  }
  std::optional<Vector> sigmas(const VolumeLayout& layout) const override {
    return *filter == "median" ? std::nullopt : Sharpen::sigmas(layout);
  }
  Sharpening sharpening() const override {
    return *filter == "sharpen" ? Sharpen::sharpening() : Sharpening();
  }
};

}  // namespace

HEADRACE_PLUGIN(volume, registry) {
  registry.add<Gaussian>("gaussian", "Smooth a volume");
  registry.add<Sharpen>("sharpen", "Sharpen a volume with an unsharp mask");
  registry.add<Filter>("median", "Take the median of 3 x 3 x 3 voxels");
  registry.add<AnyFilter>("filter", "Apply a Gaussian, a median or an unsharp mask, by name");
}

}  // namespace headrace::volume
