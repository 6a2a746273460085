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

}  // namespace

std::vector<Backend*> open_plugin(const char* name) {
  const std::string_view chosen = environment("GABLE_PLUGIN_DIR");
  const auto path = (chosen.empty() ? library_folder() : chosen) / fmt::format("libgable-{}.so", name);
  if (std::error_code ignored; !std::filesystem::exists(path, ignored)) {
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
