// This program writes a plugin's manifest at build time.
//   headrace-manifest [--shipped] PLUGIN MANIFEST CPU_LIBRARY [CUDA_LIBRARY]
#include <iostream>

#include "pipeline/manifest.hpp"
#include "pipeline/problems.hpp"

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
    const Registry registry = load_plugin(arguments[i]);
    if (registry.plugin != arguments[0]) {
      throw Error("the plugin " + arguments[0] + " has a block HEADRACE_PLUGIN(" + registry.plugin +
                  ", ...)");
    }
    add_offers(manifest, registry, device);
    manifest.libraries[device] = std::filesystem::path(arguments[i]).filename();
  }
  write_manifest(manifest, arguments[1]);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "headrace-manifest: " << error.what() << '\n';
  return 1;
}
