#pragma once

#include <gable/detail/operand.hpp>

#include "runtime/environment.hpp"
#include "runtime/memory/pool.hpp"

// Checking mode: guards around memory, and advice on slow use.
namespace gable::detail {

inline bool checking() {
  static const bool on = environment_flag("GABLE_CHECK");
  return on;
}

/// Before and after each buffer: 4096 floats.
inline constexpr std::size_t guard_bytes = 16384;

/// The evenly spaced runs of elements that an owner stores, in bytes.
struct StoredLines {
  std::size_t count, length, pitch;
  const char* name;  ///< of one: "row", "column" or "element"
};

/// Fills a block, but for `bytes` of NaN between them, with guards.
void add_guards(const Block& block, std::size_t bytes);
/// Says which array a guarded buffer holds, and guards its padding.
void guard_array(const Operand& array, const StoredLines& lines);
/// Prints any damage, and keeps it for `check_memory`.
void remove_guards(const Block& block) noexcept;

/// Warns, once, when a thread's operations on a GPU are a long run of element reads.
void watch_for_element_loops(std::string_view operation, Device device);

}  // namespace gable::detail
