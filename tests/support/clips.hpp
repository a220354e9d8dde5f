#pragma once

#include <filesystem>
#include <string>

namespace headrace::test {

/// Makes a file with `ffmpeg ARGUMENTS FILE`, or finds it from an earlier run.
std::filesystem::path clip(const std::string& name, const std::string& arguments);

/// ffmpeg's arguments for a moving test picture.
std::string moving_picture(int frames);

}  // namespace headrace::test
