#pragma once

#include <span>
#include <string>
#include <string_view>

#include "gpu/backend.hpp"

namespace gable::detail::gpu {

struct EmbeddedFile {
  std::string_view path;  ///< under src/
  std::string_view text;
};

/// The text of src/gpu/kernels and src/portable, which the build puts into each plug-in.
std::span<const EmbeddedFile> embedded_files();

/// `text` after the card's target.cuh, with each `#include "..."` replaced by that embedded file, once.
std::string whole_source(const Card& card, std::string_view text);

/// Whether such a source has the embedded file `path` in it.
bool includes(std::string_view source, std::string_view path);

}  // namespace gable::detail::gpu
