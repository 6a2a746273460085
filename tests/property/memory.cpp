#include "property/memory.hpp"

#include <cstring>

#include "property/case.hpp"

namespace gable::test::property {
namespace {

int64_t offset_of(const Operand& a, Shape position) {
  return position[0] * a.strides[0] + position[1] * a.strides[1] + position[2] * a.strides[2];
}

Values decoded(const std::vector<std::byte>& bytes, const Operand& layout, int64_t first) {
  // Rounding errors stop being relative under the least normal number.
  const Limits limits = limits_of(detail::computing_type(layout.type));
  const Real least = detail::is_inexact(layout.type) ? limits.smallest / limits.epsilon : 0;
  Values values(shape_of(layout));
  for (int64_t at = 0; at < values.size(); ++at) {
    const Number z = load(&bytes[(first + offset_of(layout, values.position(at))) * layout.element_size], layout.type);
    const Real length = z.imag() == 0 ? std::abs(z.real()) : std::sqrt(std::norm(z));
    values.entries[at] = {layout.conjugated ? std::conj(z) : z, std::max(length, least)};
  }
  return values;
}

Real special_value(DType type, Specials specials, std::uint64_t bits) {
  const Limits limits = limits_of(type);
  const Real sign = bits % 2 == 0 ? 1 : -1;
  const int which = static_cast<int>(bits / 2 % 6);
  if (detail::is_integer(type)) return which < 3 ? sign * which : sign * (limits.largest + (which - 4));
  if (which >= 4 && (specials & nonfinite) != 0) return which == 4 ? sign * INFINITY : NAN;
  if (which >= 2 && (specials & extremes) != 0) return sign * limits.largest / (which == 2 ? 1 : 3);
  return which % 2 == 0 ? sign * 0 : sign * 5 * limits.smallest;
}

}  // namespace

std::pair<int64_t, int64_t> reach_of(const Operand& layout) {
  int64_t below = 0, above = 0;
  for (int axis = 0; axis < 3 && !layout.empty(); ++axis) {
    (layout.strides[axis] < 0 ? below : above) += (layout.shape[axis] - 1) * std::abs(layout.strides[axis]);
  }
  return {below, above};
}

bool overlaps_itself(const Operand& layout) {
  const auto [below, above] = reach_of(layout);
  std::vector<bool> taken(below + above + 1);
  Values walk({0, 0, 0});
  walk.shape = shape_of(layout);
  for (int64_t at = 0; at < layout.size(); ++at) {
    const int64_t place = below + offset_of(layout, walk.position(at));
    if (taken[place]) return true;
    taken[place] = true;
  }
  return false;
}

Values read(const Operand& a) {
  const auto [below, above] = reach_of(a);
  Operand run = detail::describe(a.type, 1, 1, 1, a.empty() ? 0 : below + above + 1);
  run = detail::wrap(run, static_cast<std::byte*>(a.data) - below * a.element_size, a.device);
  std::vector<std::byte> bytes(run.bytes());
  detail::download(run, bytes.data());
  return decoded(bytes, a, below);
}

void Region::set(const Operand& layout, int64_t first, const Values& values) {
  if (storage_.operand.data != nullptr) throw std::logic_error("an array was drawn after its memory was used");
  const std::size_t size = layout.element_size, old = may_change_.size();
  may_change_.resize(std::max<std::size_t>(old, first + reach_of(layout).second + 1));
  bytes_.resize(may_change_.size() * size);
  const Number poison = detail::is_inexact(type_) ? Number(NAN, NAN) : Number(0x5a5a5a5a);
  for (std::size_t at = old; at < may_change_.size(); ++at) {
    at == old ? store(&bytes_[at * size], type_, poison)
              : void(std::memcpy(&bytes_[at * size], &bytes_[old * size], size));
  }
  for (int64_t at = 0; at < values.size(); ++at) {
    const Entry& entry = values.entries[at];
    if (entry.role == Entry::absent) continue;
    store(&bytes_[(first + offset_of(layout, values.position(at))) * size], type_,
          layout.conjugated ? std::conj(entry.value) : entry.value);
  }
}

Values Region::before(const Operand& layout, int64_t first) const { return decoded(bytes_, layout, first); }

Values Region::after(const Operand& layout, int64_t first, const Values& written) {
  for (int64_t at = 0; at < written.size(); ++at) {
    if (written.entries[at].role != Entry::absent) may_change_[first + offset_of(layout, written.position(at))] = true;
  }
  return decoded(downloaded(), layout, first);
}

Operand Region::place(Operand layout, int64_t first) {
  if (storage_.operand.data == nullptr) {
    const Operand run = detail::describe(type_, 1, 1, 1, std::ssize(may_change_));
    storage_ = detail::allocate_from(run, device_, bytes_.data(), may_change_.size());
  }
  layout.data = static_cast<std::byte*>(storage_.operand.data) + first * layout.element_size;
  layout.device = device_;
  return layout;
}

std::vector<std::byte> Region::downloaded() const {
  std::vector<std::byte> now = bytes_;
  if (storage_.operand.data != nullptr) detail::download(storage_.operand, now.data());
  return now;
}

void Region::require_rest_unchanged(const std::string& name) const {
  const std::vector<std::byte> now = downloaded();
  const std::size_t size = detail::size_of(type_);
  for (std::size_t at = 0; at < may_change_.size(); ++at) {
    if (may_change_[at] || std::memcmp(&now[at * size], &bytes_[at * size], size) == 0) continue;
    throw Violation("element " + std::to_string(at) + " of the memory under " + name + " is no output, and changed");
  }
}

Values random_values(Shape shape, DType type, Mix mix, Specials specials, std::uint64_t seed) {
  Values values(shape);
  const bool is_far = mix == Mix::far_from_one && (specials & extremes) != 0;
  const Real scale = is_far ? std::pow(limits_of(type).largest, next_bits(seed) % 2 == 0 ? 0.8L : -0.8L) : 1;
  const auto part = [&]() -> Real {
    const std::uint64_t bits = next_bits(seed), more = next_bits(seed);
    const std::uint64_t odds = mix == Mix::many_specials ? 3 : values.size() / 2 + 2;
    if (type == DType::boolean) return mix == Mix::few_specials ? (more % odds == 0) != (shape[2] % 2 == 0) : bits % 2;
    if ((mix == Mix::few_specials || mix == Mix::many_specials) && more % odds == 0) {
      return special_value(type, specials, bits);
    }
    if (mix == Mix::whole) return static_cast<int>(bits % 9) - 4;
    if (detail::is_integer(type)) return mix == Mix::spread ? wrapped(bits, type) : static_cast<int>(bits % 141) - 70;
    const Real uniform = static_cast<int64_t>(bits) * 0x1p-63L;
    return mix == Mix::spread ? uniform * (1 << more % 11) / 32 : uniform * scale;
  };
  for (Entry& entry : values.entries) entry.value = converted({part(), detail::is_complex(type) ? part() : 0}, type);
  return values;
}

}  // namespace gable::test::property
