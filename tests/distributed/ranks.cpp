#include "ranks.hpp"

#include <complex>
#include <cstdlib>
#include <map>

namespace gable::test {
namespace {

std::map<std::string, Communicator> worlds;

class Mpi : public testing::Environment {
  void SetUp() override {
    // With no launcher, Open MPI is then one rank that starts no daemon and opens no port.
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
    setenv("OMPI_MCA_btl", "self,vader", 0);
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  }
  void TearDown() override {
    worlds.clear();
    MPI_Finalize();
  }
};
const testing::Environment* const mpi = testing::AddGlobalTestEnvironment(new Mpi);

std::vector<std::complex<double>> numbers_of(const detail::Array& a) {
  return detail::to_std_vector<std::complex<double>>(
      conform(contents_of(operand_of(a)), {detail::DType::complex128}, "array", false).values.operand);
}

}  // namespace

OnRanks::OnRanks() : world(worlds.try_emplace(default_device().name(), MPI_COMM_WORLD).first->second) {
  set_default_device(world.device());
  if (world.rank() == 0) folder_ = own_folder_.emplace().path();
  folder_.resize(4096);
  barrier();
  MPI_Bcast(folder_.data(), 4096, MPI_CHAR, 0, MPI_COMM_WORLD);
  folder_.resize(folder_.find('\0'));
}

void OnRanks::barrier() const {
  world.together([] {});
}

std::vector<Partition> OnRanks::splits(int64_t rows) const {
  const int ranks = world.size();
  if (ranks == 1) return {Partition(world, rows)};
  const auto start = [&](int64_t rank) { return rows * rank * (rank - 1) / (ranks * (ranks - 1)); };
  return {Partition(world, rows), Partition::from_local_rows(world, start(world.rank() + 1) - start(world.rank())),
          Partition::from_local_rows(world, world.rank() == (ranks - 1) / 2 ? rows : 0)};
}

testing::AssertionResult agrees(const detail::Array& a, const detail::Array& b, double tolerance) {
  if (shape_text(operand_of(a)) != shape_text(operand_of(b))) {
    return testing::AssertionFailure() << shape_text(operand_of(a)) << " is not " << shape_text(operand_of(b));
  }
  const auto x = numbers_of(a), y = numbers_of(b);
  long double gap = 0, size = 0;
  for (std::size_t k = 0; k < x.size(); ++k) gap += std::norm(x[k] - y[k]), size += std::norm(y[k]);
  if (std::sqrt(gap) <= tolerance * std::sqrt(size)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "they differ by " << std::sqrt(gap / size);
}

}  // namespace gable::test
