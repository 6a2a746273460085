#include "job.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <thread>

#include "common/files.hpp"
#include "common/overwriting.hpp"
#include "launcher.hpp"

namespace gable::cli {
namespace {

/// For the streams of all ranks but the first.
class Silence : public std::streambuf {
  int_type overflow(int_type c) override { return traits_type::not_eof(c); }
};

void on_all_ranks(void (*work)(const Request&, const Communicator&), const Request& request) {
  if (std::ranges::count(request.inputs, "-") != 0)
    throw UsageError("under an MPI launcher the inputs must be files, not -");
  // One machine may lack the device, and the ranks on the others must hear of it.
  Communicator(MPI_COMM_WORLD, {Device::cpu(), Transport::mpi}).together([&] { choose_device(request); });
  const bool is_named = request.device && request.device->find(':') != std::string::npos;
  const Communicator world(MPI_COMM_WORLD, {.device = is_named ? std::optional(default_device()) : std::nullopt});
  set_default_device(world.device());
  if (std::getenv("GABLE_THREADS") == nullptr) {
    const int share = static_cast<int>(std::thread::hardware_concurrency()) / world.local_size();
    set_cpu_threads(std::clamp(share, 1, cpu_threads()));
  }
  world.together([&] { protect_inputs(request); });
  world.together([&] { work(request, world); });
}

}  // namespace

SplitSource::SplitSource(const Request& request, const std::string& argument, const Communicator& world)
    : request_(request), argument_(argument), world_(world), side_(poisson_size(argument).value_or(0)) {
  if (side_ == 0) read({request.type});
}

void SplitSource::read(detail::Wanted wanted) {
  LoadOptions options = load_options(request_, argument_);
  if (std::filesystem::is_regular_file(argument_)) {
    Source source(request_, argument_);
    options.key = input_key(request_, source.is_archive());
    // Reading an entry of an .scp shows whether it lies in the output.
    if (source.reader().format() == Format::scp) source.read();
  }
  file_ = split::read(argument_, options, wanted, world_);
  require_room_for_vectors(argument_, file_->local, shape());
}

detail::Operand SplitSource::shape() const {
  if (!file_) return describe(type(), 2, 1, grid_->rows().rows(), grid_->rows().rows());
  detail::Operand whole = file_->local.shape;
  whole.shape[whole.rank == 1 ? detail::col_axis : detail::row_axis] = file_->rows.rows();
  return whole;
}

void SplitSource::convert(detail::DType type, bool dense) {
  if (side_ != 0) {
    grid_ = split::poisson(type, side_, world_);
    if (!dense) return;
    file_ = {grid_->rows(), contents_of(grid_->local_rows(Device::cpu()))};
  }
  const detail::Structure structure = dense ? detail::Structure::dense : file_->local.structure;
  file_->local = conform(std::move(file_->local), {type, structure}, argument_, request_.load.lossy);
}

void SplitSource::require_finite() const {
  if (file_) cli::require_finite(argument_, file_->local, file_->rows.first());
}

DenseCopy SplitSource::dense_copy() const {
  if (!file_) return {};
  const detail::Contents& own = file_->local;
  return {argument_, dense_limit(own.limit, shape(), own.entries() * world_.size()), own.shape};
}

SplitMatrix SplitSource::place(bool conjugate) {
  if (!file_) return *grid_;
  const detail::Operand& values = file_->local.values.operand;
  if (conjugate && is_complex(values.type)) assign(values, leaf(conjugated(values)));
  if (is_sparse()) return split::Sparse(file_->rows, std::move(file_->local));
  split::DenseStorage dense = split::place(std::move(*file_));
  dense.local.operand = as_columns(dense.local.operand);
  return dense;
}

split::RowsWriter open_split_output(const Request& request, const Communicator& world) {
  if (request.output == "-") return {world, "standard output", save_options(request), &std::cout};
  return {world, request.output, save_options(request)};
}

split::DenseStorage own_share(const detail::Operand& whole, const Communicator& world) {
  const Partition rows(world, whole.rows());
  return {rows, allocate_copy(slice("rows", whole, detail::row_axis, rows.first(), rows.count()), world.device())};
}

Report report_on(const Communicator& world) {
  return {{"device", world.device().name()},
          {"ranks", world.size()},
          {"transport", world.transport() == Transport::nccl ? "nccl" : "mpi"}};
}

// Every rank ends with the same error, which the first prints before any may exit.
int gable_run_on_ranks(const char* command, const Request& request) {
  int provided = 0, rank = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank != 0) {
    auto* silence = new Silence;  // the streams outlive this module's objects
    std::cout.rdbuf(silence);
    std::cerr.rdbuf(silence);
  }
  const int status = status_of(
      [&] { on_all_ranks(std::string_view(command) == "solve" ? solve_on_ranks : multiply_on_ranks, request); });
  std::cout.flush();
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  return status;
}

}  // namespace gable::cli
