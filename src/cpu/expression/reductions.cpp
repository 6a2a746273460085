#include <gable/detail/parallel.hpp>

#include "cpu/expression/evaluator.hpp"

// Every reduction runs down the columns of tiles. Where a tile has too few columns to fill the vector units, several
// of its rows are laid side by side, and their results merged at the end. How the work is cut depends on its shape
// alone, so the result does not depend on the number of threads.
namespace gable::detail::cpu {
namespace {

constexpr int max_reductions = decltype(Pass::reductions)::capacity;

/// The elements behind each result.
int64_t reduced_size(const Pass& pass) {
  int64_t size = 1;
  for (int axis = 0; axis < 3; ++axis) size *= (pass.reduced >> axis & 1) != 0 ? pass.shape[axis] : 1;
  return size;
}

/// Whether the pass only reduces the columns of a wide array. Its tiles then need no copy, and so can be deep.
bool reads_in_place(const Pass& pass) {
  return pass.reduced == 0b010 && pass.code.size() == 1 && pass.code[0].op == Op::input && pass.stores.empty() &&
         !pass.reductions[0].paired && pass.inputs[0].strides[2] == 1 && pass.shape[2] > 128;
}

Extents reduction_tile_shape(const Pass& pass) {
  if (reads_in_place(pass)) return {1, smaller<int64_t>(pass.shape[1], 64), tile_shape(pass, 2048, 2048)[2]};
  if (const int axis = crosswise_axis(pass); axis >= 0) return square_tile_shape(pass, axis);
  if ((pass.reduced & 0b100) == 0) return tile_shape(pass, 4096, 512);
  // Short lines are transposed into columns, many to a tile. A long one has tiles to itself.
  if (const int64_t length = reduced_size(pass); length < 1024) {
    return tile_shape(pass, larger<int64_t>(4096, 16 * length), 4096);
  }
  Extents tile = tile_shape(pass, 2048, 2048);
  for (int axis = 0; axis < 3; ++axis) {
    if ((pass.reduced >> axis & 1) == 0) tile[axis] = 1;
  }
  return tile;
}

/// One reduction of one panel, in progress.
class Accumulator {
 public:
  Accumulator() = default;
  Accumulator(const ReduceKernels& kernels, Partials state, Partials spare)
      : kernels_(&kernels), state_(state), spare_(spare) {}

  void add(const Columns& block) {
    if (block.depth == 0 || block.width == 0) return;
    kernels_->summarize(filled_ == 0 ? state_ : spare_, block);
    if (filled_ != 0) {
      kernels_->merge(state_, spare_, smaller(filled_, block.width));
      if (block.width > filled_) kernels_->copy(state_.from(filled_), spare_.from(filled_), block.width - filled_);
    }
    filled_ = larger(filled_, block.width);
  }

  /// Merges the rows that lay side by side, and starts afresh.
  Partials take(int64_t width) {
    for (int64_t rows = std::exchange(filled_, 0) / width; rows > 1; rows -= rows / 2) {
      kernels_->merge(state_, state_.from((rows - rows / 2) * width), rows / 2 * width);
    }
    return state_;
  }

 private:
  const ReduceKernels* kernels_ = nullptr;
  Partials state_{}, spare_{};
  int64_t filled_ = 0;
};

class Reductions {
 public:
  explicit Reductions(const Pass& pass)
      : pass_(pass), tiling_(pass, reduction_tile_shape(pass)), program_(pass, tiling_) {
    for (int r = 0; r < pass.reductions.size(); ++r) {
      kernels_[r] = find_reduction(pass.reductions[r].reducer, pass.code[pass.reductions[r].value].type);
    }
    widest_ = tiling_.width(tiling_.largest());
    // More lanes hide more latency, but take longer to merge.
    const int64_t depth = tiling_.largest().size() / widest_;
    const int64_t wanted = tiling_.steps() > 1 ? 64 : 32;
    while (fold_ * widest_ < wanted && fold_ * 8 <= depth) fold_ *= 2;
    pitch_ = round_up(fold_ * widest_, 16);
  }

  void run() const {
    const int64_t tiles_per_task = ceil_div((reads_in_place(pass_) ? 4 : 1) * task_elements, tiling_.largest().size());
    const int64_t steps_per_part = larger(tiles_per_task, ceil_div(tiling_.steps(), ceil_div(256, tiling_.panels())));
    if (steps_per_part < tiling_.steps()) return run_in_parts(steps_per_part);
    parallel_ranges(tiling_.panels(), ceil_div(tiles_per_task, tiling_.steps()), [&](int64_t first, int64_t last) {
      Worker worker(*this);
      for (int64_t panel = first; panel < last; ++panel) {
        const Tile results = worker.add_steps(panel, 0, tiling_.steps());
        for (int r = 0; r < pass_.reductions.size(); ++r) {
          finish(r, worker.accumulators[r].take(results.size()), results, worker.memory.data());
        }
      }
    });
  }

 private:
  struct Worker {
    explicit Worker(const Reductions& job)
        : job(job), evaluator(job.program_), memory((job.pass_.reductions.size() + 1) * Partials::bytes(job.pitch_)) {
      for (int r = 0; r < job.pass_.reductions.size(); ++r) {
        const Partials state{memory.data() + (r + 1) * Partials::bytes(job.pitch_), job.pitch_};
        accumulators[r] = {job.kernels_[r], state, {memory.data(), job.pitch_}};
      }
    }

    /// Returns where the panel's results go.
    Tile add_steps(int64_t panel, int64_t first, int64_t last) {
      Tile tile{};
      for (int64_t step = first; step < last; ++step) {
        tile = job.tiling_.at(step, panel);
        if (reads_in_place(job.pass_)) {
          add_in_place(tile);
          continue;
        }
        evaluator.evaluate(tile);
        const int64_t lanes = job.fold_ * job.tiling_.width(tile);
        const int64_t depth = tile.size() / lanes, folded = depth * lanes;
        for (int r = 0; r < job.pass_.reductions.size(); ++r) {
          const Reduction& reduction = job.pass_.reductions[r];
          for (const int value : {reduction.value, reduction.position}) {
            accumulators[r].add(block(reduction, value, 0, depth, lanes));
            accumulators[r].add(block(reduction, value, folded, 1, tile.size() - folded));
            if (!reduction.paired) break;
          }
        }
        evaluator.store();
      }
      return job.tiling_.kept(tile);
    }

    void add_in_place(const Tile& tile) {
      const TiledArray input = job.tiling_.array(job.pass_.inputs[0], job.pass_.code[0].type);
      for (int r = 0; r < job.pass_.reductions.size(); ++r)
        accumulators[r].add({input.at(tile), nullptr, tile.shape[0], tile.shape[2], {}, input.strides[0]});
    }

    Columns block(const Reduction& reduction, int value, int64_t first, int64_t depth, int64_t width) const {
      const auto* values = static_cast<const std::byte*>(evaluator.value(value));
      const bool finds = reduction.reducer == Reducer::argmin || reduction.reducer == Reducer::argmax;
      return {values + first * size_of(job.pass_.code[value].type),
              finds ? static_cast<const int64_t*>(evaluator.value(reduction.position)) + first : nullptr, depth, width,
              evaluator.ahead()};
    }

    const Reductions& job;
    Evaluator evaluator;
    Workspace memory;  ///< a spare Partials, then one for each reduction
    Accumulator accumulators[max_reductions];
  };

  /// With too few panels to share out, threads take parts of each.
  void run_in_parts(int64_t steps_per_part) const {
    const int64_t parts = ceil_div(tiling_.steps(), steps_per_part), panels = tiling_.panels();
    const int count = pass_.reductions.size();
    const Workspace memory((parts * panels * count + 1) * Partials::bytes(widest_));
    const auto partials = [&](int64_t part, int64_t panel, int r) {
      return Partials{memory.data() + ((part * panels + panel) * count + r + 1) * Partials::bytes(widest_), widest_};
    };
    parallel_for(parts * panels, [&](int64_t task) {
      const int64_t part = task / panels, panel = task % panels, first = part * steps_per_part;
      Worker worker(*this);
      const int64_t width = worker.add_steps(panel, first, smaller(first + steps_per_part, tiling_.steps())).size();
      for (int r = 0; r < count; ++r) {
        kernels_[r].copy(partials(part, panel, r), worker.accumulators[r].take(width), width);
      }
    });
    for (int64_t panel = 0; panel < panels; ++panel) {
      const Tile results = tiling_.kept(tiling_.at(0, panel));
      for (int r = 0; r < count; ++r) {
        for (int64_t gap = 1; gap < parts; gap *= 2) {
          for (int64_t part = 0; part + gap < parts; part += 2 * gap) {
            kernels_[r].merge(partials(part, panel, r), partials(part + gap, panel, r), results.size());
          }
        }
        finish(r, partials(0, panel, r), results, memory.data());
      }
    }
  }

  void finish(int r, Partials state, const Tile& results, void* spare) const {
    const Reduction& reduction = pass_.reductions[r];
    const TiledArray to = tiling_.array(reduction.to, reduction.type);
    const bool direct = to.is_dense(results);
    kernels_[r].finish(direct ? to.at(results) : spare, state, results.size(), static_cast<double>(reduced_size(pass_)),
                       reduction.ddof);
    if (!direct) to.write(results, spare);
  }

  const Pass& pass_;
  Tiling tiling_;
  Program program_;
  ReduceKernels kernels_[max_reductions];
  int64_t widest_;    ///< columns in a panel
  int64_t fold_ = 1;  ///< rows laid side by side
  int64_t pitch_;
};

}  // namespace

void run_reductions(const Pass& pass) { Reductions(pass).run(); }

}  // namespace gable::detail::cpu
