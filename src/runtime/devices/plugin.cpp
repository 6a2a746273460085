#include <dlfcn.h>

#include <filesystem>

#include "runtime/devices/devices.hpp"
#include "runtime/environment.hpp"
#include "runtime/fail.hpp"

namespace gable::detail {
namespace {

std::filesystem::path find_library_folder() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&find_library_folder), &library);
  std::error_code ignored;
  return std::filesystem::absolute(library.dli_fname, ignored).parent_path();
}

/// Found on loading, since the path may be relative and the program may change its folder.
const std::filesystem::path& library_folder() {
  static const auto* folder = new std::filesystem::path(find_library_folder());
  return *folder;
}
[[maybe_unused]] const std::filesystem::path& found_on_loading = library_folder();

std::filesystem::path plugin_path(const char* name) {
  const std::string_view chosen = environment("GABLE_PLUGIN_DIR");
  return (chosen.empty() ? library_folder() : chosen) / fmt::format("libgable-{}.so", name);
}

bool is_there(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

}  // namespace

bool is_gpu_expected(const char* name) {
  const bool is_cuda = std::string_view(name) == "cuda";
  // NOLINTNEXTLINE(concurrency-mt-unsafe): set but empty is what hides the cards
  const char* visible = std::getenv(is_cuda ? "CUDA_VISIBLE_DEVICES" : "HIP_VISIBLE_DEVICES");
  if (visible != nullptr && (*visible == 0 || *visible == '-')) return false;
  return is_there(plugin_path(name)) && is_there(is_cuda ? "/dev/nvidiactl" : "/dev/kfd");
}

OpenedDevices open_plugin(const char* name) {
  const auto path = plugin_path(name);
  if (!is_there(path)) {
    fail<DeviceError>("the plug-in {} is missing, as when Gable is built without that toolkit", path.string());
  }
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) fail<DeviceError>("the plug-in {} cannot be loaded: {}", path.string(), dlerror());
  const auto* plugin = static_cast<const Plugin*>(dlsym(library, "gable_plugin"));
  if (plugin == nullptr) fail<DeviceError>("{} is not a Gable plug-in", path.string());
  if (std::string_view(plugin->version) != GABLE_VERSION) {
    fail<DeviceError>("the plug-in {} is version {}, but the library is " GABLE_VERSION, path.string(),
                      plugin->version);
  }
  return plugin->open();
}

}  // namespace gable::detail
