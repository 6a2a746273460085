#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>

#include "cpu/dense/openblas.hpp"

namespace gable::detail {
namespace {

/// The most threads of its own that this build of OpenBLAS runs.
int most_openblas_threads() {
  static const int most = [] {
    constexpr char key[] = "MAX_THREADS=";
    const char* found = std::strstr(openblas_get_config(), key);
    return found == nullptr ? 1 : std::max(std::atoi(found + sizeof key - 1), 1);
  }();
  return most;
}

/// OpenBLAS has max(50, 2 MAX_THREADS) work areas, of which each of its own threads keeps one. A few routines take two.
int most_callers() {
  constexpr int spare = 4;
  return std::max(50, 2 * most_openblas_threads()) - most_openblas_threads() - spare;
}

std::atomic<int> openblas_callers = 0;
std::atomic<bool> setting_threads = false;
thread_local int own_openblas_calls = 0;

// The threads that were in a call do not exist in a child.
[[maybe_unused]] const int forgets_at_fork = pthread_atfork(nullptr, nullptr, [] {
  openblas_callers = 0;
  setting_threads = false;
});

void match_openblas_threads() {
  const int wanted = std::min(thread_count(), most_openblas_threads());
  if (openblas_get_num_threads() == wanted) return;
  while (setting_threads.exchange(true)) setting_threads.wait(true);
  if (openblas_get_num_threads() != wanted) openblas_set_num_threads(wanted);
  setting_threads = false;
  setting_threads.notify_all();
}

}  // namespace

OpenBlasCaller::OpenBlasCaller() {
  if (own_openblas_calls == 0) {
    match_openblas_threads();
    for (int seen = openblas_callers;
         seen >= most_callers() || !openblas_callers.compare_exchange_weak(seen, seen + 1);) {
      if (seen < most_callers()) continue;
      openblas_callers.wait(seen);
      seen = openblas_callers;
    }
  }
  ++own_openblas_calls;
}

OpenBlasCaller::~OpenBlasCaller() {
  if (--own_openblas_calls == 0 && openblas_callers-- == most_callers()) openblas_callers.notify_all();
}

}  // namespace gable::detail
