#pragma once

#include <gable/scalar.hpp>

#include <functional>
#include <list>

#include "property/case.hpp"
#include "property/memory.hpp"

namespace gable::test::property {

/// A set of element types: bit `type` stands for each.
enum Types : std::uint16_t {
  masks = 0b1,
  integers = 0b110,
  reals = 0b11000,
  complexes = 0b1100000,
  halves = 0b110000000,
  fields = reals | complexes,
  floating = reals | halves,
  inexact = fields | halves,
  ordered = masks | integers | floating,
  numbers = integers | inexact,
  any_type = masks | numbers
};

/// A type and a shape, as `detail::describe` gives them.
inline Operand shaped(DType type, int rank, Shape s) { return detail::describe(type, rank, s[0], s[1], s[2]); }
inline Operand vector_of(DType type, int64_t size) { return shaped(type, 1, {1, 1, size}); }
inline Operand matrix_of(DType type, int64_t rows, int64_t cols) { return shaped(type, 2, {1, rows, cols}); }

/// An array of a scene. Draw all of a scene's arrays before using any.
struct Array {
  Region* region;
  Operand layout;
  int64_t first;

  operator Operand() const { return region->place(layout, first); }
  /// What it held before the operation.
  Values values() const { return region->before(layout, first); }
};

/// An alpha or a beta, on the host or on the device.
struct Scale {
  Number value;
  detail::Multiplier factor;

  operator const detail::Multiplier&() const { return factor; }
  bool is_zero() const { return value == Number(0); }
};

/// The arrays of one case on the default device. Each has a drawn order of axes, padding, offset and steps, which may
/// be negative, or for inputs zero. An input may lie in the memory of the last output, and a complex one be conjugated.
class Scene {
 public:
  explicit Scene(Case& choices) : draw(choices) {}

  DType type(const std::string& name, int types);
  /// A vector, matrix or batch.
  Operand any_shape(DType type);
  /// Now and then overrides a tuning constant, so that a small case takes the way of a large one.
  void tune(const std::string& name, std::initializer_list<int64_t> values);

  Values random(const std::string& name, const Operand& shape);
  /// With `is_read` false it holds poison. Rarely it overlaps itself.
  Array output(const std::string& name, const Operand& shape, bool is_read = true);
  Array input(const std::string& name, const Operand& shape);
  /// Holds `values`, unless a later input lies on it. Absent ones are left as they are.
  Array input(const std::string& name, const Operand& shape, const Values& values);
  /// Later inputs get memory of their own.
  void keep_apart() { output_ = {}; }
  Scale scale(const std::string& name, DType type);

  /// The bound on the error of a sum, in ε. It is netlib's, which takes roundings to be independent. Where an input
  /// repeats one element they are not, and it is the worst case.
  Real for_sum_of(int64_t terms) const;

  /// Runs the operation. An output that overlaps itself must be refused, which ends the case.
  void run(const std::function<void()>& operation);
  /// What `output` holds now.
  Values result(const Array& output);
  /// As `require_close`. Elements that are absent from `expected` must keep their bits.
  void expect(const Array& output, const Values& expected, Real epsilons);
  /// The same for an array that the operation made, whose absent elements are zeros.
  void expect(const Operand& made, DType type, const Values& expected, Real epsilons);
  /// Checks that nothing else was written: no input, no padding, no guard.
  void finish();

  struct Refused {};

  Case& draw;
  Specials specials = tame;
  /// What the next random values are multiplied by.
  Real magnitude = 1;
  /// Where the next arrays go.
  Device device = default_device();

 private:
  Array laid_out(const std::string& name, Operand shape, int repeat_odds);
  Array placed_input(const std::string& name, const Operand& shape, const Values& values, bool may_repeat);
  Array add(const std::string& name, Array array, const Values& values);

  std::list<std::pair<std::string, Region>> regions_;
  Array output_{};
  bool must_refuse_ = false, repeats_ = false;
};

/// Checks that `property` throws nothing, for cases drawn by RapidCheck. A failure is shrunk, and printed as a value of
/// GABLE_CASE, which makes this run only that case.
void check(void (*property)(Scene&));

}  // namespace gable::test::property
