#pragma once

#include <span>

#include <gable/detail/parallel.hpp>
#include <gable/detail/sparse.hpp>

#include <optional>

#include "portable/steps/lists.hpp"
#include "runtime/call.hpp"

// Runs the steps of portable/steps on any device.
namespace gable::detail {

/// The GPU's side. The CPU runs steps in line.
struct StepRoutines : Routines {
  static constexpr const char* name = "steps";
  /// `loop` is the `steps::Loop` of the step of that name in a kernel `file`.
  virtual void launch(const Call& call, const char* file, const char* step, std::span<const std::byte> loop,
                      std::int64_t turns) const = 0;
  virtual int warp_size(const Call& call) const = 0;
};

/// Calls `step(i)` for each i in [0, turns), in any order.
template <class Step>
void run_step(const Call& call, std::int64_t turns, const Step& step) {
  if (turns <= 0) return;
  if (call.device().is_gpu()) {
    const steps::Loop<Step> loop{step, turns};
    return call.routines<StepRoutines>().launch(call, Step::file, Step::name, std::as_bytes(std::span(&loop, 1)),
                                                turns);
  }
  parallel_ranges(turns, 8192, [&](std::int64_t first, std::int64_t last) {
    const Step own = step;  // which no store can change
    for (std::int64_t turn = first; turn < last; ++turn) own(turn);
  });
}

inline steps::Indices indices_of(const Operand& list, IndexBase base = IndexBase::zero) {
  return {list.data, list.col_stride(), base == IndexBase::one ? 1 : 0, list.type == DType::int64};
}
inline steps::Indices indices_of(const Storage& list) { return indices_of(list.operand); }

inline steps::Values values_of(const Operand& list) {
  using enum steps::Values::Kind;
  constexpr steps::Values::Kind kinds[] = {boolean, int32,   int64,   float32, float64,
                                           float32, float64, boolean, boolean, boolean};
  return {list.data, kinds[static_cast<int>(list.type)], is_complex(list.type) ? 2 : 1, list.conjugated};
}
inline steps::Values values_of(const Storage& list) { return values_of(list.operand); }

/// An uninitialized vector.
inline Storage new_list(DType type, std::int64_t count, Device device) {
  return allocate(describe(type, 1, 1, 1, count), device);
}

/// One element of an index vector, after a wait.
inline std::int64_t read_index(const Call& call, const Operand& list, std::int64_t i) {
  std::int64_t number = 0;
  call.download(&number, element_address(list, 0, 0, i), list.element_size);
  return steps::Indices{&number, 1, 0, list.type == DType::int64}[0];
}

/// Where steps report what they find.
template <int Count = 1>
class Findings {
 public:
  explicit Findings(const Call& call) : call_(call), memory_(call.scratch(sizeof found_)) {
    call.backend().set_bytes(memory_.data(), 0xff, sizeof found_, call.stream());
  }

  steps::Finding operator[](int i) const { return {static_cast<unsigned long long*>(memory_.data()) + i}; }

  /// The first position that was reported. The first call waits for all the steps.
  std::optional<std::int64_t> first(int i = 0) {
    if (!std::exchange(fetched_, true)) call_.download(found_, memory_.data(), sizeof found_);
    return found_[i] < 0 ? std::nullopt : std::optional(found_[i]);
  }

 private:
  const Call& call_;
  Buffer memory_;
  std::int64_t found_[Count] = {};
  bool fetched_ = false;
};

}  // namespace gable::detail
