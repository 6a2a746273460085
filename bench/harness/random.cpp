#include "harness/random.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace gable::bench {

Draw::Draw(std::uint64_t seed, const std::string& family, int index)
    : name_(fmt::format("random/{}/{:02}/", family, index)) {
  const std::string text = fmt::format("{} {}", seed, name_);
  std::seed_seq sequence(text.begin(), text.end());
  engine_.seed(sequence);
}

std::int64_t Draw::size(std::int64_t least, std::int64_t most) {
  most = std::max(least, most);
  auto drawn = static_cast<std::uint64_t>(least * std::pow((most + 1.0) / least, fraction()));
  if (chance(0.5)) drawn -= drawn % std::max<std::uint64_t>(std::bit_floor(drawn) / 2, 1);
  return std::clamp(static_cast<std::int64_t>(drawn), least, most);
}

std::map<std::string, RandomFamily::Make>& RandomFamily::all() {
  static std::map<std::string, Make> families;
  return families;
}

void RandomFamily::draw_cases(std::uint64_t seed, int draws) {
  for (const auto& [family, make] : all()) {
    for (int index = 0; index < draws; ++index) {
      Draw draw(seed, family, index);
      Register::Body body = make(draw);
      Register(draw.name(), std::move(body));
    }
  }
}

}  // namespace gable::bench
