// Recursive LU (Toledo, 1997), by rows, so that exchanging two is a run of memory. Columns are halved down to a block,
// which goes panel by panel with three launches for each.
#include "gpu/factor/large_lu.hpp"

#include <gable/precision.hpp>

#include <utility>

#include "families/item_terms.hpp"
#include "gpu/kernel.hpp"
#include "gpu/kernels/factor/arguments.hpp"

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
        moves_(call.scratch(std::size_t{2} * plan.strip * sizeof(std::int32_t))),
        panel_(kernel("factor_panel")),
        exchange_(kernel("exchange_and_solve")) {
    if (a.rows() <= plan.most_threads) return;
    const std::size_t bytes = sizeof(std::uint64_t) * 2 * largest_lu_crew *
                              candidate_words(plan.strip, plan.bytes, static_cast<int>(size_of(real_type(a.type))));
    board_ = call.scratch(bytes);
    call.zero(board_.data(), bytes);
  }

  // Columns before `first` have been taken out of these.
  void factor_columns(std::int64_t first, std::int64_t last) const {
    const std::int64_t width = round_up(call_.tuning().large.lu_block, plan_.strip);
    if (last - first <= width) {
      for (; first < last; first += plan_.strip) factor_panel(first, last);
      return;
    }
    const std::int64_t middle = first + ceil_div(last - first, 2 * width) * width;
    factor_columns(first, middle);
    trsm({1}, {piece(first, middle, first, middle), Triangle::lower, true}, piece(first, middle, middle, last));
    take_out(first, middle, last);
    factor_columns(middle, last);
  }

 private:
  Kernel kernel(const char* entry) const {
    return {call_,
            "factor/lu_panel.cu",
            entry,
            {{"T", a_.type}, {"strip", plan_.strip}, {"most_threads", plan_.most_threads}}};
  }

  Operand piece(std::int64_t top, std::int64_t bottom, std::int64_t left, std::int64_t right) const {
    return block(a_, top, left, bottom - top, right - left);
  }

  /// Takes the columns from `first` out of those from `middle` to `last`, whose rows of U are known.
  void take_out(std::int64_t first, std::int64_t middle, std::int64_t last) const {
    const std::int64_t n = a_.rows();
    gemm({-1}, piece(middle, n, first, middle), piece(first, middle, middle, last), {1},
         piece(middle, n, middle, last));
  }

  void factor_panel(std::int64_t first, std::int64_t last) const {
    const std::int64_t n = a_.rows(), end = std::min(first + plan_.strip, n);
    const LuPanelArguments arguments{a_.data,
                                     a_.row_stride(),
                                     static_cast<int>(n),
                                     static_cast<int>(first),
                                     static_cast<int>(end - first),
                                     static_cast<int>(last),
                                     permutation_,
                                     static_cast<std::int32_t*>(moves_.data()),
                                     board_.data()};
    panel_.launch(plan_.grid(call_, n - first), arguments);
    exchange_.launch({ceil_div(n, lu_exchange_threads), lu_exchange_threads}, arguments);
    if (end < last) take_out(first, end, last);
  }

  const Call& call_;
  const PanelPlan& plan_;
  Operand a_;
  std::int32_t* permutation_;
  Buffer moves_, board_;
  Kernel panel_, exchange_;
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
  LargeLu(call, plan, with_rank(f.matrix.operand, 2), integers_of(f.extra)).factor_columns(0, a.cols());
  return f;
}

}  // namespace gable::detail::gpu
