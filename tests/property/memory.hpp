#pragma once

#include <gable/detail/storage.hpp>

#include "property/values.hpp"

namespace gable::test::property {

using detail::Operand;

/// A run of elements on a device, and the host's record of what they were. What nothing sets is poison: NaN, if the
/// type has one. It goes to the device when its address is first asked for.
class Region {
 public:
  Region(DType type, Device device) : type_(type), device_(device) {}

  /// `layout` describes an array whose first element is element `first` of the region.
  void set(const Operand& layout, int64_t first, const Values& values);
  Values before(const Operand& layout, int64_t first) const;
  /// Reads the device. The entries of `written` that are not absent may have changed.
  Values after(const Operand& layout, int64_t first, const Values& written);
  Operand place(Operand layout, int64_t first);

  /// Throws Violation if any other element has changed.
  void require_rest_unchanged(const std::string& name) const;

 private:
  std::vector<std::byte> downloaded() const;

  DType type_;
  Device device_;
  std::vector<std::byte> bytes_;
  std::vector<bool> may_change_;
  detail::Storage storage_;
};

inline Shape shape_of(const Operand& a) { return {a.count(), a.rows(), a.cols()}; }
/// How far below and above its first element an array reaches.
std::pair<int64_t, int64_t> reach_of(const Operand& layout);
bool overlaps_itself(const Operand& layout);
/// An array that Gable made, by a plain copy of its bytes.
Values read(const Operand& a);

/// Which special values may be drawn, besides zeros and subnormal numbers.
enum Specials : std::uint8_t { tame = 0, extremes = 1, nonfinite = 2, every_special = 3 };

/// How numbers are drawn.
enum class Mix : std::uint8_t { whole, uniform, spread, few_specials, many_specials, far_from_one };

Values random_values(Shape shape, DType type, Mix mix, Specials specials, std::uint64_t seed);

}  // namespace gable::test::property
