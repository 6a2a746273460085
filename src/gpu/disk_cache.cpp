#include "gpu/disk_cache.hpp"

#include <gable/detail/profile.hpp>

#include <unistd.h>
#include <zlib.h>

#include <filesystem>
#include <fstream>
#include <optional>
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

}  // namespace

std::string binary_of(const GpuBackend& backend, const Source& source) {
  const auto start = std::chrono::steady_clock::now();
  const auto seconds = [&] { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(); };
  const std::string key = fmt::format("{}\n{}\ncontract {}\n{}\n{}", backend.compiler_identity(),
                                      backend.card().architecture, source.contract, source.text.size(), source.text);
  const fs::path folder = cache_folder();
  const fs::path path = folder / fmt::format("{:016x}.kernel", std::hash<std::string>{}(key));
  if (auto cached = folder.empty() ? std::nullopt : read_entry(path, key)) {
    record_event(Event::cache_load, seconds());
    return *std::move(cached);
  }
  std::string binary = backend.compile(source);
  if (!folder.empty()) write_entry(path, key, binary);
  record_event(Event::compilation, seconds());
  return binary;
}

}  // namespace gable::detail::gpu
