#pragma once

#include <gable/detail/storage.hpp>
#include <gable/graph.hpp>

#include <set>
#include <vector>

#include "runtime/graphs/variables.hpp"
#include "runtime/memory/pool.hpp"

namespace gable::detail {

/// What a Graph holds: its work, and on a GPU the vendor's graph and all the memory that only the graph can vouch for.
struct Recording {
  explicit Recording(const Work& recorded, Device on) : work(recorded), device(on) {}
  Recording(const Recording&) = delete;
  ~Recording();

  /// A block that stays the graph's. One that the recorded work has released serves again.
  Block* take(Pool& pool, std::size_t bytes);
  /// Takes over a block that the recorded work releases.
  void keep(Block* block);
  /// The same zeros at each call; kernels leave them so.
  void* zeros(std::size_t bytes);

  Work work;
  Device device;
  StreamHandle stream = nullptr;  ///< where it was recorded, which names the faults of its replays
  GraphHandle graph = nullptr;
  Variables variables;

 private:
  std::set<Block*> born_;
  std::vector<Block*> spare_;
  std::vector<Block*> inherited_;
  Buffer zeros_;
};

}  // namespace gable::detail
