#include "common/files.hpp"

#include <algorithm>
#include <charconv>
#include <iostream>

#include "common/overwriting.hpp"

namespace gable::cli {
namespace {

/// --format goes to each -, and to an output whose ending says nothing. Only otherwise is it for the input files.
bool output_takes_format(const Request& request) {
  return !request.output.empty() && request.save.format == Format::automatic &&
         detail::format_of_path(request.output) == Format::automatic;
}

Format input_format(const Request& request, const std::string& argument) {
  const bool taken = output_takes_format(request) || std::ranges::count(request.inputs, "-") != 0;
  return argument == "-" || !taken ? request.format : Format::automatic;
}

Format output_format(const Request& request) {
  if (output_takes_format(request)) return request.format;
  return request.save.format != Format::automatic ? request.save.format : detail::format_of_path(request.output);
}

}  // namespace

std::optional<std::int64_t> poisson_size(const std::string& argument) {
  constexpr std::string_view prefix = "poisson:";
  if (!argument.starts_with(prefix)) return std::nullopt;
  std::int64_t n = 0;
  const char* end = argument.data() + argument.size();
  if (std::from_chars(argument.data() + prefix.size(), end, n).ptr != end || n < 1) {
    throw UsageError("'" + argument + "' needs a positive number of grid points, as in poisson:64");
  }
  return n;
}

std::string input_name(const std::string& argument) { return argument == "-" ? "standard input" : argument; }

LoadOptions load_options(const Request& request, const std::string& argument) {
  LoadOptions options = request.load;
  options.format = input_format(request, argument);
  return options;
}

std::string input_key(const Request& request, bool is_archive) {
  const bool key_is_elsewhere =
      request.inputs.size() > 1 || output_format(request) == Format::ark || output_format(request) == Format::npz;
  return is_archive || !key_is_elsewhere ? request.load.key : "";
}

SaveOptions save_options(const Request& request) {
  SaveOptions options = request.save;
  options.format = output_format(request);
  if (request.output == "-" && options.format == Format::automatic) throw UsageError("standard output needs --format");
  // A result goes into an archive under --key. Without that it has a key of its own, and is all of the file.
  options.truncate = request.load.key.empty();
  options.key = options.format == Format::ark && request.load.key.empty() ? "matrix" : request.load.key;
  return options;
}

Source::Source(const Request& request, const std::string& argument)
    : request_(request), argument_(argument), progress_("reading " + input_name(argument)) {
  if (poisson_size(argument)) return;
  const LoadOptions options = load_options(request, argument);
  if (argument == "-") {
    reader_.emplace(std::cin, input_name(argument), true, options, &progress_);
  } else {
    reader_.emplace(argument, options, &progress_);
  }
}

detail::Contents Source::read(const detail::Wanted& wanted) {
  if (!reader_) {
    const detail::Csr matrix = detail::poisson(detail::DType::float64, *poisson_size(argument_), Device::cpu());
    return conform(contents_of(matrix), wanted, argument_, false);
  }
  detail::Contents contents = reader_->read_chosen(input_key(request_, is_archive()), wanted);
  progress_.wipe();
  protect_listed_file();
  return contents;
}

detail::Contents Source::read_entry(const detail::Wanted& wanted) {
  detail::Contents contents = reader_->read(wanted);
  protect_listed_file();
  return contents;
}

void Source::protect_listed_file() {
  const std::string listed = reader_->listed_path();
  if (listed != std::exchange(last_listed_, listed)) protect_input(request_, listed);
}

detail::Writer open_output(const Request& request) {
  const SaveOptions options = save_options(request);
  if (request.output != "-") return {request.output, options};
  return {std::cout, "standard output", options};
}

void write_result(const Request& request, detail::Writer& writer, detail::Contents contents) {
  writer.save(save_options(request).key, std::move(contents));
}

void require_room_for_vectors(const std::string& argument, const detail::Contents& contents,
                              const detail::Operand& whole) {
  if (contents.structure == detail::Structure::dense && !whole.empty()) return;
  const auto side = static_cast<double>(std::max(whole.rows(), whole.cols()));
  require_memory(input_name(argument), contents.limit, 2 * side * sizeof(double),
                 "the vectors for a " + shape_text(whole) + " matrix");
}

detail::Contents unpacked(const Request& request, const std::string& argument, detail::Contents contents,
                          std::optional<detail::DType> type) {
  using detail::Structure;
  const Structure structure = contents.structure == Structure::sparse ? Structure::sparse : Structure::dense;
  return conform(std::move(contents), {type, structure}, input_name(argument), request.load.lossy);
}

}  // namespace gable::cli
