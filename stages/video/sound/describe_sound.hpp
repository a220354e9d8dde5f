// Lists a film's sound tracks for a stage that can do without some of them.
#pragma once

#include <headrace/context.hpp>
#include <headrace/video/sound.hpp>

namespace headrace::video {

/// Does what `describe_sound` does, but leaves out a sidecar that cannot be opened, and records it
/// as damaged in the same words as `SoundReader`.
HEADRACE_API std::vector<SoundTrackInfo> describe_readable_sound(
    Context& context, const std::vector<std::filesystem::path>& film);

}  // namespace headrace::video
