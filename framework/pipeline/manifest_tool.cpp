// This program writes a plugin's manifest at build time.
//   headrace-manifest [--shipped] PLUGIN MANIFEST CPU_LIBRARY [CUDA_LIBRARY]
#include <link.h>

#include <iostream>

#include "pipeline/manifest.hpp"
#include "pipeline/problems.hpp"

namespace {

/// This program links to no domain, so any that is loaded was brought in by the plugin.
std::vector<std::string> loaded_domain_libraries() {
  std::vector<std::string> names;
  const auto add = [](dl_phdr_info* library, std::size_t /*size*/, void* found) {
    const std::string name = std::filesystem::path(library->dlpi_name).filename();
    if (name.starts_with("libheadrace_")) {
      static_cast<std::vector<std::string>*>(found)->push_back(name);
    }
    return 0;
  };
  dl_iterate_phdr(add, &names);
  return names;
}

}  // namespace

int main(int count, char** words) try {
  using namespace headrace;
  Manifest manifest;
  manifest.is_shipped = count > 1 && std::string_view(words[1]) == "--shipped";
  const std::vector<std::string> arguments(words + (manifest.is_shipped ? 2 : 1), words + count);
  if (arguments.size() < 3 || arguments.size() > 4) {
    throw Error("takes PLUGIN MANIFEST CPU_LIBRARY [CUDA_LIBRARY]");
  }
  for (std::size_t i = 2; i < arguments.size(); ++i) {
    const Device device = i == 2 ? Device::cpu : Device::cuda;
    const Registry registry = load_plugin(arguments[i], {});
    if (registry.plugin != arguments[0]) {
      throw Error("the plugin " + arguments[0] + " has a block HEADRACE_PLUGIN(" + registry.plugin +
                  ", ...)");
    }
    add_offers(manifest, registry, device);
    manifest.libraries[device] = std::filesystem::path(arguments[i]).filename();
  }
  manifest.domain_libraries = loaded_domain_libraries();
  write_manifest(manifest, arguments[1]);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "headrace-manifest: " << error.what() << '\n';
  return 1;
}
