#include "io/bytes/file.hpp"

namespace gable::detail {
namespace {

std::string spelled_as_field(std::string_view name, std::string_view value) {
  if (value.empty()) return fmt::format("`{}`", name);
  if (name == "dtype") return fmt::format("an array of {}", value);
  const bool is_character = value.size() == 1 && (value[0] < '0' || value[0] > '9');
  return is_character ? fmt::format("`{} = '{}'`", name, value) : fmt::format("`{} = {}`", name, value);
}

std::atomic<OptionSpelling> option_spelling = spelled_as_field;

}  // namespace

void spell_options_with(OptionSpelling spelling) { option_spelling = spelling; }

std::string io::option(std::string_view name, std::string_view value) { return option_spelling.load()(name, value); }

}  // namespace gable::detail
