#include "decoding.hpp"

#include <gdcmJPEG2000Codec.h>
#include <gdcmJPEGLSCodec.h>
#include <gdcmPixmapReader.h>
#include <gdcmSequenceOfFragments.h>

#include <headrace/random_file.hpp>
#include <sstream>

#include "../deflated.hpp"
#include "../tags.hpp"

namespace headrace::dicom {
namespace {

/// Unlike a `gdcm::Pixmap`, a bitmap keeps the bits above those stored, which may mark padding.
struct Bitmap : gdcm::Bitmap {
  Bitmap() = default;
  explicit Bitmap(const gdcm::Bitmap& other) : gdcm::Bitmap(other) {}

  /// Corrects the size and the type from the compressed stream's own header.
  void inspect_stream() { ComputeLossyFlag(); }
};

constexpr const char* mismatch = "its pixels have another size or type than its header says";

/// GDCM compares only a JPEG stream's size with the header's, and would overrun its buffer with
/// other kinds.
template <class Codec>
void require_size(const std::string& stream, const Bitmap& bitmap) {
  Codec codec;
  if (!codec.CanDecode(bitmap.GetTransferSyntax())) return;
  std::istringstream in(stream);
  gdcm::TransferSyntax found;
  if (codec.GetHeaderInfo(in, found) && (codec.GetDimensions()[0] != bitmap.GetColumns() ||
                                         codec.GetDimensions()[1] != bitmap.GetRows())) {
    throw Error(mismatch);
  }
}

std::string decoded(const Bitmap& bitmap, const Header& header) {
  std::string bytes(bitmap.GetBufferLength(), '\0');
  if (!bitmap.GetBuffer(bytes.data())) throw Error("its pixels cannot be decoded");
  if (bitmap.GetColumns() != header.size[0] || bitmap.GetRows() != header.size[1] ||
      bitmap.GetPixelFormat().GetPixelSize() != size_of(header.pixels.scalar)) {
    throw Error(mismatch);
  }
  return bytes;
}

/// Returns the bytes of the fragments between two offsets, without their tags and lengths.
std::string stream_between(const RandomFile& file, std::uint64_t begin, std::uint64_t end) {
  const std::string items = file.text(begin, end - begin);
  std::string stream;
  for (std::size_t at = 0; at < items.size();) {
    const auto size = number_at<std::uint32_t>(items, at + 4);
    stream.append(items, at + item_header_size, size);
    at += item_header_size + size;
  }
  return stream;
}

}  // namespace

std::string decode_frame(const std::filesystem::path& file, const Header& header,
                         std::size_t index) {
  const PixelLayout& pixels = header.pixels;
  const std::string stream =
      stream_between(RandomFile(file), pixels.offsets.at(index), pixels.offsets.at(index + 1));
  gdcm::Fragment fragment;
  fragment.SetByteValue(stream.data(), static_cast<std::uint32_t>(stream.size()));
  const gdcm::SmartPointer<gdcm::SequenceOfFragments> fragments = new gdcm::SequenceOfFragments;
  fragments->AddFragment(fragment);
  gdcm::DataElement element(tag_of(pixel_data));
  element.SetValue(*fragments);
  element.SetVLToUndefined();

  Bitmap bitmap;
  bitmap.SetNumberOfDimensions(2);
  bitmap.SetColumns(header.size[0]);
  bitmap.SetRows(header.size[1]);
  const bool is_signed =
      visit(pixels.scalar, [](auto zero) { return std::is_signed_v<decltype(zero)>; });
  bitmap.SetPixelFormat(gdcm::PixelFormat(1, 8 * size_of(pixels.scalar), pixels.bits_stored,
                                          pixels.bits_stored - 1, is_signed ? 1 : 0));
  bitmap.SetPhotometricInterpretation(gdcm::PhotometricInterpretation::MONOCHROME2);
  bitmap.SetTransferSyntax(static_cast<gdcm::TransferSyntax::TSType>(pixels.syntax));
  bitmap.SetDataElement(element);
  require_size<gdcm::JPEG2000Codec>(stream, bitmap);
  require_size<gdcm::JPEGLSCodec>(stream, bitmap);
  bitmap.inspect_stream();
  return decoded(bitmap, header);
}

std::string decode_file(const std::filesystem::path& file, const Header& header) {
  const PlainFile plain(file);
  gdcm::PixmapReader reader;
  reader.SetStream(*plain.stream);
  if (!reader.Read()) throw Error("its pixels cannot be read");
  return decoded(Bitmap(reader.GetPixmap()), header);
}

}  // namespace headrace::dicom
