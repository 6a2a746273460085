#include "property/case.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <sstream>
#include <stdexcept>

namespace gable::test::property {
namespace {

std::int64_t listed(const Case::Choices& choices, const std::string& name) {
  for (const auto& [key, value] : choices) {
    if (key == name) return value;
  }
  return 0;
}

/// Even in the logarithm, and half of the time moved to within 1 of a power of two.
std::int64_t spread_between(std::int64_t least, std::int64_t most, std::uint64_t state) {
  const double share = static_cast<double>(next_bits(state) % 1024) / 1023;
  const double exponent = std::lerp(std::log2(least), std::log2(most), share);
  const auto beside = static_cast<std::int64_t>(next_bits(state) % 6) - 1;
  return std::min<std::int64_t>(
      most, beside > 1 ? std::llround(std::exp2(exponent)) : std::llround(std::exp2(std::round(exponent))) + beside);
}

}  // namespace

Case::Case(std::uint64_t seed, std::uint64_t kind_seed, std::int64_t work)
    : is_new_(true), seed_(seed), kind_seed_(kind_seed), work_(work) {}

Case Case::parse(const std::string& text) {
  Choices choices;
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    const std::size_t equals = word.find('=');
    if (equals == std::string::npos) throw std::invalid_argument("a choice is name=number, not " + word);
    choices.emplace_back(word.substr(0, equals), std::stoll(word.substr(equals + 1)));
  }
  return Case(std::move(choices));
}

std::uint64_t Case::bits(const std::string& name, std::uint64_t seed) const {
  for (const char letter : name) seed = next_bits(seed) + letter;
  return next_bits(seed);
}

std::int64_t Case::settle(const std::string& name, std::int64_t drawn, std::int64_t most) {
  if (const std::int64_t earlier = listed(made_, name); earlier != 0) return std::min(earlier, most);
  const std::int64_t value = std::clamp<std::int64_t>(is_new_ ? drawn : listed(given_, name), 0, most);
  if (value == 0) return 0;
  made_.emplace_back(name, value);
  if (traced) std::fprintf(stderr, "%s=%lld ", name.c_str(), static_cast<long long>(value));
  return value;
}

std::int64_t Case::below(const std::string& name, std::int64_t count) {
  return settle(name, static_cast<std::int64_t>(bits(name, seed_) % count), count - 1);
}

std::int64_t Case::rarely(const std::string& name, int odds, std::int64_t most) {
  const std::uint64_t drawn = bits(name, seed_);
  return settle(name, drawn % odds == 0 ? 1 + static_cast<std::int64_t>(drawn / odds % most) : 0, most);
}

std::int64_t Case::kind(const std::string& name, std::int64_t count) {
  return settle(name, static_cast<std::int64_t>(bits(name, kind_seed_) % count), count - 1);
}

std::int64_t Case::position_among(const std::string& name, std::initializer_list<const char*> options) {
  const std::int64_t position = kind(name, std::ssize(options));
  note(name + ": " + options.begin()[position]);
  return position;
}

std::int64_t Case::size(const std::string& name, std::int64_t most) {
  const std::uint64_t drawn = bits(name, seed_), percent = drawn % 100;
  const std::int64_t least = percent < 70 ? 2 : std::max<std::int64_t>(most / 4, 2);
  const std::int64_t value = percent < 3 ? 0 : percent < 12 || most < 2 ? 1 : spread_between(least, most, drawn);
  return settle(name, value, most);
}

std::vector<std::int64_t> Case::sizes(const std::vector<std::string>& names, std::int64_t cost) {
  constexpr std::int64_t usual = 270, longest = 300'000;
  std::vector<std::int64_t> result(names.size());
  const std::uint64_t order = bits("order of sizes", seed_);
  std::int64_t left = std::max<std::int64_t>(work_ / cost, 16);
  for (std::size_t turn = 0; turn < names.size(); ++turn) {
    const std::size_t i = (order + turn) % names.size();
    const bool is_long = !is_new_ || (turn == 0 && (order >> 32) % 3 == 0);
    result[i] = size(names[i], std::min(left, is_long ? longest : usual));
    left = std::max<std::int64_t>(left / std::max<std::int64_t>(result[i], 1), 1);
  }
  return result;
}

std::int64_t Case::largest_order(int power) const { return std::llround(std::pow(work_, 1.0 / power)); }

std::string Case::text() const {
  std::string words;
  for (const auto& [name, value] : made_) words += (words.empty() ? "" : " ") + name + '=' + std::to_string(value);
  return words;
}

}  // namespace gable::test::property
