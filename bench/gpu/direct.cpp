#include "harness/direct.hpp"

#include "harness/sparse_checks.hpp"
#include "harness/systems.hpp"

namespace gable::bench {
namespace {

CsrMatrix<double> direct_cube() { return poisson<double>(64); }

void assembly_case(Case& c) {
  const Beam beam(73, 40);
  const Assembly plan(beam.unknowns, beam.unknowns, beam.rows, beam.cols);
  const auto values = random_vector<double>(beam.values.size(), c.device());
  const auto expected = CsrMatrix<double>::from_coo(beam.unknowns, beam.unknowns, beam.rows, beam.cols, values);
  auto k = plan.assemble(beam.values);
  c.measure({.gable = [&] { plan.assemble(values, k); },
             .bytes = 8.0 * static_cast<double>(values.size() + k.entries()),
             .error = [&] { return relative_error(std::as_const(k).values(), expected.values()); }});
}

const Register direct_cases[] = {
    {"gpu/direct/whole", cholesky_case(direct_cube, DirectStep::whole)},
    {"gpu/direct/refactor", cholesky_case(direct_cube, DirectStep::refactor)},
    {"gpu/direct/refactor_plane", cholesky_case([] { return plane(1024); }, DirectStep::refactor)},
    {"gpu/direct/solve", cholesky_case(direct_cube, DirectStep::solve)},
    {"gpu/direct/assemble", assembly_case},
    {"near/gpu/direct/refactor37", cholesky_case([] { return poisson<double>(37); }, DirectStep::refactor)},
    {"near/gpu/direct/solve_plane", cholesky_case([] { return plane(1024); }, DirectStep::solve)},
};

}  // namespace
}  // namespace gable::bench
