#include "harness/direct.hpp"

#include <cblas.h>
#include <cholmod.h>

#include "harness/sparse_checks.hpp"

namespace gable::bench {
namespace {

class Cholmod {
 public:
  Cholmod(const CsrMatrix<double>& a, const Vector<double>& b)
      : arrays_(a.to(Device::cpu()).to_csc<int>()), b_(b.to_vector()) {
    openblas_set_num_threads(cpu_threads());
    cholmod_start(&common_);
    const auto n = static_cast<std::size_t>(a.rows());
    a_ = {n,
          n,
          static_cast<std::size_t>(a.entries()),
          arrays_.offsets.data(),
          arrays_.indices.data(),
          nullptr,
          arrays_.values.data(),
          nullptr,
          -1,
          CHOLMOD_INT,
          CHOLMOD_REAL,
          CHOLMOD_DOUBLE,
          1,
          1};
    sides_ = {n, 1, n, n, b_.data(), nullptr, CHOLMOD_REAL, CHOLMOD_DOUBLE};
  }
  Cholmod(const Cholmod&) = delete;
  ~Cholmod() {
    cholmod_free_factor(&factor_, &common_);
    cholmod_finish(&common_);
  }

  /// Does `step`, and any earlier one that has never been done.
  void run(DirectStep step) {
    const bool is_new = factor_ == nullptr || step == DirectStep::whole;
    if (is_new) cholmod_free_factor(&factor_, &common_), factor_ = cholmod_analyze(&a_, &common_);
    if (is_new || step == DirectStep::refactor) cholmod_factorize(&a_, factor_, &common_);
    if (step != DirectStep::refactor) {
      cholmod_dense* x = cholmod_solve(CHOLMOD_A, factor_, &sides_, &common_);
      cholmod_free_dense(&x, &common_);
    }
    if (common_.status != CHOLMOD_OK) throw std::runtime_error("CHOLMOD failed");
  }

 private:
  CompressedArrays<double, int> arrays_;
  std::vector<double> b_;
  cholmod_common common_{};
  cholmod_sparse a_{};
  cholmod_dense sides_{};
  cholmod_factor* factor_ = nullptr;
};

}  // namespace

Register::Body cholesky_case(const std::function<CsrMatrix<double>()>& make, DirectStep step) {
  return [=](Case& c) {
    const auto a = make();
    const auto b = random_vector<double>(a.rows(), c.device());
    auto factors = cholesky(a);
    c.count("million_entries", static_cast<double>(factors.entries()) / 1e6);
    Vector<double> x;
    Cholmod peer(a, b);
    c.measure({.gable =
                   [&] {
                     if (step == DirectStep::refactor) return factors.refactor(a);
                     x = step == DirectStep::whole ? cholesky(a).solve(b) : factors.solve(b);
                   },
               .baselines = {{"CHOLMOD", [&] { peer.run(step); }}},
               .clock = Clock::host,
               .error = [&] { return residual_of(a, b, step == DirectStep::refactor ? factors.solve(b) : x.clone()); },
               .tolerance = 1e-10});
  };
}

}  // namespace gable::bench
