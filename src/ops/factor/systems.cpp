// `solve` and `inverse` of square matrices, which judge whether an item is singular to working precision.
// portable/systems.hpp has the method.
#include <algorithm>
#include <optional>
#include <vector>

#include "ops/factor/large_systems.hpp"
#include "runtime/devices/devices.hpp"
#include "runtime/rehearsal.hpp"

namespace gable::detail {
namespace {

/// A word that kernels set, and that the host reads with no copy.
class Alarm {
 public:
  explicit Alarm(const Call& call) : call_(call) {
    call.require_waitable();
    if (call.device().is_gpu())
      word_ = static_cast<std::int32_t*>(page_.emplace(state_of(call.device()).staging_pages, call.backend()).data());
    *word_ = 0;
  }

  std::int32_t* word() const { return word_; }
  /// Waits, and clears it.
  bool has_rung() const {
    call_.wait();
    return std::exchange(*word_, 0) != 0;
  }

 private:
  const Call& call_;
  std::optional<StagingPages::Loan> page_;
  std::int32_t on_cpu_ = 0;
  std::int32_t* word_ = &on_cpu_;
};

class SquareSolve {
 public:
  /// A null `b` stands for the identity. If it `throws`, it waits, and stops at the first item that fails.
  SquareSolve(const Operand& a, const Operand* b, bool throws)
      : task_(b != nullptr ? Task::solve : Task::inverse),
        operation_(b != nullptr ? "solve" : "inverse"),
        given_(a),
        given_b_(b),
        throws_(throws) {}

  Solution run() && {
    require_square(operation_, given_);
    result_.x = given_b_ != nullptr ? solution_for(operation_, given_, *given_b_, given_.rows())
                                    : allocate(given_, given_.device);
    if (given_.empty())
      return {std::move(result_.x), one_for_each_item(given_, DType::int32, term_of(Verdict::solved))};

    const Call call(operation_, given_.device, given_.bytes() + 2 * result_.x.operand.bytes());
    result_.status = one_for_each_item(given_, DType::int32);
    const Storage a = unconjugated(given_), b = given_b_ != nullptr ? unconjugated(*given_b_) : Storage{};
    a_ = with_rank(a.operand, 3);
    x_ = with_rank(columns_of(given_, result_.x.operand), 3);
    // With no columns to solve for, the matrix is still judged.
    b_ = x_.empty()            ? range_of(a_, col_axis, 0, 0)
         : given_b_ != nullptr ? with_rank(columns_of(given_, b.operand), 3)
                               : Operand{};
    if (throws_) alarm_.emplace(call);
    call.routines<SystemKernels>().takes(call, x_) ? solve_small(call) : solve_large(call);
    alarm_.reset();
    return std::move(result_);
  }

 private:
  Systems systems(const Operand& a, const Operand& b, const Operand& x, const Storage& status) const {
    return {strided_items(a),
            strided_items(b),
            strided_items(x),
            a.count(),
            a.rows(),
            x.cols(),
            static_cast<Verdict*>(status.operand.data),
            alarm_ ? alarm_->word() : nullptr};
  }

  void solve_small(const Call& call) const {
    const auto& kernels = call.routines<SystemKernels>();
    const Systems all = systems(a_, b_, x_, result_.status);
    kernels.solve_small(call, a_, b_, x_, all);
    // Among many items of floats some are usually in doubt, so a dry run goes on to compile the kernel for those.
    const bool expects_doubts = Rehearsal::is_dry() && real_type(a_.type) == DType::float32 && a_.size() >= 1 << 16;
    if (throws_ && !expects_doubts && !alarm_->has_rung()) return;
    kernels.settle_small(call, a_.type, all);
    if (throws_ && alarm_->has_rung()) require_solved(task_, leaf(result_.status.operand), given_.rank == 3);
  }

  void solve_large(const Call& call) const {
    const ScaledLu lu = solve_and_screen(call, a_, systems(a_, b_, x_, result_.status));
    if (throws_ && !alarm_->has_rung()) return;
    const Operand status = elements_as_items(result_.status.operand);
    if (!throws_ && call.device().is_gpu()) return settle(call, lu, b_, x_, status);

    std::vector<std::int64_t> doubtful;
    const auto screened = throws_ && a_.count() == 1 ? std::vector{Verdict::doubtful} : read(result_.status);
    for (std::int64_t item = 0; item < a_.count(); ++item) {
      if (screened[item] != Verdict::solved) doubtful.push_back(item);
    }
    if (doubtful.empty()) return;
    // Copying an item costs some launches, and looking at it some passes over its memory.
    const bool few = std::ssize(doubtful) * 16 <= a_.count();
    std::vector<Verdict> verdicts;
    if (few) {
      const ScaledLu some = lu.gathered(doubtful);
      verdicts = read(one_for_each_item(some.a.operand, DType::int32, closer_look(call, some)));
    } else {
      const Term closer = closer_verdicts(call, lu, status);
      verdicts = read(one_for_each_item(a_, DType::int32, closer));
      if (std::ranges::count(verdicts, Verdict::doubtful) > 0) refine(call, lu, b_, x_, is_doubtful(closer));
    }
    for (std::size_t k = 0; k < doubtful.size(); ++k) {
      const std::int64_t item = doubtful[k];
      Verdict verdict = verdicts[few ? k : item];
      if (verdict == Verdict::doubtful) {
        if (few) refine(call, lu.item(item), item_of(b_, item), item_of(x_, item), constant(true));
        verdict = Verdict::solved;
      }
      if (verdict == Verdict::singular || verdict == Verdict::unstable) verdict = try_again(call, item, verdict);
      if (throws_ && verdict != Verdict::solved) fail_item(task_, verdict, given_.rank == 3, item);
      if (!throws_) assign(range_of(status, item_axis, item, 1), term_of(verdict));
    }
  }

  static Operand item_of(const Operand& all, std::int64_t item) {
    return all.data == nullptr ? all : range_of(all, item_axis, item, 1);
  }
  static Term is_doubtful(const Term& verdicts) { return apply(Op::equal, verdicts, term_of(Verdict::doubtful)); }

  /// For all items. Those that passed the screen stay solved.
  static Term closer_verdicts(const Call& call, const ScaledLu& lu, const Operand& screened) {
    return materialized(where(is_doubtful(leaf(screened)), closer_look(call, lu), term_of(Verdict::solved)));
  }

  /// Takes the closer look, and refines, with no wait.
  static void settle(const Call& call, const ScaledLu& lu, const Operand& b, const Operand& x, const Operand& status) {
    const Term verdicts = closer_verdicts(call, lu, status);
    refine(call, lu, b, x, is_doubtful(verdicts));
    assign(status, where(is_doubtful(verdicts), term_of(Verdict::solved), verdicts));
  }

  /// Other scales give other pivots: first those of the rows alone, and then those that a closer look found. Taking
  /// the columns backwards breaks the patterns that make LU's pivots grow.
  Verdict try_again(const Call& call, std::int64_t item, Verdict verdict) const {
    const Operand a = reversed(item_of(a_, item), col_axis);
    const Storage status = one_for_each_item(a, DType::int32), x = allocate_scratch(item_of(x_, item), a.device);
    Storage scales = allocate_scratch(describe(DType::float64, 3, 1, a.rows(), 1), a.device);
    assign(scales.operand, number(DType::float64, 1));
    for (int attempt = 0; attempt < 2; ++attempt) {
      ScaledLu lu = solve_and_screen(call, a, systems(a, item_of(b_, item), x.operand, status), std::move(scales));
      settle(call, lu, item_of(b_, item), x.operand, elements_as_items(status.operand));
      const Verdict found = read(status).front();
      if (found == Verdict::solved) {
        assign(item_of(x_, item), leaf(reversed(x.operand, row_axis)));
        return found;
      }
      if (found == Verdict::singular) verdict = found;
      assign(lu.col_scales.operand, better_col_scales(lu));
      scales = std::move(lu.col_scales);
    }
    return verdict;
  }

  /// On the CPU, this is no wait.
  static std::vector<Verdict> read(const Storage& status) {
    const auto* first = static_cast<const Verdict*>(status.operand.data);
    if (status.operand.device.is_cpu()) return {first, first + status.operand.size()};
    std::vector<Verdict> verdicts(status.operand.size());
    download(status.operand, verdicts.data());
    return verdicts;
  }

  Task task_;
  const char* operation_;
  const Operand& given_;
  const Operand* given_b_;
  bool throws_;
  Operand a_, b_, x_;  ///< as batches, with nothing conjugated
  std::optional<Alarm> alarm_;
  Solution result_;
};

Solution solve_square(const Operand& a, const Operand* b, bool throws) {
  return Rehearsal::of(a.device, [&] { return SquareSolve(a, b, throws).run(); });
}

}  // namespace

Solution try_solve(const Operand& a, const Operand& b) { return solve_square(a, &b, false); }
Solution try_inverse(const Operand& a) { return solve_square(a, nullptr, false); }
Storage solve(const Operand& a, const Operand& b) { return solve_square(a, &b, true).x; }
Storage inverse(const Operand& a) { return solve_square(a, nullptr, true).x; }

}  // namespace gable::detail
