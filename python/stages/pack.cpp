#include "stages/pack.hpp"

#include <headrace/parallel.hpp>

namespace headrace::python {
namespace {

/// Returns the first number of a line, which is a run of numbers along the last axis.
HEADRACE_ANYWHERE const std::byte* start_of_line(const StridedView& view, std::size_t line,
                                                 std::int64_t bytes) {
  std::int64_t offset = 0;
  for (int axis = view.axes - 2; axis > 0; --axis) {
    offset += static_cast<std::int64_t>(line % view.shape[axis]) * view.strides[axis];
    line /= view.shape[axis];
  }
  return view.data + (offset + static_cast<std::int64_t>(line) * view.strides[0]) * bytes;
}

template <class Number>
HEADRACE_ANYWHERE Number load_number(const std::byte* at) {
#ifdef __CUDA_ARCH__
  return *reinterpret_cast<const Number*>(at);  // No library makes misaligned arrays on a GPU.
#else
  return load_unaligned<Number>(at);
#endif
}

HEADRACE_ANYWHERE double value_of_half(Half kind, std::uint32_t bits) {
  if (kind == Half::bfloat16) {
    bits <<= 16U;
    return load_unaligned<float>(reinterpret_cast<const std::byte*>(&bits));
  }
  const auto exponent = static_cast<int>((bits >> 10U) & 31U);
  const double fraction = bits & 1023U;
  double size = exponent == 0 ? ldexp(fraction, -24) : ldexp(fraction + 1024, exponent - 25);
  if (exponent == 31) size = fraction == 0 ? HUGE_VAL : NAN;
  return bits >> 15U != 0 ? -size : size;
}

HEADRACE_ANYWHERE double value_at(const StridedView& view, const std::byte* at) {
  if (view.half != Half::none) return value_of_half(view.half, load_number<std::uint16_t>(at));
  return visit(view.scalar,
               [&](auto zero) { return static_cast<double>(load_number<decltype(zero)>(at)); });
}

template <class To, bool converts>
void pack_as(Context& context, const StridedView view, std::byte* bytes) {
  To* to = reinterpret_cast<To*>(bytes);
  const auto size = static_cast<std::int64_t>(view.number_bytes());
  const std::size_t length = view.shape[view.axes - 1];
  const std::int64_t step = view.strides[view.axes - 1] * size;
  // A GPU thread takes one number. A CPU thread takes a stretch of a line, and so divides rarely.
  constexpr std::size_t stretch = HEADRACE_ON_CUDA ? 1 : 1024;
  const std::size_t stretches = divide_up(length, stretch);
  const auto pack_stretch = [=] HEADRACE_ANYWHERE(std::size_t index) {
    const std::size_t line = index / stretches;
    const std::size_t first = (index - line * stretches) * stretch;
    const std::byte* from = start_of_line(view, line, size);
    for (std::size_t i = first; i < min(first + stretch, length); ++i) {
      const std::byte* at = from + static_cast<std::int64_t>(i) * step;
      to[line * length + i] = converts ? static_cast<To>(value_at(view, at)) : load_number<To>(at);
    }
  };
  for_each(context, view.numbers() / length * stretches, pack_stretch,
           (1U << 16U) / min(length, stretch));
}

}  // namespace

#if HEADRACE_ON_CUDA
void pack_on_gpu(Context& context, const StridedView& from, Scalar type, std::byte* to) {
#else
void pack_on_host(Context& context, const StridedView& from, Scalar type, std::byte* to) {
#endif
  if (type != from.scalar || from.half != Half::none) {
    return (type == Scalar::float32 ? pack_as<float, true> : pack_as<double, true>)(context, from,
                                                                                    to);
  }
  switch (size_of(type)) {
    case 1: return pack_as<std::uint8_t, false>(context, from, to);
    case 2: return pack_as<std::uint16_t, false>(context, from, to);
    case 4: return pack_as<std::uint32_t, false>(context, from, to);
    default: return pack_as<std::uint64_t, false>(context, from, to);
  }
}

}  // namespace headrace::python
