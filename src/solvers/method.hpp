#pragma once

#include <gable/detail/iterative.hpp>

#include <memory>
#include <vector>

#include "ops/sparse/common.hpp"
#include "solvers/formula.hpp"
#include "solvers/operator.hpp"
#include "solvers/peers.hpp"

// A solve goes in cycles. Each starts from the true residual, scaled to a norm of 1 so that no square overflows, and
// runs a method until its own estimate says that it has done enough.
namespace gable::detail::krylov {

/// A x = b, and the preconditioner M.
struct System {
  LinearMap multiply;
  Magnitudes magnitudes;
  const CsrState* sparse = nullptr;  ///< A, if it is sparse
  Storage inverse_diagonal;          ///< M⁻¹, if it is diagonal
  LinearMap precondition;            ///< M⁻¹, if it is any other but I
  Operand x;
  const Peers* peers = nullptr;  ///< if this process has only some of the rows

  std::int64_t first_row() const { return peers != nullptr ? peers->first_row : 0; }
  std::int64_t rows() const { return peers != nullptr ? peers->rows : x.size(); }

  /// As `fused`, with the sums over all rows, and settled.
  template <class... Summands>
  auto sums(std::initializer_list<Assignment> assignments, const Summands&... summands) const {
    auto totals = fused(assignments, summands...);
    if (peers != nullptr) peers->sum(std::apply([](auto&... total) { return std::array{stored(total)...}; }, totals));
    for (Formula& total : totals) total = total.settled();
    return totals;
  }
  Formula norm(const Formula& v) const {
    return peers != nullptr ? Formula(peers->norm(v)) : reduced(Reducer::norm, v);
  }

  Storage new_vector() const { return new_list(x.type, x.size(), x.device); }
  bool has_diagonal() const { return inverse_diagonal.operand.type != DType::opaque; }
  bool is_preconditioned() const { return has_diagonal() || precondition; }
  /// M⁻¹ r as part of a pass, if there is no `precondition`.
  Formula scaled(const Formula& r) const { return has_diagonal() ? Formula(inverse_diagonal) * r : r; }
  /// M⁻¹ r, in `room` unless M is I.
  const Operand& preconditioned(const Operand& r, const Storage& room) const {
    if (precondition) precondition(r, room.operand);
    if (has_diagonal()) assign(room.operand, scaled(r));
    return is_preconditioned() ? room.operand : r;
  }
};

struct Cycle {
  Operand r;      ///< of norm 1; the method may overwrite it
  double scale;   ///< the norm that it had, by which x's corrections are multiplied
  double target;  ///< the norm to bring it to
  /// For a method that `needs_symmetry`: if not null, real factors of r's elements in that norm.
  const Operand* weights = nullptr;

  /// An element's share of the squared norm that `target` is for.
  Formula measure(const Formula& residual) const {
    return squared(weights != nullptr ? residual * *weights : residual);
  }
};

struct Advance {
  enum class State : std::uint8_t { going, arrived, exhausted, broken, not_finite };

  std::int64_t iterations;
  double residual;  ///< the estimate of r's norm
  State state;
};

class Method {
 public:
  virtual ~Method() = default;

  virtual void start(const Cycle& cycle) = 0;
  /// Does up to `count` iterations with no wait, and then looks.
  virtual Advance advance(std::int64_t count) = 0;
  /// Brings x up to date.
  virtual void finish() {}
  /// Whether iterations that are asked for in vain cost nothing.
  virtual bool stops_by_itself() const { return false; }
  /// Whether a new cycle can get past a breakdown.
  virtual bool survives_breakdown() const { return true; }
  /// Whether the system's rows must stay as they are, so that the method takes a cycle's `weights` in place of scaled
  /// ones.
  virtual bool needs_symmetry() const { return false; }
};

/// A method whose iterations change nothing once a condition on the device has failed, so that the host can queue
/// more of them than turn out to be needed.
class GuardedMethod : public Method {
 public:
  Advance advance(std::int64_t count) final;

 protected:
  explicit GuardedMethod(const System& system) : system_(system) {}

  /// Queues an iteration, and returns whether it takes effect.
  virtual Formula iterate() = 0;

  const System& system_;
  Cycle cycle_{};
  Formula squared_norm_;  ///< of r
  Formula divisor_;       ///< what the last iteration divided by
};

/// What became of `iterations` of the `asked` for, given the squared norm of r and the last divisor.
Advance conclude(const Cycle& cycle, std::int64_t asked, std::int64_t iterations, double squared_norm, double divisor);

std::unique_ptr<Method> make_cg(const System& system);
std::unique_ptr<Method> make_minres(const System& system);
std::unique_ptr<Method> make_bicgstab(const System& system);
std::unique_ptr<Method> make_gmres(const System& system, std::int64_t restart);

/// `b` does not overlap x. `system` is the method's own, and some cycles scale its rows.
SolveReport run_cycles(Method& method, System& system, const Operand& b, const SolveOptions& options);

}  // namespace gable::detail::krylov
