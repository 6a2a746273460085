#include "gpu/source.hpp"

#include <algorithm>
#include <set>

#include "gpu/vendor/options.hpp"
#include "runtime/fail.hpp"

namespace gable::detail::gpu {
namespace {

std::string start_of(std::string_view path) { return fmt::format("#line 1 \"{}\"\n", path); }

class Expander {
 public:
  std::string output;

  void include(std::string_view path) {
    if (!included_.insert(path).second) return;
    const auto file = std::ranges::find(embedded_files(), path, &EmbeddedFile::path);
    if (file == embedded_files().end()) fail<Error>("the kernel file {} is not in the plug-in", path);
    expand(path, file->text);
  }

  /// Keeps the line numbers, for the compiler's messages and the profiler.
  void expand(std::string_view path, std::string_view text) {
    constexpr std::string_view directive = "#include \"";
    output += start_of(path);
    for (int number = 1; !text.empty(); ++number) {
      const std::string_view line = text.substr(0, text.find('\n'));
      text.remove_prefix(std::min(line.size() + 1, text.size()));
      if (line.starts_with(directive)) {
        include(line.substr(directive.size(), line.find('"', directive.size()) - directive.size()));
        output += fmt::format("#line {} \"{}\"\n", number + 1, path);
      } else {
        if (line != "#pragma once") output += line;
        output += '\n';
      }
    }
  }

 private:
  std::set<std::string_view> included_;
};

}  // namespace

std::string whole_source(const Card& card, std::string_view text) {
  Expander expander;
  expander.output = target_definitions(card.warp_size, card.compute_capability);
  expander.include("gpu/kernels/target.cuh");
  expander.expand("generated", text);
  return std::move(expander.output);
}

bool includes(std::string_view source, std::string_view path) {
  return source.find(start_of(path)) != std::string_view::npos;
}

}  // namespace gable::detail::gpu
