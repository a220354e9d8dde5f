// Stands in for LAZ in a build without LASzip.
#include "points/io/laz/laz.hpp"

namespace headrace::points::las {
namespace {

constexpr const char* advice =
    "this build has no LASzip, which LAZ needs; install micromamba, mamba or conda and run "
    "examples/quickstart again";

}  // namespace

std::unique_ptr<Decompressor> make_decompressor(const std::filesystem::path& /*file*/,
                                                int /*format*/, std::size_t /*stride*/) {
  throw Error(advice);
}

std::unique_ptr<Compressor> make_compressor(int /*format*/, std::size_t /*stride*/) {
  throw Error(advice);
}

}  // namespace headrace::points::las
