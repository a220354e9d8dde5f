// What is found in a film as a whole.
#pragma once

#include <headrace/video/stamps.hpp>
#include <string>
#include <vector>

namespace headrace {

/// In order, and not overlapping. Frames are the rows of the stream that was analysed.
struct HEADRACE_API Transitions : Table {
  static constexpr DataType type{"transitions", "Where one shot gives way to the next",
                                 Weight::light, &Table::type, built_in};
  /// As wide as the other columns, so that a `Transition` has no padding.
  enum class Kind : std::uint64_t { cut, fade, dissolve, wipe };

  Transitions()
      : Table("transition", {{"kind", Scalar::uint64},
                             {"first", Scalar::uint64},
                             {"last", Scalar::uint64},
                             {"score", Scalar::float64}}) {}

  auto kinds() { return view<Kind>(0); }
  auto kinds() const { return view<Kind>(0); }
  auto firsts() { return view<std::uint64_t>(1); }
  auto firsts() const { return view<std::uint64_t>(1); }
  auto lasts() { return view<std::uint64_t>(2); }
  auto lasts() const { return view<std::uint64_t>(2); }
  auto scores() { return view<double>(3); }
  auto scores() const { return view<double>(3); }
};

constexpr const char* name_of(Transitions::Kind kind) {
  switch (kind) {
    case Transitions::Kind::fade: return "fade";
    case Transitions::Kind::dissolve: return "dissolve";
    case Transitions::Kind::wipe: return "wipe";
    case Transitions::Kind::cut: break;
  }
  return "cut";
}

struct Transition {
  Transitions::Kind kind = Transitions::Kind::cut;
  std::uint64_t first = 0;
  std::uint64_t last = 0;
  double score = 0;

  /// The first frame of the shot that it leads to.
  std::uint64_t middle() const { return (first + last + 1) / 2; }
};

/// Frames `first` to `last` of the file, and their time in seconds.
struct Stretch {
  std::uint64_t first = 0;
  std::uint64_t last = 0;
  double start = 0;
  double end = 0;

  std::uint64_t frames() const { return last + 1 - first; }
};

struct Shot : Stretch {
  Transition opening;  ///< Means nothing in the first shot.
};

struct Damage : Stretch {
  Flaw flaw = Flaw::none;
};

/// They cover every frame that was asked for once.
struct HEADRACE_API Shots : Batch {
  static constexpr DataType type{"shots", "A film's shots, transitions and damage", Weight::light,
                                 &Batch::type, built_in};

  std::vector<std::size_t> row_bytes() const override { return {sizeof(Shot)}; }
  auto rows() { return view<Shot>(0); }
  auto rows() const { return view<Shot>(0); }

  Clock clock;
  bool steady = true;  ///< Whether each frame lasts one period of `clock.frame_rate`.
  std::vector<Damage> damage;
};

}  // namespace headrace
