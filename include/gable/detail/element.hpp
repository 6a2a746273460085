#pragma once

#include <gable/detail/term.hpp>

namespace gable::detail {

/// A built-in number of at most 8 bytes: what a device updates in place.
template <class T>
concept Number = std::is_arithmetic_v<T> && sizeof(T) <= 8;

/// The other numbers that a device updates in place, through expressions.
template <class T>
concept ClassNumber = Half<T> || Complex<T>;

/// One element somewhere. `sort` is 'b', 'i', 'u' or 'f' for a Number, as in NumPy, and 0 for anything else.
struct Cell {
  void* data;
  std::uint32_t size;
  char sort;
  Device device;
  Memory memory;
};

template <class T>
constexpr char sort_of = !Number<T>                    ? '\0'
                         : std::is_same_v<T, bool>     ? 'b'
                         : std::is_floating_point_v<T> ? 'f'
                         : std::is_signed_v<T>         ? 'i'
                                                       : 'u';

template <class T>
Cell cell_at(const T* data, Device device = Device::cpu(), Memory memory = Memory::device) {
  return {const_cast<T*>(data), sizeof(T), sort_of<T>, device, memory};
}

/// Waits for the element, and copies it to the host.
GABLE_API void read_cell(const Cell& cell, void* value);

/// `target op= value` under C++'s conversions, where `op` is the operator's first character; '=' alone takes cells
/// that are not Numbers. It waits only for a value on another GPU.
GABLE_API void update_cell(const Cell& target, char op, const Cell& value);
GABLE_API void update_cell(const Cell& target, char op, const Term& scalar);
/// `target op= value` as expressions compute it, for a target of `type` and one of `=+-*/`.
GABLE_API void update_cell(const Cell& target, DType type, char op, const Term& value);
GABLE_API void swap_cells(const Cell& a, const Cell& b);

}  // namespace gable::detail
