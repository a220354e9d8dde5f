// How a library offers its stages and file formats.
#pragma once

#include <filesystem>
#include <functional>
#include <headrace/environment.hpp>
#include <headrace/option.hpp>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace headrace {

/// Changes whenever a plugin must be rebuilt.
inline constexpr int plugin_abi = 3;

/// What `headrace info` prints, in order.
using Fact = std::variant<bool, std::int64_t, double, std::string, std::vector<std::int64_t>,
                          std::vector<double>, std::vector<std::string>>;
using Facts = std::vector<std::pair<std::string, Fact>>;

/// An open file. Each family of formats derives its own kind, such as `PointReader`.
struct HEADRACE_API Reader {
  Reader() = default;
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  virtual ~Reader() = default;
};

/// Files of one folder that are one input.
struct FileGroup {
  /// Tells it from other groups in the folder. If it is a file's name, that file is an input alone.
  std::string label;
  std::vector<std::filesystem::path> files;
  std::string left_out_as{};  ///< If not empty the files are no input, and the user is told this.
};

struct Format {
  std::string name;
  std::string family;                   ///< What an `InputFile` asks for, such as "video".
  std::vector<std::string> extensions;  ///< In lower case, with the dot.
  /// Whether a file with some other extension is in this format. With `group`, folders are
  /// searched by it too.
  bool (*probe)(const std::filesystem::path&) = nullptr;
  Facts (*describe)(const std::filesystem::path&) = nullptr;
  /// With `salvage`, a file that is cut short gives what it holds.
  std::unique_ptr<Reader> (*open)(const std::filesystem::path&, bool salvage) = nullptr;
  /// For a format whose inputs are several files: sorts those of a folder that have its extensions.
  /// A group reaches `describe` and stages as one path, which `split_paths` takes apart.
  std::vector<FileGroup> (*group)(const std::vector<std::filesystem::path>&) = nullptr;
  /// The file that holds a header's data, or an empty path. It is then no input of its own, and a
  /// change to it counts as one to the header.
  std::filesystem::path (*data_file)(const std::filesystem::path&) = nullptr;
  /// For `headrace info`, where formats share an extension: whether the file may be of this one.
  bool (*suits)(const std::filesystem::path&) = nullptr;
};

/// A line for `headrace doctor`, on what the plugin can do on this machine.
struct Diagnosis {
  std::string topic;
  std::string (*find)();
};

struct StageOffer {
  std::string name;
  std::string summary;
  int revision = 1;
  std::function<std::unique_ptr<Stage>()> make;
};

/// Data types need no entry: they are registered by the ports that use them.
struct Registry {
  /// Raise `revision` when the stage's results change, so that stored ones are redone.
  template <class T>
  void add(std::string name, std::string summary, int revision = 1) {
    stages.push_back({std::move(name), std::move(summary), revision,
                      []() -> std::unique_ptr<Stage> { return std::make_unique<T>(); }});
  }
  void add(Format format) { formats.push_back(std::move(format)); }
  /// Offers a `T` to other plugins' stages. The interface that it derives from gives
  /// `extension_kind` and `ExtensionInterface`, as `video::DecoderBackend` does.
  template <class T>
  void extend(std::string name, std::vector<std::string> keys) {
    const std::shared_ptr<const typename T::ExtensionInterface> object = std::make_shared<T>();
    extensions.push_back({T::extension_kind, std::move(name), std::move(keys), object});
  }
  void diagnose(std::string topic, std::string (*find)()) {
    diagnoses.push_back({std::move(topic), find});
  }

  std::string plugin;
  std::vector<StageOffer> stages;
  std::vector<Format> formats;
  std::vector<Diagnosis> diagnoses{};
  std::vector<Extension> extensions{};
};

/// Chains the HEADRACE_PLUGIN blocks of one library. Hidden, so that each library has its own.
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

// A library has these two once one of its files has a block.
extern "C" HEADRACE_API inline int headrace_plugin_abi() { return headrace::plugin_abi; }
extern "C" HEADRACE_API inline void headrace_plugin_fill(headrace::Registry& all) {
  headrace::PluginPart::fill(all);
}
