// Makes the tests' video clips with the ffmpeg program.
#pragma once

#include <filesystem>
#include <string>

namespace headrace::test {

/// Makes a file with `ffmpeg ARGUMENTS FILE`, or finds it from an earlier run.
std::filesystem::path clip(const std::string& name, const std::string& arguments);

/// Returns ffmpeg's arguments for a moving test picture.
std::string moving_picture(int frames);

}  // namespace headrace::test
