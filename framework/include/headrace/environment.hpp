// This header declares what a stage can ask of the runtime before any device has been started.
#pragma once

#include <filesystem>
#include <headrace/portable.hpp>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace headrace {

struct Format;

/// An extension is an object that one plugin offers to the stages of another, such as a video
/// decoder. `Registry::extend` adds one.
struct Extension {
  /// Returns the object as `Interface`, which must be the interface that `kind` names.
  template <class Interface>
  const Interface& as() const {
    return *static_cast<const Interface*>(object.get());
  }

  std::string kind;
  std::string name;
  /// The keys say what the extension handles, such as the names of codecs. Its plugin is loaded
  /// only when a stage asks for one of them. An extension with no keys is found by every key.
  std::vector<std::string> keys;
  std::shared_ptr<const void> object;
};

/// The environment is the part of a `Context` that needs no device. `Source::estimate` gets one.
class HEADRACE_API Environment {
 public:
  Environment() = default;
  Environment(const Environment&) = delete;
  Environment& operator=(const Environment&) = delete;
  virtual ~Environment() = default;

  /// Returns the number of CPU threads that stages may use.
  virtual int threads() const = 0;

  /// Finds a file's format among those of all plugins, by extension or else by content. Returns
  /// null if no format of the family takes the file.
  virtual const Format* find_format(const std::filesystem::path& file,
                                    std::string_view family) const = 0;

  /// Finds the extensions of one kind that have the key, as built for this stage's device.
  virtual std::vector<const Extension*> find_extensions(std::string_view kind,
                                                        std::string_view key) const = 0;
};

}  // namespace headrace
