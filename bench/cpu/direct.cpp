#include "harness/direct.hpp"

#include "harness/systems.hpp"

namespace gable::bench {
namespace {

const Register cpu_direct_cases[] = {
    {"cpu/direct/whole", cholesky_case([] { return poisson<double>(40); }, DirectStep::whole)},
    {"near/cpu/direct/refactor", cholesky_case([] { return poisson<double>(40); }, DirectStep::refactor)},
    {"near/cpu/direct/solve", cholesky_case([] { return poisson<double>(40); }, DirectStep::solve)},
    {"near/cpu/direct/whole_plane", cholesky_case([] { return plane(400); }, DirectStep::whole)},
    {"near/cpu/direct/refactor_plane", cholesky_case([] { return plane(400); }, DirectStep::refactor)},
};

}  // namespace
}  // namespace gable::bench
