#include "harness/case.hpp"
#include "harness/sparse_checks.hpp"
#include "harness/systems.hpp"

namespace gable::bench {
namespace {

/// A whole solve to 1e-8. With `is_set_up`, the hierarchy is there already.
void compare_with_jacobi(Case& c, const CsrMatrix<double>& a, const MultigridOptions& options = {},
                         bool is_set_up = false) {
  const auto b = random_vector<double>(a.rows(), c.device());
  auto x = zeros_like(b);
  const Preconditioner m = is_set_up ? multigrid(a, options) : Preconditioner::multigrid(options);
  c.count("iterations", static_cast<double>(cg(a, b, x, {.preconditioner = m}).iterations));
  c.measure({.gable = [&] { cg(a, b, x, {.preconditioner = m}); },
             .baselines = {{"Jacobi", [&] { cg(a, b, x); }}},
             .clock = Clock::host,
             .reset = [&] { x = 0; },
             .error = [&] { return residual_of(a, b, x); },
             .tolerance = 1.01e-8});
}

Register::Body poisson_case(int side, bool is_set_up = false) {
  return [=](Case& c) { compare_with_jacobi(c, poisson<double>(side), {}, is_set_up); };
}

void elasticity_case(Case& c) {
  Beam beam(320, 40);
  const auto a = CsrMatrix<double>::from_coo(beam.unknowns, beam.unknowns, beam.rows, beam.cols, beam.values);
  compare_with_jacobi(c, a, {.block_size = 3, .near_null_space = beam.rigid_modes});
}

const Register multigrid_cases[] = {
    {"gpu/multigrid/poisson128", poisson_case(128)},
    {"gpu/multigrid/poisson256", poisson_case(256)},
    {"gpu/multigrid/again", poisson_case(256, true)},
    {"gpu/multigrid/plane", [](Case& c) { compare_with_jacobi(c, plane(2048, 4096)); }},
    {"gpu/multigrid/elasticity", elasticity_case},
    {"near/gpu/multigrid/poisson64", poisson_case(64)},
    {"near/gpu/multigrid/poisson187", poisson_case(187)},
    {"near/gpu/multigrid/plane500", [](Case& c) { compare_with_jacobi(c, plane(500)); }},
};

}  // namespace
}  // namespace gable::bench
