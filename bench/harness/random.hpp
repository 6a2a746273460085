#pragma once

#include <fmt/core.h>

#include <random>

#include "harness/case.hpp"

// The cases under random/, whose shapes, types, layouts and patterns are drawn from a seed.
namespace gable::bench {

/// The choices of one case, and the name that they give it. A seed gives the same ones with any standard library.
class Draw {
 public:
  Draw(std::uint64_t seed, const std::string& family, int index);

  double fraction() { return static_cast<double>(engine_() >> 11) * 0x1p-53; }
  bool chance(double probability) { return fraction() < probability; }
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[engine_() % choices.size()];
  }
  /// Each doubling is as likely as any other. Half of the sizes are round numbers, as people's are.
  std::int64_t size(std::int64_t least, std::int64_t most);
  /// Of an array: from a few microseconds' work to more than any cache holds.
  std::int64_t elements() { return size(1 << 18, 1 << 27); }

  // These add their word to the name.
  bool in_double() { return noted(chance(0.35), "f64"); }
  Layout layout() { return noted(chance(0.25), "by_cols") ? Layout::col_major : Layout::row_major; }
  bool noted(bool holds, const char* word) {
    if (holds) note("{}", word);
    return holds;
  }
  template <class... Args>
  void note(fmt::format_string<const Args&...> format, const Args&... args) {
    name_ += (name_.ends_with('/') ? "" : "_") + fmt::vformat(format, fmt::make_format_args(args...));
  }

  const std::string& name() const { return name_; }

 private:
  std::mt19937_64 engine_;
  std::string name_;
};

/// Adds a family of operations to the sweep. Each case that `make` gives must have a baseline.
struct RandomFamily {
  using Make = std::function<Register::Body(Draw&)>;
  RandomFamily(std::string name, Make make) { all().emplace(std::move(name), std::move(make)); }

  /// Registers `draws` cases of each family.
  static void draw_cases(std::uint64_t seed, int draws);

 private:
  static std::map<std::string, Make>& all();
};

}  // namespace gable::bench
