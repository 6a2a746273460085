#include "gpu/disk_cache.hpp"

#include <gable/detail/profile.hpp>

#include <unistd.h>
#include <zlib.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "runtime/environment.hpp"
#include "runtime/fail.hpp"

// An entry is named by a hash of its key, and holds the whole key, the binary, and eight hex digits of the binary's
// CRC-32. So neither two keys with one hash nor a damaged file can give a wrong kernel.
namespace gable::detail::gpu {
namespace {

namespace fs = std::filesystem;

/// Empty if the user has no folder of their own.
fs::path cache_folder() {
  if (const auto chosen = environment("GABLE_CACHE_DIR"); !chosen.empty()) return chosen;
  if (const auto caches = environment("XDG_CACHE_HOME"); !caches.empty()) return fs::path(caches) / "gable";
  const auto home = environment("HOME");
  return home.empty() ? fs::path() : fs::path(home) / ".cache/gable";
}

std::string checksum(std::string_view binary) {
  return fmt::format("{:08x}", crc32_z(0, reinterpret_cast<const Bytef*>(binary.data()), binary.size()));
}

std::optional<std::string> read_entry(const fs::path& path, const std::string& key) {
  std::ostringstream stream;
  stream << std::ifstream(path, std::ios::binary).rdbuf();
  const std::string_view entry = stream.view();
  constexpr std::size_t digits = 8;
  if (entry.size() <= key.size() + digits || !entry.starts_with(key)) return {};
  std::string binary(entry.substr(key.size(), entry.size() - key.size() - digits));
  if (!entry.ends_with(checksum(binary))) return {};
  return binary;
}

void write_entry(const fs::path& path, const std::string& key, const std::string& binary) {
  std::error_code error;
  fs::create_directories(path.parent_path(), error);
  std::string draft = path.string() + ".XXXXXX";
  const int descriptor = mkstemp(draft.data());
  if (descriptor < 0) return;
  const std::string entry = key + binary + checksum(binary);
  const bool whole = write(descriptor, entry.data(), entry.size()) == std::ssize(entry);
  if (close(descriptor) != 0 || !whole || rename(draft.c_str(), path.c_str()) != 0) fs::remove(draft, error);
}

struct Entry {
  Entry(const GpuBackend& backend, const Source& source)
      : key(fmt::format("{}\n{}\ncontract {}\n{}\n{}", backend.compiler_identity(), backend.card().architecture,
                        source.contract, source.text.size(), source.text)),
        path(cache_folder()) {
    if (!path.empty()) path /= fmt::format("{:016x}.kernel", std::hash<std::string>{}(key));
  }

  double age() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(); }

  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
  std::string key;
  fs::path path;  ///< empty if there is no cache
};

}  // namespace

std::optional<std::string> cached_binary(const GpuBackend& backend, const Source& source) {
  const Entry entry(backend, source);
  auto binary = read_entry(entry.path, entry.key);
  if (binary) record_event(Event::cache_load, entry.age());
  return binary;
}

std::string compile_and_cache(const GpuBackend& backend, const Source& source) {
  const Entry entry(backend, source);
  std::string binary = backend.compile(source);
  if (!entry.path.empty()) write_entry(entry.path, entry.key, binary);
  record_event(Event::compilation, entry.age());
  return binary;
}

}  // namespace gable::detail::gpu
