// All the stages, data types, formats and pipelines at hand.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <mutex>

#include "io/file_names.hpp"
#include "pipeline/manifest.hpp"

namespace headrace {

struct PluginPlace {
  std::string name;
  std::filesystem::path folder;
  const Manifest* manifest;
};

/// Reads manifests, and loads a library only when something in it is first needed.
/// Add everything first; the const members are then safe on any thread. Copies share plugins.
class Catalog {
 public:
  void add_folder(const std::filesystem::path& folder);
  void add_pipelines(const std::filesystem::path& folder);
  /// A plugin that is part of the program.
  void add_linked(std::map<Device, Registry> registries);

  std::vector<const StageInfo*> stages() const;
  std::vector<std::string> stage_names() const;
  std::vector<PluginPlace> plugins() const;
  /// Whether this process has loaded one of the plugin's libraries.
  bool is_loaded(const std::string& plugin) const;
  const StageInfo* find_stage(std::string_view name) const;
  /// The installed ones, by name.
  const std::map<std::string, std::filesystem::path>& pipelines() const { return pipelines_; }
  bool is_installed(const std::filesystem::path& pipeline_file) const;
  /// An empty family stands for all.
  std::vector<const FormatInfo*> formats(std::string_view family) const;
  /// Loads its plugin.
  const Format& load(const FormatInfo& info) const;
  /// See `Format::data_file`.
  std::filesystem::path data_file_of(const std::filesystem::path& file) const;
  /// By extension alone.
  bool has_format_for(const std::filesystem::path& file) const;

  /// Loads the stage's library.
  const Registry& load(const StageInfo& stage, Device device) const;
  std::unique_ptr<Stage> make_stage(const StageInfo& stage, Device device) const;
  /// By extension, or else by content. Null if no format takes the file.
  const Format* find_format(const std::filesystem::path& file, std::string_view family = "") const;
  /// Loads the plugins that have such an extension. One that was not built for the device gives
  /// those that it has for the CPU.
  std::vector<const Extension*> find_extensions(std::string_view kind, std::string_view key,
                                                Device device) const;

 private:
  struct Plugin {
    const Registry& registry(Device device);

    Manifest manifest;
    std::filesystem::path folder;
    std::map<Device, Registry> loaded;
    std::mutex loading;
  };

  void add(Manifest manifest, const std::filesystem::path& folder,
           std::map<Device, Registry> loaded);

  /// See `Limits::extension_kind`.
  void add_choices_from_extensions();

  std::map<std::string, std::shared_ptr<Plugin>, std::less<>> plugins_;
  std::map<std::string, std::filesystem::path> pipelines_;
};

/// In any case, and also one of two parts, such as .nii.gz.
bool has_extension(const std::filesystem::path& file, const FormatInfo& format);

}  // namespace headrace
