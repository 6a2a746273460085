#include <gable/detail/parallel.hpp>

#include <cmath>
#include <iostream>

#include "common/files.hpp"
#include "common/report.hpp"

namespace gable::cli {
namespace {

/// In long double, whose range holds the square of any double.
struct Totals {
  long double real = 0;
  long double imaginary = 0;
  long double squares = 0;
};

template <class Part>
Totals add_up(const detail::Operand& values) {
  constexpr std::int64_t grain = 1 << 14;
  const std::int64_t parts = is_complex(values.type) ? 2 : 1;
  const Part* x = static_cast<const Part*>(values.data);
  std::vector<Totals> partials((values.size() + grain - 1) / grain);
  detail::parallel_ranges(values.size(), grain, [&](std::int64_t first, std::int64_t last) {
    // The parts go in pairs, which halves the chains of additions, and keeps a complex number's two apart.
    long double even = 0;
    long double odd = 0;
    long double squares = 0;
    const auto add = [&](long double a, long double b) {
      even += a;
      odd += b;
      squares += a * a + b * b;
    };
    std::int64_t k = first * parts;
    for (; k + 1 < last * parts; k += 2) add(x[k], x[k + 1]);
    if (k < last * parts) add(x[k], 0);
    partials[first / grain] = parts == 2 ? Totals{even, odd, squares} : Totals{even + odd, 0, squares};
  });
  Totals all;
  for (const Totals& sums : partials)
    all = {all.real + sums.real, all.imaginary + sums.imaginary, all.squares + sums.squares};
  return all;
}

Totals totals_of(const detail::Operand& values) {
  using enum detail::DType;
  if (values.type == boolean) return add_up<bool>(values);
  if (values.type == float16) return add_up<half>(values);
  if (values.type == int32) return add_up<std::int32_t>(values);
  if (values.type == int64) return add_up<std::int64_t>(values);
  return values.type == float32 || values.type == complex64 ? add_up<float>(values) : add_up<double>(values);
}

void list_keys(const Request& request, Source& source) {
  Report keys = Report::array();
  while (source.reader().next()) {
    if (request.json) {
      keys.push_back(source.reader().key());
    } else {
      source.wipe_progress();
      std::cout << printable(source.reader().key()) << '\n';
    }
  }
  source.wipe_progress();
  if (request.json) print(request, {{"format", source.format()}, {"keys", keys}});
}

}  // namespace

void info(const Request& request) {
  Source source(request, request.inputs[0]);
  if (source.is_archive() && request.load.key.empty()) return list_keys(request, source);
  detail::Contents a = source.read({request.type});
  constexpr const char* structures[] = {"dense", "sparse", "packed", "packed"};
  Report report = {{"format", source.format()},
                   {"storage", structures[static_cast<int>(a.structure)]},
                   {"dtype", name_of(a.type())}};
  a = unpacked(request, request.inputs[0], std::move(a));
  const Totals totals = totals_of(a.values.operand);
  report["shape"] = std::vector(std::end(a.shape.shape) - a.shape.rank, std::end(a.shape.shape));
  report["rows"] = a.shape.count() * a.rows();
  report["cols"] = a.cols();
  report["entries"] = a.entries();
  report["sum"] = number(static_cast<double>(totals.real));
  if (is_complex(a.type())) report["sum_imag"] = number(static_cast<double>(totals.imaginary));
  report["frobenius"] = number(static_cast<double>(std::sqrt(totals.squares)));
  if (const auto table = source.table()) add_reading(request, *table, report);
  print(request, report);
}

}  // namespace gable::cli
