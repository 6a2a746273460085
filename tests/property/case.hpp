#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

namespace gable::test::property {

/// The next number of a SplitMix64 sequence.
inline std::uint64_t next_bits(std::uint64_t& state) {
  std::uint64_t x = state += 0x9e3779b97f4a7c15;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return x ^ x >> 31;
}

/// The choices that make one test case. Each has a name and is a small number, of which 0 is the simplest. A new case
/// draws each when it is first asked for. One that is replayed or shrunk looks it up, and takes 0 if it is not listed,
/// so changing one choice leaves the others as they were.
class Case {
 public:
  using Choices = std::vector<std::pair<std::string, std::int64_t>>;

  /// `kind_seed` decides what specialises a GPU's kernels, so cases that share it share most of those. `work` bounds
  /// the products of sizes.
  Case(std::uint64_t seed, std::uint64_t kind_seed, std::int64_t work);
  explicit Case(Choices given) : given_(std::move(given)) {}
  /// Takes what `text` gives.
  static Case parse(const std::string& text);

  /// From 0 to `count` - 1.
  std::int64_t below(const std::string& name, std::int64_t count);
  /// From 1 to `most` in one case of `odds`, and otherwise 0.
  std::int64_t rarely(const std::string& name, int odds, std::int64_t most = 1);
  /// As `below`, from the kind's seed.
  std::int64_t kind(const std::string& name, std::int64_t count);
  std::int64_t position_among(const std::string& name, std::initializer_list<const char*> options);
  std::string kind(const std::string& name, std::initializer_list<const char*> options) {
    return options.begin()[position_among(name, options)];
  }

  /// Up to `most`: often 0, 1, small, or beside a power of two.
  std::int64_t size(const std::string& name, std::int64_t most);
  /// Sizes whose product is within the work over `cost`. Now and then one of them is very long.
  std::vector<std::int64_t> sizes(const std::vector<std::string>& names, std::int64_t cost);
  /// The largest order whose `power` is within the work.
  std::int64_t largest_order(int power) const;

  /// Adds a line to what a failure prints.
  void note(const std::string& line) { notes_ += "  " + line + '\n'; }
  const std::string& notes() const { return notes_; }

  /// Those made so far, but for zeros.
  const Choices& choices() const { return made_; }
  /// "m=3 a.step=1".
  std::string text() const;

  /// Prints each choice as it is made, for a case that ends the process.
  bool traced = false;

 private:
  std::uint64_t bits(const std::string& name, std::uint64_t seed) const;
  std::int64_t settle(const std::string& name, std::int64_t drawn, std::int64_t most);

  bool is_new_ = false;
  std::uint64_t seed_ = 0, kind_seed_ = 0;
  std::int64_t work_ = std::int64_t{1} << 40;
  Choices given_, made_;
  std::string notes_;
};

}  // namespace gable::test::property
