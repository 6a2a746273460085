#pragma once

#include "portable/numbers.hpp"

// A step is the body of a loop whose turns are independent, written once for the CPU and the GPU. Steps are bound by
// memory, so they take their arrays with the type known at run time, and one compilation serves every type.
// A step has the `name` of its kernel and that kernel's `file`. Each file is compiled whole, so it holds few steps.
namespace gable::detail::steps {

constexpr const char* list_kernels = "steps/lists.cu";

/// A step and how many turns it has: a kernel's argument.
template <class Step>
struct Loop {
  Step step;
  int64_t turns;
};

/// int32 or int64 numbers, seen as counting from 0.
struct Indices {
  void* data;
  int64_t stride;
  int64_t base;
  bool wide;

  GABLE_PORTABLE int64_t stored(int64_t i) const {
    return wide ? static_cast<const int64_t*>(data)[i * stride] : static_cast<const int32_t*>(data)[i * stride];
  }
  GABLE_PORTABLE int64_t operator[](int64_t i) const { return stored(i) - base; }
  GABLE_PORTABLE void set(int64_t i, int64_t index) const {
    if (wide) {
      static_cast<int64_t*>(data)[i * stride] = index + base;
    } else {
      static_cast<int32_t*>(data)[i * stride] = static_cast<int32_t>(index + base);
    }
  }

  /// The first position in [first, last) whose number is at least `index`, or `last`. The numbers there ascend.
  GABLE_PORTABLE int64_t lower_bound(int64_t first, int64_t last, int64_t index) const {
    while (first < last) {
      const int64_t middle = (first + last) >> 1;
      if ((*this)[middle] < index) {
        first = middle + 1;
      } else {
        last = middle;
      }
    }
    return first;
  }
};

/// Contiguous elements, each of one number or, if complex, two.
struct Values {
  enum Kind : int { boolean, int32, int64, float32, float64 };

  void* data;
  Kind kind;
  int parts;
  bool conjugated;  ///< for `copy` and `operator[]`

  template <class T>
  GABLE_PORTABLE T* as(int64_t i = 0) const {
    return static_cast<T*>(data) + i * parts;
  }

  /// Runs `Action::run<T>(*this, args...)` for the numbers' type.
  template <class Action, class... Args>
  GABLE_PORTABLE auto by_type(const Args&... args) const {
    if (kind == float32) return Action::template run<float>(*this, args...);
    if (kind == float64) return Action::template run<double>(*this, args...);
    if (kind == int32) return Action::template run<int32_t>(*this, args...);
    if (kind == int64) return Action::template run<int64_t>(*this, args...);
    return Action::template run<bool>(*this, args...);
  }

  struct Copy {
    template <class T>
    GABLE_PORTABLE static void run(const Values& to, int64_t i, const Values& from, int64_t j) {
      to.as<T>(i)[0] = from.as<T>(j)[0];
      if constexpr (is_floating<T>) {
        if (to.parts == 2) to.as<T>(i)[1] = from.conjugated ? -from.as<T>(j)[1] : from.as<T>(j)[1];
      }
    }
  };
  struct IsZero {
    template <class T>
    GABLE_PORTABLE static bool run(const Values& x, int64_t i) {
      return x.as<T>(i)[0] == 0 && x.as<T>(i)[x.parts - 1] == 0;
    }
  };

  /// `from` has the same type.
  GABLE_PORTABLE void copy(int64_t i, const Values& from, int64_t j) const { by_type<Copy>(i, from, j); }
  GABLE_PORTABLE bool is_zero(int64_t i) const { return by_type<IsZero>(i); }

  // For real and complex numbers alone. A real one has, and takes, no imaginary part.
  GABLE_PORTABLE double part(int64_t n) const {
    return kind == float64 ? static_cast<const double*>(data)[n] : static_cast<const float*>(data)[n];
  }
  GABLE_PORTABLE void set_part(int64_t n, double value) const {
    if (kind == float64) {
      static_cast<double*>(data)[n] = value;
    } else {
      static_cast<float*>(data)[n] = static_cast<float>(value);
    }
  }
  GABLE_PORTABLE complex128 operator[](int64_t i) const {
    return parts == 1 ? part(i) : conj_if(conjugated, complex128(part(2 * i), part(2 * i + 1)));
  }
  GABLE_PORTABLE void set(int64_t i, complex128 value) const {
    set_part(i * parts, value.re);
    if (parts == 2) set_part(2 * i + 1, value.im);
  }
};

/// Keeps the first of the positions that turns report. It starts as all ones.
struct Finding {
  unsigned long long* first;

  GABLE_PORTABLE void report(int64_t position) const {
    const auto mine = static_cast<unsigned long long>(position);
#ifdef GABLE_KERNEL_SOURCE
    if (mine < *static_cast<volatile unsigned long long*>(first)) atomicMin(first, mine);
#else
    unsigned long long seen = __atomic_load_n(first, __ATOMIC_RELAXED);
    while (mine < seen && !__atomic_compare_exchange_n(first, &seen, mine, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
#endif
  }
};

struct CountUp {
  static constexpr const char *name = "count_up", *file = list_kernels;
  Indices to;
  GABLE_PORTABLE void operator()(int64_t i) const { to.set(i, i); }
};

/// Changes the type, the base or the stride.
struct CopyIndices {
  static constexpr const char *name = "copy_indices", *file = list_kernels;
  Indices to, from;
  GABLE_PORTABLE void operator()(int64_t i) const { to.set(i, from[i]); }
};

/// A turn takes `per_turn` elements, `turns` apart, so that their loads are under way together.
struct GatherValues {
  static constexpr const char *name = "gather_values", *file = list_kernels;
  static constexpr int per_turn = 4;
  Values to, from;
  Indices order;
  int64_t count, turns;

  template <class T>
  GABLE_PORTABLE static void run(const Values& to, const GatherValues& step, int64_t turn) {
    int64_t sources[per_turn];
    for (int i = 0; i < per_turn; ++i) sources[i] = step.order[smaller(turn + i * step.turns, step.count - 1)];
    for (int part = 0; part < to.parts; ++part) {
      T numbers[per_turn];
      for (int i = 0; i < per_turn; ++i) numbers[i] = step.from.as<T>(sources[i])[part];
      for (int i = 0; i < per_turn; ++i) {
        if (turn + i * step.turns < step.count) to.as<T>(turn + i * step.turns)[part] = numbers[i];
      }
    }
  }
  GABLE_PORTABLE void operator()(int64_t turn) const { to.by_type<GatherValues>(*this, turn); }
};

/// Where each key's run starts among sorted keys.
struct FindRuns {
  static constexpr const char *name = "find_runs", *file = list_kernels;
  Indices starts, keys;
  int64_t count;
  GABLE_PORTABLE void operator()(int64_t key) const { starts.set(key, keys.lower_bound(0, count, key)); }
};

/// Finds an index outside [least, limit).
struct CheckRange {
  static constexpr const char *name = "check_range", *file = list_kernels;
  Indices indices;
  int64_t limit;
  Finding outside;
  int64_t least = 0;
  GABLE_PORTABLE void operator()(int64_t i) const {
    if (indices.stored(i) < indices.base + least || indices[i] >= limit) outside.report(i);
  }
};

}  // namespace gable::detail::steps
