// Wraps NVIDIA's nvJPEG2000, which is loaded at run time so that Headrace starts without it.
#pragma once

#include <dlfcn.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <headrace/context.hpp>
#include <headrace/image/frames.hpp>
#include <memory>
#include <mutex>
#include <vector>

#if HEADRACE_ON_CUDA
#include <nvjpeg2k.h>
#endif

namespace headrace::jpeg2000 {

/// Loads the library. Returns null if it cannot be found.
inline void* library() {
  static void* const handle = dlopen("libnvjpeg2k.so.0", RTLD_LAZY);
  return handle;
}

#if HEADRACE_ON_CUDA

#define HEADRACE_NVJPEG2K(name) \
  reinterpret_cast<decltype(&nvjpeg2k##name)>(dlsym(library(), "nvjpeg2k" #name))

inline void check(nvjpeg2kStatus_t status) {
  if (status == NVJPEG2K_STATUS_ALLOCATOR_FAILURE)
    throw TooLargeForGpu("nvJPEG2000 ran out of memory");
  if (status != NVJPEG2K_STATUS_SUCCESS)
    throw Error("nvJPEG2000 failed with status " + std::to_string(status));
}

/// Decodes one frame at a time.
class FrameDecoder {
 public:
  FrameDecoder() {
    check(HEADRACE_NVJPEG2K(CreateSimple)(&handle_));
    // Its buffers would otherwise be replaced for each larger frame, which stalls the whole device.
    constexpr std::size_t padding = 4U << 20U;
    check(HEADRACE_NVJPEG2K(SetDeviceMemoryPadding)(padding, handle_));
    check(HEADRACE_NVJPEG2K(SetPinnedMemoryPadding)(padding / 4, handle_));
    check(HEADRACE_NVJPEG2K(DecodeStateCreate)(handle_, &state_));
    check(HEADRACE_NVJPEG2K(StreamCreate)(&parsed_));
    // This handler is registered after the library's own, and so runs before them.
    [[maybe_unused]] static const int once = std::atexit([] { has_shut_down_ = true; });
  }
  FrameDecoder(const FrameDecoder&) = delete;
  FrameDecoder& operator=(const FrameDecoder&) = delete;

  ~FrameDecoder() {
    if (has_shut_down_) return;
    HEADRACE_NVJPEG2K(StreamDestroy)(parsed_);
    HEADRACE_NVJPEG2K(DecodeStateDestroy)(state_);
    HEADRACE_NVJPEG2K(Destroy)(handle_);
  }

  /// Decodes into a row of `frames`, and waits until that is done. Returns false if the library
  /// refuses the codestream.
  bool decode(Context& context, std::span<const std::uint8_t> codestream, Frames& frames,
              std::size_t row) {
    const PictureFormat& format = frames.format;
    std::array<void*, 3> planes{};
    std::array<std::size_t, 3> pitches{};
    for (int plane = 0; plane < format.planes(); ++plane) {
      planes[plane] = frames.plane<std::byte>(plane).data() + row * format.plane_bytes(plane);
      pitches[plane] = format.plane_width(plane) * format.sample_bytes();
    }
    nvjpeg2kImage_t image{planes.data(), pitches.data(),
                          format.bits > 8 ? NVJPEG2K_UINT16 : NVJPEG2K_UINT8,
                          static_cast<std::uint32_t>(format.planes())};
    const bool is_decoded =
        HEADRACE_NVJPEG2K(StreamParse)(handle_, codestream.data(), codestream.size(), 0, 0,
                                       parsed_) == NVJPEG2K_STATUS_SUCCESS &&
        HEADRACE_NVJPEG2K(Decode)(handle_, state_, parsed_, &image, context.stream()) ==
            NVJPEG2K_STATUS_SUCCESS;
    context.wait();
    return is_decoded;
  }

 private:
  /// The library aborts if it is called after it has shut down, which the destructor of a static
  /// `Host` would do.
  static inline std::atomic<bool> has_shut_down_ = false;

  nvjpeg2kHandle_t handle_ = nullptr;
  nvjpeg2kDecodeState_t state_ = nullptr;
  nvjpeg2kStream_t parsed_ = nullptr;
};

/// Keeps the idle decoders of all inputs. A new one allocates memory, which stalls the others.
class DecoderPool {
 public:
  std::unique_ptr<FrameDecoder> take() {
    std::unique_lock lock(mutex_);
    if (idle_.empty()) {
      lock.unlock();
      return std::make_unique<FrameDecoder>();
    }
    std::unique_ptr<FrameDecoder> decoder = std::move(idle_.back());
    idle_.pop_back();
    return decoder;
  }

  void keep(std::unique_ptr<FrameDecoder> decoder) {
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(decoder));
  }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<FrameDecoder>> idle_;
};

#endif

}  // namespace headrace::jpeg2000
