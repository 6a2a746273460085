#include <gable/distributed.hpp>

namespace gb = gable;

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const gb::Communicator world(MPI_COMM_WORLD);
  const auto a = gb::poisson<double>(8, world);
  auto x = gb::Distributed<gb::Vector<double>>::zeros(a.partition());
  x = 1;
  const auto b = gb::matmul(a, x);
  x = 0;
  const bool right = gb::cg(a, b, x).converged && gb::max(gb::abs(x - 1)) < 1e-6;
  MPI_Finalize();
  return right ? 0 : 1;
}
