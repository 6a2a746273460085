// Kaldi's vectors of int32, such as alignments: those of its BasicVectorHolder, and of WriteIntegerVector in a model.
#include <charconv>
#include <cstring>

#include "io/kaldi/object.hpp"
#include "io/text/numbers.hpp"
#include "io/text/text.hpp"

namespace gable::detail::io {
namespace {

constexpr char integer_width = sizeof(std::int32_t);

}  // namespace

Contents read_binary_integers(Input& in, bool in_model) {
  const std::int64_t count = read_kaldi_size(in);
  const std::int64_t start = in.position();
  const std::int64_t step = in_model ? integer_width : 1 + integer_width;
  Buffer bytes =
      in.read_announced(static_cast<double>(count * step), "a vector of " + counted(count, "integer", "integers"));
  if (in_model) return dense_contents(laid_over(describe(DType::int32, 1, 1, 1, count), std::move(bytes)));

  Storage vector = in.allocate_list(DType::int32, count);
  const char* element = static_cast<const char*>(bytes.data());
  for (std::int64_t k = 0; k < count; ++k, element += step) {
    if (*element != integer_width) in.fail("byte {}: this is no element of a vector of integers", start + k * step);
    std::memcpy(data_of<std::int32_t>(vector) + k, element + 1, integer_width);
  }
  // Lists of lists and of pairs open in the same way, and then go on.
  if (in.peek() == integer_width) {
    in.fail("byte {}: this is more than a vector of integers: posteriors and nested lists are not arrays",
            in.position());
  }
  return dense_contents(std::move(vector));
}

Contents read_text_integers(Input& in) {
  std::vector<std::int32_t> values;
  while (in.peek() != Input::end && !is_line_end(in.peek())) {
    std::string token = take_kaldi_token(in);
    if (token.empty()) token = static_cast<char>(in.peek());
    const char* end = token.data() + token.size();
    const auto [stop, error] = std::from_chars(token.data(), end, values.emplace_back());
    if (stop != end || error != std::errc()) {
      in.fail("{}: {} is no int32, and Kaldi's other arrays have brackets", in.place(), shown(token));
    }
    while (is_blank(in.peek())) in.get();
    if (values.size() % (1 << 20) == 0) in.require_parsed(values.size() * integer_width, "the vector");
  }
  if (in.peek() == '\r') in.get();
  if (in.peek() == '\n') in.get();
  in.report_progress();
  Storage vector = in.allocate_list(DType::int32, std::ssize(values));
  std::ranges::copy(values, data_of<std::int32_t>(vector));
  return dense_contents(std::move(vector));
}

void write_integers(Output& out, const Contents& vector, const SaveOptions& options) {
  const auto* values = data_of<const std::int32_t>(vector.values);
  if (options.text) {
    write_each(out, vector.entries(), [&](std::string& text, std::int64_t k) {
      append_integer(text, values[k]);
      text += ' ';
    });
    return out.write("\n");
  }
  if (!options.embedded) out.write({"\0B", 2});
  out.write_value(integer_width);
  out.write_value(static_cast<std::int32_t>(vector.entries()));
  if (options.embedded) return out.write(bytes_of(vector.values));
  write_each(out, vector.entries(), [&](std::string& bytes, std::int64_t k) {
    bytes += integer_width;
    bytes.append(reinterpret_cast<const char*>(values + k), integer_width);
  });
}

}  // namespace gable::detail::io
