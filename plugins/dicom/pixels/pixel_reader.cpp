#include "pixel_reader.hpp"

#include <utility>

#include "decoding.hpp"

namespace headrace::dicom {

PixelReader::PixelReader(std::vector<Frame> frames, const std::vector<Header>& headers,
                         const Files& files)
    : frames_(std::move(frames)), headers_(headers), files_(files) {}

std::vector<Frame> PixelReader::frames_to_decode() const {
  std::vector<Frame> tasks;
  for (std::size_t i = 0; i < frames_.size(); ++i) {
    const Storage storage = headers_[frames_[i].file].pixels.storage;
    if (storage == Storage::encapsulated || (storage == Storage::opaque && starts_file(i))) {
      tasks.push_back(frames_[i]);
    }
  }
  return tasks;
}

std::string PixelReader::decode(const Frame& frame) const {
  const Header& header = headers_[frame.file];
  limit_memory(files_[frame.file]);
  return header.pixels.storage == Storage::opaque
             ? decode_file(files_[frame.file], header)
             : decode_frame(files_[frame.file], header, frame.index);
}

void PixelReader::next(std::string& numbers) {
  const Frame& frame = frames_.at(next_);
  const bool is_new_file = starts_file(next_++);
  naming(name_of(frame.file, files_), files_.size() > 1,
         [&] { read(frame, is_new_file, numbers); });
}

void PixelReader::read(const Frame& frame, bool is_new_file, std::string& numbers) {
  const Header& header = headers_[frame.file];
  const std::size_t size = header.size[0] * header.size[1] * size_of(header.pixels.scalar);
  switch (header.pixels.storage) {
    case Storage::native:
      if (is_new_file || !native_file_) native_file_.emplace(files_[frame.file]);
      numbers.resize(size);
      native_file_->read(header.pixels.offsets[0] + frame.index * size,
                         std::as_writable_bytes(std::span(numbers)));
      break;
    case Storage::encapsulated: children_.next(numbers); break;
    case Storage::opaque:
      if (is_new_file) children_.next(opaque_frames_);
      numbers.assign(opaque_frames_, min(frame.index * size, opaque_frames_.size()), size);
  }
  if (numbers.size() != size) throw Error("it holds fewer pixels than its header promises");
}

}  // namespace headrace::dicom
