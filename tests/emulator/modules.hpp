#pragma once

#include <filesystem>
#include <fstream>
#include <sstream>

#include "gpu/backend.hpp"

// Kernel source as shared objects, by way of the host's compiler.
namespace gable::emulator {

std::string compiler_identity();

/// The shared object, with its source.
std::string compile(const detail::gpu::Source& source);

/// Writes both into `folder`, as HASH.so and HASH.cu, and opens the first. The folder thus records every kernel that a
/// run used, whether or not it came from the cache.
void* load(const std::string& binary, const std::filesystem::path& folder);

inline std::string read_file(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

}  // namespace gable::emulator
