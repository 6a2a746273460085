#pragma once

#include <gable/detail/export.hpp>

#include <array>
#include <cstddef>

// What a back end computes comes in families. A family is an interface with a `name`, which a front calls through
// `Call::routines<Family>()` and each back end implements in one file:
//
//   struct CpuDense final : DenseRoutines { ... };
//   const Provide<DenseRoutines, CpuDense> provide_dense;
namespace gable::detail {

/// The base of every family. Implementations hold no state: the Call names the device and the stream.
struct Routines {
 protected:
  ~Routines() = default;
};

using RoutineTable = std::array<const Routines*, 32>;

/// The same number for a name in the library and in every plug-in.
GABLE_API std::size_t routine_slot(const char* family);

template <class Family>
std::size_t routine_slot() {
  static const std::size_t slot = routine_slot(Family::name);
  return slot;
}

/// Not exported, so the library (for the CPU) and each plug-in have a table of their own.
inline RoutineTable provided_routines{};

template <class Family, class Implementation>
struct Provide {
  Provide() { provided_routines[routine_slot<Family>()] = static_cast<const Family*>(&implementation); }
  // Never destroyed, since a user's static object may compute in its destructor.
  static constexpr Implementation implementation{};
};

}  // namespace gable::detail
