#pragma once

#include <gable/detail/sparse.hpp>

#include <atomic>
#include <memory>
#include <mutex>

#include "runtime/call.hpp"

namespace gable::detail {

/// Something that is worked out on first use, by whichever thread comes first.
template <class T>
class Cached {
 public:
  /// `make(call)` gives the T. Its work is done, and part of no graph, before any stream sees it.
  template <class Make>
  const T& get(const Call& call, const Make& make) const {
    if (const T* known = known_.load(std::memory_order_acquire)) return *known;
    const std::lock_guard lock(mutex_);
    if (!value_) {
      const Unrecorded now(call.device());
      const Call own(call.operation(), call.device());
      std::unique_ptr<T> made(new T(make(own)));
      own.wait();
      value_ = std::move(made);
      known_.store(value_.get(), std::memory_order_release);
    }
    return *value_;
  }
  void forget() {
    const std::lock_guard lock(mutex_);
    known_ = nullptr;
    value_.reset();
  }

 private:
  mutable std::mutex mutex_;
  mutable std::unique_ptr<T> value_;
  mutable std::atomic<const T*> known_{nullptr};
};

/// What a back end learns of a pattern for its products.
struct SparseAnalysis {
  virtual ~SparseAnalysis() = default;
};

struct SparsePattern;
using SharedPattern = std::shared_ptr<const SparsePattern>;

/// The pattern of a transpose, and where each of its entries came from.
struct Transposition {
  SharedPattern pattern;  ///< null if it is the same
  Storage order;
};

/// The rows of a triangle by levels, each of which depends only on earlier ones.
struct LevelSchedule {
  Storage order;
  std::int64_t levels;
};

/// The last two patterns whose product was found to fit in another.
class KnownFactors {
 public:
  inline bool are(const SparsePattern& a, const SparsePattern& b) const;
  inline void set(const SparsePattern& a, const SparsePattern& b) const;

 private:
  mutable std::mutex mutex_;
  mutable std::weak_ptr<const SparsePattern> a_, b_;
};

/// Where a CSR matrix has entries. It never changes, so matrices share it, and with it all that is kept here.
struct SparsePattern : std::enable_shared_from_this<SparsePattern> {
  SparsePattern(std::int64_t rows, std::int64_t cols, Storage offsets, Storage columns)
      : rows(rows), cols(cols), offsets(std::move(offsets)), columns(std::move(columns)) {}

  std::int64_t entries() const { return columns.operand.size(); }
  DType index_type() const { return offsets.operand.type; }
  Device device() const { return offsets.operand.device; }
  std::int64_t bytes() const { return offsets.operand.bytes() + columns.operand.bytes(); }

  std::int64_t rows;
  std::int64_t cols;
  Storage offsets;
  Storage columns;
  bool borrowed = false;
  Cached<std::unique_ptr<SparseAnalysis>> analysis;
  Cached<Transposition> transposition;
  Cached<LevelSchedule> schedules[2];  ///< of the lower triangle and the upper one
  KnownFactors factors;
};

bool KnownFactors::are(const SparsePattern& a, const SparsePattern& b) const {
  const std::lock_guard lock(mutex_);
  return a_.lock().get() == &a && b_.lock().get() == &b;
}

void KnownFactors::set(const SparsePattern& a, const SparsePattern& b) const {
  const std::lock_guard lock(mutex_);
  a_ = a.weak_from_this();
  b_ = b.weak_from_this();
}

struct CsrState {
  CsrState(SharedPattern pattern, Storage values) : pattern(std::move(pattern)), values(std::move(values)) {}

  SharedPattern pattern;
  Storage values;
  /// Whether the user can write the values unseen. From then on, nothing that depends on them is kept.
  std::atomic<bool> lent = false;
  Cached<Storage> transposed_values;
  bool immortal = false;
};

}  // namespace gable::detail
