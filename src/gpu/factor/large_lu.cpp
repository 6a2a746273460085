// Right-looking LU with look-ahead (Strazdins, 1998), by rows, so that exchanging two is a run of memory. A block of
// columns goes panel by panel, with three launches for each, while the block before it is taken out of the rest.
#include "gpu/factor/large_lu.hpp"

#include <gable/precision.hpp>

#include <utility>

#include "families/item_terms.hpp"
#include "gpu/kernel.hpp"
#include "gpu/kernels/factor/arguments.hpp"
#include "runtime/streams/look_ahead.hpp"

namespace gable::detail::gpu {
namespace {

/// How lu_panel.cu divides a matrix of a type.
struct PanelPlan {
  PanelPlan(const Call& call, const Operand& a) : bytes(static_cast<int>(a.element_size)), strip(bytes <= 8 ? 32 : 16) {
    const int row_bytes = strip * bytes + 16;
    most_threads = std::min(call.tuning().large.panel_threads, (128 << 10) / (strip * bytes));
    const auto all_rows = [&] { return most_threads + 2 * most_threads / card(call).warp_size + largest_lu_crew; };
    while (std::cmp_greater(all_rows() * row_bytes, card(call).shared_bytes)) most_threads /= 2;
    crew_threads = std::min(call.tuning().large.crew_threads, most_threads);
  }

  Grid grid(const Call& call, std::int64_t rows) const {
    const int threads = rows <= most_threads ? static_cast<int>(round_up(rows, card(call).warp_size))
                        : rows <= std::int64_t{largest_lu_crew} * crew_threads ? crew_threads
                                                                               : most_threads;
    return {ceil_div(rows, threads), threads, std::size_t{1} * threads * (strip * bytes + 16), rows > threads};
  }

  int bytes, strip, most_threads, crew_threads;
};

class LargeLu {
 public:
  LargeLu(const Call& call, const PanelPlan& plan, const Operand& a, std::int32_t* permutation)
      : call_(call),
        plan_(plan),
        a_(a),
        permutation_(permutation),
        moves_(call.scratch(2 * round_up(a.rows(), plan.strip) * sizeof(std::int32_t))) {
    if (a.rows() <= plan.most_threads) return;
    const std::size_t bytes = sizeof(std::uint64_t) * 2 * largest_lu_crew *
                              candidate_words(plan.strip, plan.bytes, static_cast<int>(size_of(real_type(a.type))));
    board_ = call.scratch(bytes);
    call.zero(board_.data(), bytes);
  }

  void run() const {
    const auto& tuned = call_.tuning().large;
    const std::int64_t n = a_.rows(), width = n < tuned.lu_ahead ? n : round_up(tuned.lu_block, plan_.strip);
    factor_block(call_, {0, std::min(width, n)});
    for (std::int64_t first = 0; first < n && width < n; first += width) {
      const Columns done{first, std::min(first + width, n)}, next{done.last, std::min(done.last + width, n)};
      kernel(call_, "exchange_outside").launch(group_for_each_column(n), arguments(done, first));
      if (done.last == n) return;
      solve_and_take_out(done, next);
      look_ahead(
          call_, [&](const Call& call) { factor_block(call, next); },
          [&](const Call& /*call*/) { solve_and_take_out(done, {next.last, n}); });
    }
  }

 private:
  struct Columns {
    std::int64_t first, last;
  };

  Kernel kernel(const Call& call, const char* entry) const {
    return {call,
            "factor/lu_panel.cu",
            entry,
            {{"T", a_.type}, {"strip", plan_.strip}, {"most_threads", plan_.most_threads}}};
  }
  Grid group_for_each_column(std::int64_t cols) const {
    return {ceil_div(cols * plan_.strip, lu_exchange_threads), lu_exchange_threads};
  }

  /// For the panel of a block that starts at `first`.
  LuPanelArguments arguments(Columns block, std::int64_t first) const {
    return {a_.data,
            a_.row_stride(),
            static_cast<int>(a_.rows()),
            static_cast<int>(first),
            static_cast<int>(std::min<std::int64_t>(plan_.strip, block.last - first)),
            static_cast<int>(block.first),
            static_cast<int>(block.last),
            permutation_,
            static_cast<std::int32_t*>(moves_.data()) + 2 * first,
            board_.data()};
  }

  Operand piece(Columns rows, Columns cols) const {
    return block(a_, rows.first, cols.first, rows.last - rows.first, cols.last - cols.first);
  }

  /// Takes the columns that are `done` out of later ones, whose rows of U are known.
  void take_out(Columns done, Columns to) const {
    const Columns below{done.last, a_.rows()};
    gemm({-1}, piece(below, done), piece(done, to), {1}, piece(below, to));
  }
  void solve_and_take_out(Columns done, Columns to) const {
    trsm({1}, {piece(done, done), Triangle::lower, true}, piece(done, to));
    take_out(done, to);
  }

  /// Earlier columns have been taken out of these. Rows move only within them.
  void factor_block(const Call& call, Columns block) const {
    const Kernel panel = kernel(call, "factor_panel"), exchange = kernel(call, "exchange_and_solve");
    for (std::int64_t first = block.first; first < block.last; first += plan_.strip) {
      panel.launch(plan_.grid(call, a_.rows() - first), arguments(block, first));
      exchange.launch(group_for_each_column(block.last - block.first), arguments(block, first));
      if (const std::int64_t end = first + plan_.strip; end < block.last) take_out({first, end}, {end, block.last});
    }
  }

  const Call& call_;
  const PanelPlan& plan_;
  Operand a_;
  std::int32_t* permutation_;
  Buffer moves_, board_;
};

}  // namespace

std::optional<Factors> large_lu(const Call& call, const Operand& a) {
  const auto above = call.tuning().large.own_lu;
  if (a.count() > 1 || !above || a.rows() <= *above) return {};
  const PanelPlan plan(call, a);
  const Grid first = plan.grid(call, a.rows());
  if (first.cooperative &&
      (!card(call).cooperative || first.blocks > std::min(largest_lu_crew, card(call).multiprocessors)))
    return {};

  // Whole packs in each row suit the vendor's products.
  Factors f{FactorKind::lu, allocate(a, {.device = a.device, .stride = round_up(a.cols(), 16 / plan.bytes)}),
            vectors_like(a, DType::int32, a.rows()), one_for_each_item(a, DType::int32)};
  assign(with_rank(f.matrix.operand, 3), items_of(a));
  assign(f.extra.operand, cast(flat_index(leaf(f.extra.operand)), DType::int32));
  const PrecisionScope exact(Precision::exact);
  LargeLu(call, plan, with_rank(f.matrix.operand, 2), integers_of(f.extra)).run();
  return f;
}

}  // namespace gable::detail::gpu
