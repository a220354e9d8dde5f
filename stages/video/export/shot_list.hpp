// Small functions on a shot list that several writers need.
#pragma once

#include <headrace/table.hpp>
#include <headrace/video/shots.hpp>
#include <string>

namespace headrace::video {

/// Returns whether `frames`, a table with one row for each frame, has every frame of the shots.
inline bool covers(const Table& frames, const Shots& shots) {
  return shots.count == 0 || (shots.rows().front().first >= frames.first_number &&
                              shots.rows().back().last < frames.first_number + frames.count);
}

/// Returns a shot's number for file names. It counts from 1, and is padded with zeros to at least
/// four digits, so that the names of `count` shots sort in order.
inline std::string shot_number(std::size_t index, std::size_t count) {
  const std::string number = std::to_string(index + 1);
  return std::string(max<std::size_t>(std::to_string(count).size(), 4) - number.size(), '0') +
         number;
}

}  // namespace headrace::video
