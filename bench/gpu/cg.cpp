#include "gpu/cusparse.hpp"
#include "gpu/plain.hpp"
#include "harness/data.hpp"

namespace gable::bench {
namespace {

/// Both sides do the same iterations from x = 0 with no preconditioner. Gable's time includes the rest of a solve: the
/// first residual, and the true one at the end. The baseline keeps its scalars on the device, and looks at the residual
/// every tenth step.
Register::Body cg_case(int side, int iterations, const Preconditioner& preconditioner = Preconditioner::none()) {
  return [=](Case& c) {
    const auto a = poisson<double>(side);
    const auto n = static_cast<int>(a.rows());
    const auto b = random_vector<double>(n, c.device());
    auto x = zeros_like(b), expected = zeros_like(b), r = zeros_like(b), p = zeros_like(b), q = zeros_like(b);

    const Job product = vendor_product(a, p.view(), q.view(), CUSPARSE_SPMV_CSR_ALG1);
    auto scalars = Vector<double>::zeros(3);
    const Job textbook = [&, x = expected.data(), r = r.data(), p = p.data(), q = q.data()] {
      double *rr = scalars.data(), *new_rr = rr + 1, *const pq = rr + 2;
      check(cublasSetPointerMode(cublas(), CUBLAS_POINTER_MODE_DEVICE));
      check(cublasDdot(cublas(), n, r, 1, r, 1, rr));
      for (int i = 1; i <= iterations; ++i, std::swap(rr, new_rr)) {
        product();
        check(cublasDdot(cublas(), n, p, 1, q, 1, pq));
        plain::step_solution(n, rr, pq, p, q, x, r);
        check(cublasDdot(cublas(), n, r, 1, r, 1, new_rr));
        plain::step_direction(n, new_rr, rr, r, p);
        if (double seen = 0; i % 10 == 0) check(cudaMemcpy(&seen, new_rr, sizeof seen, cudaMemcpyDeviceToHost));
      }
      check(cublasSetPointerMode(cublas(), CUBLAS_POINTER_MODE_HOST));
    };
    const Job reset = [&] { x = 0, expected = 0, r.copy_from(b), p.copy_from(b); };
    reset(), textbook();
    const auto reached = expected.clone();

    const SolveOptions options{
        .tolerance = 0, .max_iterations = iterations, .preconditioner = preconditioner, .check_symmetry = false};
    SolveReport report;
    c.measure({.gable = [&] { report = cg(a, b, x, options); },
               .baselines = {{"cuSPARSE and cuBLAS", textbook}},
               .clock = Clock::host,
               .operations = iterations,
               .reset = reset,
               .prepare = reset,
               .error = [&] { return report.iterations == iterations ? relative_error(x, reached) : 1; },
               .tolerance = 1e-9});
  };
}

const Register cg_cases[] = {
    {"gpu/cg/large", cg_case(160, 100)},
    {"gpu/cg/small", cg_case(32, 150)},
    // The diagonal is constant, so Jacobi changes the work and not the iterates.
    {"near/gpu/cg/large_jacobi", cg_case(160, 100, Preconditioner::jacobi())},
    {"near/gpu/cg/small_jacobi", cg_case(32, 150, Preconditioner::jacobi())},
    {"near/gpu/cg/side45", cg_case(45, 150)},
    {"near/gpu/cg/side64", cg_case(64, 150)},
};

}  // namespace
}  // namespace gable::bench
