// The cycle. Its smoother is Chebyshev's polynomial (Adams, Brezina, Hu and Tuminaro, 2003) as steps of Richardson's
// method, each of which is one sparse product that also adds the vectors. A V-cycle loses a little on each level, so
// large levels that cost little beside the one above are visited twice, as in AMLI (Axelsson and Vassilevski, 1989).
#include <gable/precision.hpp>

#include <numbers>

#include "families/sparse.hpp"
#include "runtime/rehearsal.hpp"
#include "solvers/multigrid/hierarchy.hpp"

namespace gable::detail::amg {
namespace {

struct Addend {
  double factor = 0;
  const Storage* vectors = nullptr;
};

class Cycle {
 public:
  Cycle(const Call& call, const Hierarchy& hierarchy)
      : call_(call), tuned_(call.tuning().multigrid), hierarchy_(hierarchy) {}

  Storage solve(std::size_t depth, const Storage& b) const {
    const Level& level = hierarchy_.levels[depth];
    const bool is_last = depth + 1 == hierarchy_.levels.size();
    if (is_last && !hierarchy_.expansion.operand.empty())
      return matmul(hierarchy_.expansion.operand, matmul(hierarchy_.projection.operand, b.operand).operand);

    // From x = 0 the first step takes no product, so x is `first` times b until the second.
    const int degree = depth == 0 ? tuned_.degree : tuned_.coarse_degree;
    const double first = step_length(level, 0, degree);
    Storage x;
    const auto current = [&] { return x.operand.data != nullptr ? Addend{1, &x} : Addend{first, &b}; };
    const auto smooth = [&](int step) {
      const double length = step_length(level, step, degree);
      const Addend old = current();
      x = old.vectors == &b ? product(-length * first, level.a, b, {length + first, &b})
                            : product(-length, level.a, x, {length, &b}, old);
    };
    for (int step = 1; step < degree; ++step) smooth(step);
    if (!is_last) {
      const Addend old = current();
      const Storage coarse_b = product(1, level.restrictor, product(-old.factor, level.a, *old.vectors, {1, &b}));
      const Csr& coarse = hierarchy_.levels[depth + 1].a;
      const bool revisits = coarse.rows() >= tuned_.revisited_rows && 5 * coarse.rows() <= level.a.rows() &&
                            3 * coarse.entries() <= level.a.entries();
      const double length = revisits ? 0.01 * tuned_.revisit_percent : 1;
      const Storage change = solve(depth + 1, coarse_b);
      if (revisits)
        assign(change.operand, Formula(change) + solve(depth + 1, product(-length, coarse, change, {1, &coarse_b})));
      x = product(length, level.prolongator, change, old);
    }
    for (int step = 0; step < degree; ++step) smooth(step);
    return x;
  }

 private:
  /// The reciprocal of a root of the polynomial.
  double step_length(const Level& level, int step, int degree) const {
    const double low = level.radius * 0.01 * (degree == 1 ? tuned_.low_percent : tuned_.higher_low_percent);
    return 2 / (level.radius + low + (level.radius - low) * std::cos(std::numbers::pi * (step + 0.5) / degree));
  }

  /// alpha A X, and the addends.
  Storage product(double alpha, const Csr& a, const Storage& x, Addend first = {}, Addend second = {}) const {
    Storage y = allocate_scratch(describe(a.type(), 2, 1, a.rows(), x.operand.cols()), call_.device());
    const auto data = [](Addend addend) { return addend.vectors != nullptr ? addend.vectors->operand.data : nullptr; };
    if (a.entries() > 0) {
      call_.routines<SparseRoutines>().multiply(call_, {pattern_of(a),
                                                        a.values(),
                                                        x.operand,
                                                        y.operand,
                                                        {alpha},
                                                        {first.factor},
                                                        nullptr,
                                                        data(first),
                                                        data(second),
                                                        second.factor});
    } else {
      const auto term = [&](Addend addend) {
        const Formula factor(DType::float32, addend.factor);
        return addend.vectors != nullptr ? factor * *addend.vectors : factor;
      };
      assign(y.operand, term(first) + term(second));
    }
    return y;
  }

  const Call& call_;
  const MultigridTuning& tuned_;
  const Hierarchy& hierarchy_;
};

}  // namespace

void run_cycle(const Hierarchy& hierarchy, const Operand& r, const Operand& z) {
  const Csr& a = hierarchy.levels[0].a;
  const Call call("multigrid_cycle", r.device, 2 * (pattern_of(a).bytes() + a.values().bytes() + r.bytes()));
  const PrecisionScope exact(Precision::exact);
  // Each column is brought to a size of 1, so that single precision holds it.
  const Formula scaled = Formula(transposed(hierarchy.scales.left.operand)) * r;
  const Formula size = reduce(Reducer::max, abs(scaled), r.cols() == 1 ? all_axes : reduced_axes(Per::col));
  const Storage b = allocate_scratch(describe(a.type(), 2, 1, r.rows(), r.cols()), r.device);
  assign(b.operand, cast(scaled / either(size > 0, size, size.like(1)), a.type()));
  const Storage x = Rehearsal::of(r.device, [&] { return Cycle(call, hierarchy).solve(0, b); });
  assign(z, Formula(cast(leaf(x.operand), z.type)) * size * transposed(hierarchy.scales.right.operand));
}

}  // namespace gable::detail::amg
