#include <cstring>
#include <filesystem>

#include "common/files.hpp"
#include "common/overwriting.hpp"
#include "common/report.hpp"

namespace gable::cli {
namespace {

using detail::Contents;

bool is_kaldis(Format format) { return format == Format::kaldi || format == Format::ark || format == Format::scp; }

/// Integers become float64 unless --dtype says otherwise, but Kaldi's vectors of integers are a type of their own.
Contents in_default_type(const Request& request, Contents contents, bool for_kaldi) {
  if (request.type || is_inexact(contents.type()) || (for_kaldi && is_integer(contents.type()))) return contents;
  try {
    return conform(std::move(contents), {detail::DType::float64}, input_name(request.inputs[0]), request.load.lossy);
  } catch (const FileError& error) {
    throw FileError(error.what() + std::string(", and --dtype int64 avoids it"));
  }
}

/// A file may be written over itself only where it will still hold all that it does now.
class InPlace {
 public:
  InPlace(const Request& request, Source& source, const detail::Writer& writer) : request_(request), source_(source) {
    if (is_standard_output(request.output) || request.output.starts_with("/dev/")) refuse("");
    if (source.reader().format() != writer.format()) refuse("its format");
    if (request.load.lossy) refuse("what --lossy allows");
    if (writer.format() == Format::matrix_market) refuse("any comments and symmetry");
    if (source.is_archive() && !writer.is_archive()) refuse("the rest of the model");
    if (writer.format() == Format::npz && !source.is_archive()) refuse("the form in which SciPy saved it");
    const std::filesystem::path index = std::filesystem::path(request.output).replace_extension(".scp");
    std::error_code absent;
    if (writer.format() == Format::ark && request.load.key.empty() && request.save.index.empty() &&
        exists(index, absent)) {
      refuse("the offsets in " + index.string() + ", unless --index names that");
    }
  }

  /// `own`, which is as the file has it, in the type of --dtype.
  Contents kept_whole(Contents own) const {
    if (own.rounded) refuse("digits of its long doubles");
    if (const auto table = source_.table(); table && !is_numbers_alone(*table)) refuse("what is not its numbers");
    if (!request_.type || request_.type == own.type()) return own;
    const auto borrowed = [](const Contents& a) { return Contents{a.structure, a.shape, {a.values.operand, {}}}; };
    const std::string name = input_name(request_.inputs[0]);
    Contents result = conform(borrowed(own), {request_.type}, name, true);
    const Contents back = conform(borrowed(result), {own.type()}, name, true);
    const auto bytes = static_cast<std::size_t>(own.values.operand.bytes());
    if (bytes > 0 && std::memcmp(back.values.operand.data, own.values.operand.data, bytes) != 0) {
      refuse(std::string("what ") + name_of(*request_.type) + " cannot hold");
    }
    return result;
  }

 private:
  bool is_numbers_alone(const detail::TableReading& table) const {
    return !table.header && !request_.load.table.missing &&
           table.skipped_lines + table.titles + table.comments + table.blank_lines + table.empty_rows +
                   table.empty_columns + table.label_columns + table.other_columns ==
               0;
  }

  [[noreturn]] void refuse(const std::string& loss) const {
    refuse_overwriting(request_.inputs[0], request_.output, loss);
  }

  const Request& request_;
  const Source& source_;
};

}  // namespace

void convert(const Request& request) {
  const std::string& input = request.inputs[0];
  const bool is_file = !poisson_size(input);
  if (is_file && is_same_file(input, request.save.index)) refuse_overwriting(input, request.save.index);
  Source source(request, input);
  detail::Writer writer = open_output(request);
  std::optional<InPlace> in_place;
  if (is_file && is_same_file(input, request.output)) in_place.emplace(request, source, writer);

  const detail::Wanted wanted = {in_place ? std::nullopt : request.type};
  const bool for_kaldi = is_kaldis(writer.format()) || (is_file && is_kaldis(source.reader().format()));
  const auto typed = [&](Contents contents) {
    return in_place ? in_place->kept_whole(std::move(contents))
                    : in_default_type(request, std::move(contents), for_kaldi);
  };
  std::int64_t arrays = 0;
  if (source.is_archive() && writer.is_archive() && request.load.key.empty()) {
    for (detail::Reader& reader = source.reader(); reader.next(); ++arrays) {
      writer.write(reader.key(), typed(source.read_entry(wanted)));
    }
    writer.commit();
    source.wipe_progress();
  } else {
    write_result(request, writer, typed(source.read(wanted)));
    arrays = 1;
  }

  Report report = Report::object();
  if (request.json)
    report = {{"output", request.output}, {"format", detail::name_of(writer.format())}, {"arrays", arrays}};
  if (const auto table = source.table()) add_reading(request, *table, report);
  print(request, report);
}

}  // namespace gable::cli
