// Orderings by AMD, COLAMD and METIS.
#include <amd.h>
#include <colamd.h>
#include <metis.h>

#include <cstdlib>
#include <mutex>
#include <numeric>

#include "solvers/direct/elimination.hpp"

namespace gable::detail::direct {
namespace {

/// METIS seeds the C library's generator and draws from it. So it runs on one thread at a time, with a state of its
/// own.
class MetisTurn {
 public:
  MetisTurn() : lock_(mutex()), users_state_(initstate(1, state(), state_bytes)) {}
  MetisTurn(const MetisTurn&) = delete;
  ~MetisTurn() { setstate(users_state_); }

 private:
  static constexpr std::size_t state_bytes = 128;
  static std::mutex& mutex() {
    static std::mutex one;
    return one;
  }
  static char* state() {
    alignas(std::int32_t) static char bytes[state_bytes];
    return bytes;
  }

  std::lock_guard<std::mutex> lock_;
  char* users_state_;
};

IndexList dissection_order(const Lists& graph, const DirectTuning& tuned) {
  std::vector<idx_t> offsets(graph.offsets.begin(), graph.offsets.end());
  std::vector<idx_t> neighbours(graph.items.begin(), graph.items.end());
  idx_t count = graph.count(), options[METIS_NOPTIONS];
  std::vector<idx_t> order(count), positions(count);
  METIS_SetDefaultOptions(options);
  options[METIS_OPTION_NITER] = tuned.refinement_passes;
  const MetisTurn turn;
  if (METIS_NodeND(&count, offsets.data(), neighbours.data(), nullptr, options, order.data(), positions.data()) !=
      METIS_OK)
    throw std::bad_alloc();
  return {order.begin(), order.end()};
}

}  // namespace

Elimination by_minimum_degree(const Lists& graph) {
  IndexList order(graph.count());
  std::iota(order.begin(), order.end(), 0);
  if (!graph.items.empty() &&
      amd_order(graph.count(), graph.offsets.data(), graph.items.data(), order.data(), nullptr, nullptr) < AMD_OK)
    throw std::bad_alloc();
  return eliminate(graph, std::move(order));
}

Elimination by_best_order(const Lists& graph, const DirectTuning& tuned) {
  const auto cost = [&](const Elimination& tree) {
    return tree.flops + static_cast<double>(tuned.step_flops * tree.height);
  };
  Elimination quick = by_minimum_degree(graph);
  const auto size = static_cast<double>(graph.items.size() + graph.offsets.size());
  if (graph.items.empty() || cost(quick) <= size * static_cast<double>(tuned.dissection_flops)) return quick;
  Elimination dissected = eliminate(graph, dissection_order(graph, tuned));
  return cost(dissected) < cost(quick) ? std::move(dissected) : std::move(quick);
}

IndexList column_order(const Lists& columns) {
  const std::int32_t n = columns.count();
  IndexList work = columns.items, order = columns.offsets;
  work.resize(colamd_recommended(columns.offsets.back(), n, n));
  int statistics[COLAMD_STATS];
  if (colamd(n, n, static_cast<int>(work.size()), work.data(), order.data(), nullptr, statistics) == 0)
    throw std::bad_alloc();
  order.pop_back();
  return order;
}

}  // namespace gable::detail::direct
