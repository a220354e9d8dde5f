#include "support/clips.hpp"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <iterator>
#include <sstream>

#include "support/rig.hpp"

namespace headrace::test {

namespace fs = std::filesystem;

fs::path clip(const std::string& name, const std::string& arguments) {
  const fs::path folder = prefix() / "clips";
  fs::path file =
      folder / fmt::format("{:08x}-{}", std::hash<std::string>()(arguments) % 0xffffffff, name);
  if (exists(file)) return file;
  fs::create_directories(folder);
  const fs::path draft = folder / fmt::format("draft{}-{}", getpid(), name);
  std::istringstream text("ffmpeg -nostdin -v error -y " + arguments);
  std::vector<std::string> words(std::istream_iterator<std::string>{text}, {});
  words.push_back(draft);
  std::vector<char*> pointers(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
  pid_t child = 0;
  int status = -1;
  if (posix_spawnp(&child, "ffmpeg", nullptr, nullptr, pointers.data(), environ) == 0) {
    waitpid(child, &status, 0);
  }
  if (status != 0) throw Error("ffmpeg could not make " + name);
  fs::rename(draft, file);
  return file;
}

std::string moving_picture(int frames) {
  return fmt::format("-f lavfi -i testsrc2=s=200x148:r=25,noise=alls=4:allf=t,trim=end_frame={}",
                     frames);
}

}  // namespace headrace::test
