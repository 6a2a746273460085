#include "common/files.hpp"
#include "common/report.hpp"

namespace gable::cli {

void convert(const Request& request) {
  const std::string& input = request.inputs[0];
  Source source(request, input);
  detail::Writer writer = open_output(request);
  const auto typed = [&](detail::Contents contents) {
    if (request.type || is_inexact(contents.type())) return contents;
    try {
      return conform(std::move(contents), {detail::DType::float64}, input_name(input), request.load.lossy);
    } catch (const FileError& error) {
      throw FileError(error.what() + std::string(", and --dtype int64 avoids it"));
    }
  };

  std::int64_t arrays = 0;
  if (source.is_archive() && writer.is_archive() && request.load.key.empty()) {
    for (detail::Reader& reader = source.reader(); reader.next(); ++arrays) {
      writer.write(reader.key(), typed(reader.read({request.type})));
    }
    writer.commit();
    source.wipe_progress();
  } else {
    write_result(request, writer, typed(source.read({request.type})));
    arrays = 1;
  }
  if (request.json)
    print(request, {{"output", request.output}, {"format", detail::name_of(writer.format())}, {"arrays", arrays}});
}

}  // namespace gable::cli
