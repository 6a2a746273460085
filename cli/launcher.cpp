#include "launcher.hpp"

#include <gable/device.hpp>

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

namespace gable::cli {

bool is_launched() {
  const char* allowed = std::getenv("GABLE_MPI");
  if (allowed != nullptr && std::string_view(allowed) == "0") return false;
  // Open MPI's mpirun, launchers that speak PMIx, and those of MPICH's family.
  return std::ranges::any_of(std::initializer_list<const char*>{"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_SIZE"},
                             [](const char* name) { return std::getenv(name) != nullptr; });
}

int run_on_ranks(const char* command, const Request& request) {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&default_device), &library);
  const auto path = std::filesystem::path(library.dli_fname).replace_filename("libgable-command-mpi.so");
  // Global, since some MPI libraries load parts of their own that expect to find them.
  void* module = dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL);
  void* run = module != nullptr ? dlsym(module, "gable_run_on_ranks") : nullptr;
  if (run != nullptr) return reinterpret_cast<decltype(&gable_run_on_ranks)>(run)(command, request);
  return fail_with(1, std::string("an MPI launcher started this, but Gable's part for MPI cannot be loaded: ") +
                          dlerror() + "; with GABLE_MPI=0 each process works alone");
}

}  // namespace gable::cli
