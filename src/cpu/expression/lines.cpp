#include <gable/detail/parallel.hpp>

#include <cstring>
#include <span>
#include <vector>

#include "cpu/expression/evaluator.hpp"

// Softmax and cumulative sums. Short or strided lines become the columns of tiles; a line that fits the cache is a
// tile; and a longer one is evaluated twice, in pieces.
namespace gable::detail::cpu {
namespace {

constexpr int64_t longest_piece = 16384;

class Lines {
 public:
  Lines(LineOp op, const Pass& pass, const Extents& tile)
      : op_(op),
        value_(pass.stores[0].value),
        kernels_(find_line_kernels(op, pass.code[value_].type)),
        tiling_(pass, tile),
        program_(pass, tiling_),
        target_(tiling_.array(pass.stores[0].to, pass.stores[0].type)),
        rounding_(is_half(pass.stores[0].type) ? find_map(Op::cast, pass.stores[0].type, DType::float32, DType::float32)
                                               : nullptr) {}

  void run_as_columns() const {
    const int64_t pitch = round_up(tiling_.width(tiling_.largest()), 16);
    parallel_ranges(tiling_.panels(), ceil_div(tiles_per_task(), tiling_.steps()), [&](int64_t first, int64_t last) {
      Writer writer(*this);
      const Workspace state(Partials::bytes(pitch));
      for (int64_t panel = first; panel < last; ++panel) {
        std::memset(state.data(), 0, 2 * pitch * sizeof(double));
        for (int64_t step = 0; step < tiling_.steps(); ++step) {
          const Tile tile = tiling_.at(step, panel);
          const int64_t width = tiling_.width(tile);
          writer.write(tile, [&](void* out, const void* x) {
            kernels_.columns(out, {x, nullptr, tile.size() / width, width}, {state.data(), pitch});
          });
        }
      }
    });
  }

  void run_one_by_one() const {
    const int64_t pieces = tiling_.steps();
    const std::vector<LineSummary> rest = pieces > 1 ? summaries() : std::vector<LineSummary>();
    parallel_ranges(tiling_.count(), tiles_per_task(), [&](int64_t first, int64_t last) {
      Writer writer(*this);
      for (int64_t index = first; index < last; ++index) {
        const Tile tile = tiling_.at(index % pieces, index / pieces);
        writer.write(tile, [&](void* out, const void* x) {
          pieces > 1 ? kernels_.piece(out, x, tile.size(), rest[index]) : kernels_.whole_line(out, x, tile.size());
        });
      }
    });
  }

 private:
  struct Writer {
    explicit Writer(const Lines& job)
        : job(job),
          evaluator(job.program_),
          buffer(job.tiling_.largest().size() * job.target_.element_size),
          unrounded(job.rounding_ != nullptr ? job.tiling_.largest().size() * static_cast<int64_t>(sizeof(float)) : 0) {
    }

    template <class Kernel>
    void write(const Tile& tile, const Kernel& kernel) {
      evaluator.evaluate(tile);
      const bool direct = job.target_.is_dense(tile);
      std::byte* out = direct ? job.target_.at(tile) : buffer.data();
      kernel(job.rounding_ != nullptr ? unrounded.data() : out, evaluator.value(job.value_));
      if (job.rounding_ != nullptr) job.rounding_(out, unrounded.data(), nullptr, nullptr, tile.size());
      if (!direct) job.target_.write(tile, buffer.data());
    }

    const Lines& job;
    Evaluator evaluator;
    Workspace buffer, unrounded;
  };

  int64_t tiles_per_task() const { return ceil_div(task_elements, tiling_.largest().size()); }

  /// For each piece, line by line, what it needs to know of the rest of its line.
  std::vector<LineSummary> summaries() const {
    const int64_t pieces = tiling_.steps();
    std::vector<LineSummary> all(tiling_.count());
    parallel_ranges(tiling_.count(), tiles_per_task(), [&](int64_t first, int64_t last) {
      Evaluator evaluator(program_);
      for (int64_t index = first; index < last; ++index) {
        const Tile tile = tiling_.at(index % pieces, index / pieces);
        evaluator.evaluate(tile);
        all[index] = kernels_.summarize(evaluator.value(value_), tile.size());
      }
    });
    for (int64_t line = 0; line < tiling_.panels(); ++line) {
      const std::span<LineSummary> of_line(all.data() + line * pieces, pieces);
      op_ == LineOp::cumsum ? sum_those_before(of_line) : share_exponential_sum(of_line);
    }
    return all;
  }

  static void sum_those_before(std::span<LineSummary> pieces) {
    RunningSum<double> reals;
    RunningSum<int64_t> integers;
    for (LineSummary& piece : pieces) {
      auto& [real, integer] = piece.pieces;
      real = next_piece(reals, real.total);
      integer = next_piece(integers, integer.total);
    }
  }

  static void share_exponential_sum(std::span<LineSummary> pieces) {
    Exponentials total{.shift = pieces[0].exponentials.shift};
    for (const LineSummary& piece : pieces) total.shift = larger(total.shift, piece.exponentials.shift);
    for (const LineSummary& piece : pieces) {
      const auto& [shift, sum, ones] = piece.exponentials;
      total.sum += shift == total.shift ? sum : (sum + ones) * std::exp(shift - total.shift);
      total.ones += shift == total.shift ? ones : 0;
    }
    for (LineSummary& piece : pieces) piece.exponentials = total;
  }

  LineOp op_;
  int value_;
  LineKernels kernels_;
  Tiling tiling_;
  Program program_;
  TiledArray target_;
  MapKernel rounding_;  ///< for a target of 16 bits
};

}  // namespace

void run_line_operation(LineOp op, const Pass& pass) {
  const int64_t length = pass.shape[2];
  const int crosswise = crosswise_axis(pass);
  if (pass.reduced != 0b100) return Lines(op, pass, tile_shape(pass, 4096, 1024)).run_as_columns();
  if (length < 64 && pass.size() >= 4 * length) return Lines(op, pass, tile_shape(pass, 2048, 2048)).run_as_columns();
  if (crosswise >= 0 && length <= longest_piece) {
    return Lines(op, pass, tile_shape(pass, 32 * length, length, crosswise)).run_as_columns();
  }
  Lines(op, pass, {1, 1, smaller(length, longest_piece)}).run_one_by_one();
}

}  // namespace gable::detail::cpu
