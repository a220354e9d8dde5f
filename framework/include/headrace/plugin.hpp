// This header lets a plugin register its stages, file formats and extensions.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <headrace/environment.hpp>
#include <headrace/option.hpp>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace headrace {

/// This number changes whenever plugins must be rebuilt.
inline constexpr int plugin_abi = 5;

/// Facts are the named values that `headrace info` prints about a file, in order.
using Fact = std::variant<bool, std::int64_t, double, std::string, std::vector<std::int64_t>,
                          std::vector<double>, std::vector<std::string>>;
using Facts = std::vector<std::pair<std::string, Fact>>;

/// A reader is an open file. Each family of formats derives its own kind, such as `PointReader`.
struct HEADRACE_API Reader {
  Reader() = default;
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  virtual ~Reader() = default;
};

/// A group is a set of files in one folder that together are one input.
struct FileGroup {
  /// The label tells this group from others in the folder. If it is a file's name, that file is an
  /// input on its own.
  std::string label;
  std::vector<std::filesystem::path> files;
  /// If this is not empty, the files are skipped, and the user is told this text.
  std::string left_out_as{};
  /// If this is set, a group that is left out is read after all if the user named its folder or its
  /// files, and there is no other input.
  bool is_last_resort = false;
};

/// A `Format` tells the runtime how to recognise, describe and open one kind of file.
struct Format {
  std::string name;
  std::string family;                   ///< An `InputFile` asks for a family, such as "video".
  std::vector<std::string> extensions;  ///< Each is in lower case and includes the dot.
  /// Returns whether a file with some other extension is in this format. If the format has a
  /// `group` function, the search of folders uses `probe` too.
  bool (*probe)(const std::filesystem::path&) = nullptr;
  /// Returns what `headrace info` prints about the file.
  Facts (*describe)(const std::filesystem::path&) = nullptr;
  /// Opens the file. With `salvage`, a truncated file gives the data that it holds.
  std::unique_ptr<Reader> (*open)(const std::filesystem::path&, bool salvage) = nullptr;
  /// Sorts the files of one folder that have this format's extensions into groups. Set it if an
  /// input consists of several files. A group reaches `describe` and stages as one path, which
  /// `split_paths` takes apart.
  std::vector<FileGroup> (*group)(const std::vector<std::filesystem::path>&) = nullptr;
  /// Returns the separate file that holds a header file's data, or an empty path. That file is then
  /// not an input of its own, and a change to it counts as a change to the header.
  std::filesystem::path (*data_file)(const std::filesystem::path&) = nullptr;
  /// Returns whether the file may be in this format. `headrace info` asks this where several
  /// formats share an extension.
  bool (*suits)(const std::filesystem::path&) = nullptr;
  /// Returns the paths at which the file may have sidecars, such as a.prj for a.asc. Those that
  /// exist become `WorkItem::context`, and are not inputs of their own.
  std::vector<std::filesystem::path> (*sidecars)(const std::filesystem::path&) = nullptr;
};

/// A diagnosis is a line of `headrace doctor` that says what the plugin can do on this machine.
struct Diagnosis {
  std::string topic;
  std::string (*find)();
};

/// A `StageOffer` is a registered stage, with the function that constructs it.
struct StageOffer {
  std::string name;
  std::string summary;
  int revision = 1;
  std::function<std::unique_ptr<Stage>()> make;
  /// Set this for a stage in CPU_SOURCES that may also be placed on the GPU. It has no kernels of
  /// its own, and reaches the device through its context and through extensions.
  bool suits_any_device = false;
  /// This may name a text option. While that is empty, the plan leaves the stage out, and the
  /// stages that it feeds get its input instead.
  std::string bypassed_without{};
};

/// A plugin adds all that it offers to a registry. Data types need no entry, since the ports that
/// use them register them.
struct Registry {
  /// Registers the stage `T`, which pipelines then use as PLUGIN.NAME. Raise `revision` when the
  /// stage's results change, so that stored results are made again. The reference that is returned
  /// is valid until the next stage is added.
  template <class T>
  StageOffer& add(std::string name, std::string summary, int revision = 1) {
    stages.push_back({std::move(name), std::move(summary), revision,
                      []() -> std::unique_ptr<Stage> { return std::make_unique<T>(); }});
    return stages.back();
  }
  void add(Format format) { formats.push_back(std::move(format)); }
  /// Offers a `T` to other plugins' stages. The interface that it derives from gives
  /// `extension_kind` and `ExtensionInterface`, as `video::DecoderBackend` does.
  template <class T>
  void extend(std::string name, std::vector<std::string> keys) {
    const std::shared_ptr<const typename T::ExtensionInterface> object = std::make_shared<T>();
    extensions.push_back({T::extension_kind, std::move(name), std::move(keys), object});
  }
  /// Adds a line to `headrace doctor`, whose text `find` returns.
  void diagnose(std::string topic, std::string (*find)()) {
    diagnoses.push_back({std::move(topic), find});
  }

  std::string plugin;
  std::vector<StageOffer> stages;
  std::vector<Format> formats;
  std::vector<Diagnosis> diagnoses{};
  std::vector<Extension> extensions{};
};

/// This list links the `HEADRACE_PLUGIN` blocks of one library. Its symbols are hidden, so that
/// each library has a list of its own.
struct __attribute__((visibility("hidden"))) PluginPart {
  PluginPart(const char* its_plugin, void (*its_body)(Registry&)) noexcept
      : plugin(its_plugin), body(its_body), next(std::exchange(first, this)) {}

  static void fill(Registry& registry) {
    for (const PluginPart* part = first; part != nullptr; part = part->next) {
      registry.plugin = part->plugin;
      part->body(registry);
    }
  }

  static inline const PluginPart* first = nullptr;
  const char* plugin;
  void (*body)(Registry&);
  const PluginPart* next;
};

}  // namespace headrace

/// Opens a block that adds to `registry`. A plugin may have any number of them.
#define HEADRACE_PLUGIN(name, registry) HEADRACE_PLUGIN_PART(name, registry, __COUNTER__)
#define HEADRACE_PLUGIN_PART(name, registry, number) HEADRACE_NUMBERED_PART(name, registry, number)
#define HEADRACE_NUMBERED_PART(name, registry, number)                                       \
  [[gnu::used]] static const auto headrace_entries_##number =                                \
      std::pair(&headrace_plugin_abi, &headrace_plugin_fill);                                \
  static void headrace_part_##number(::headrace::Registry&);                                 \
  static const ::headrace::PluginPart headrace_link_##number(#name, headrace_part_##number); \
  static void headrace_part_##number(::headrace::Registry&(registry))

// The runtime calls these two functions when it loads a plugin. A library exports them if one of
// its files has a `HEADRACE_PLUGIN` block.
extern "C" HEADRACE_API inline int headrace_plugin_abi() { return headrace::plugin_abi; }
extern "C" HEADRACE_API inline void headrace_plugin_fill(headrace::Registry& all) {
  headrace::PluginPart::fill(all);
}
