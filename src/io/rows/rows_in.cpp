#include <algorithm>
#include <cstring>
#include <filesystem>

#include "io/arrays/conform.hpp"
#include "io/formats.hpp"
#include "io/rows/row_choice.hpp"

namespace gable::detail {
namespace io {
namespace {

Axis split_axis(const Operand& shape) { return shape.rank < 2 ? col_axis : row_axis; }

/// `count` elements of `all` from `first` on, as an array of `shape`.
Storage copied_run(const File& file, const Storage& all, std::int64_t first, const Operand& shape) {
  // These elements are in memory already.
  Storage run = file.limited_to({}).allocate(shape);
  std::copy_n(data_of<const char>(all) + first * shape.element_size, shape.bytes(), data_of<char>(run));
  return run;
}

Contents only_rows(const File& file, const Contents& all, RowRange range) {
  Operand shape = all.shape;
  shape.shape[split_axis(shape)] = range.count;
  if (all.structure == Structure::dense) {
    return dense_contents(copied_run(file, all.values, range.first * (shape.rank < 2 ? 1 : shape.cols()), shape));
  }
  const auto* positions = data_of<const std::int64_t>(all.positions);
  const auto start_of_row = [&](std::int64_t row) {
    const auto is_before = [&](std::int64_t position) { return position >> all.column_bits < row; };
    return std::partition_point(positions, positions + all.entries(), is_before) - positions;
  };
  const std::int64_t first = start_of_row(range.first);
  const std::int64_t count = start_of_row(range.end()) - first;
  Contents rows{Structure::sparse, shape, copied_run(file, all.values, first, describe(all.type(), 1, 1, 1, count)),
                file.allocate_list(DType::int64, count), all.column_bits};
  std::transform(positions + first, positions + first + count, data_of<std::int64_t>(rows.positions),
                 [&](std::int64_t position) { return position - (range.first << all.column_bits); });
  return rows;
}

void refuse_batch(const File& file, const Operand& shape) {
  if (shape.rank == 3) file.fail("the array is {}, and a batch cannot be split by rows", dimensions(shape));
}

Contents read_all_for_some(Reader& reader, File file, const LoadOptions& options, const Wanted& wanted,
                           RowChoice& choice) {
  Contents all = reader.read_chosen(options.key, {wanted.type});
  file.set_limit(all.limit);
  refuse_batch(file, all.shape);
  if (all.structure != Structure::sparse || wanted.rank == 1) {
    all = to_structure(file, std::move(all), Structure::dense);
    const int rank = wanted.rank.value_or(std::max<int>(all.shape.rank, 1));
    all = to_rank(file, std::move(all), rank);
  }
  choice.settle(all.shape.shape[split_axis(all.shape)]);
  Contents rows = only_rows(file, all, choice.range);
  rows.limit = file.limit();
  return rows;
}

}  // namespace

Buffer read_chosen_bytes(Input& in, Operand& shape, std::int64_t item_size, bool fortran_order, RowChoice& choice) {
  refuse_batch(in, shape);
  const std::string what = fmt::format("a {} array", dimensions(shape));
  const double whole = element_count(shape, 1) * static_cast<double>(item_size);
  if (whole > 0x1p62) in.fail("{} is too large", what);
  const std::int64_t start = in.position();
  const std::int64_t size = shape.size() * item_size;
  const auto seek = [&](std::int64_t offset) {
    if (!in.seek(start + offset)) in.fail("the file is truncated: {} needs {} bytes", what, size);
  };
  if (in.remaining()) seek(size);

  shape.rank = std::max<std::uint8_t>(shape.rank, 1);
  choice.settle(shape.shape[split_axis(shape)]);
  shape.shape[split_axis(shape)] = choice.range.count;
  const std::int64_t cols = shape.rank == 1 ? 1 : shape.cols();
  const std::int64_t runs = shape.empty() ? 0 : fortran_order ? cols : 1;
  const std::int64_t row_bytes = fortran_order ? item_size : cols * item_size;
  const std::int64_t run_bytes = choice.range.count * row_bytes;
  in.require_memory(static_cast<double>(runs * run_bytes), "these rows of " + what);
  in.require_inflation(static_cast<double>(size));
  Buffer bytes(runs * run_bytes, Device::cpu());
  for (std::int64_t run = 0; run < runs; ++run) {
    seek((run * choice.total + choice.range.first) * row_bytes);
    in.read_exactly(static_cast<char*>(bytes.data()) + run * run_bytes, run_bytes, what);
  }
  seek(size);
  if (in.peek() != Input::end) in.fail("byte {}: more data follows the array", in.position());
  return bytes;
}

MarketSieve::MarketSieve(const MarketHeader& header, RowRange range)
    : header_(header), range_(range), row_(header.symmetry == Symmetry::skew ? 1 : 0) {}

Word MarketSieve::next_array_position() {
  const auto position = static_cast<Word>(row_ << header_.column_bits | col_);
  if (++row_ < header_.shape.rows()) return position;
  ++col_;
  row_ = header_.symmetry == Symmetry::general ? 0 : header_.symmetry == Symmetry::skew ? col_ + 1 : col_;
  return position;
}

void MarketSieve::sift(std::vector<Word>& words) {
  const Word column_mask = (Word{1} << header_.column_bits) - 1;
  const int values = std::max(header_.value_count, 1);
  std::vector<Word> kept;
  for (auto word = words.begin(); word != words.end(); word += values) {
    const Word position = header_.coordinate ? *word++ : next_array_position();
    const bool mirrored = header_.symmetry != Symmetry::general && range_.holds(position & column_mask);
    if (!mirrored && !range_.holds(position >> header_.column_bits)) continue;
    kept.push_back(position);
    kept.insert(kept.end(), word, word + values);
  }
  words.assign(kept.begin(), kept.end());
}

Contents MarketSieve::finish(const File& file, WordRuns runs) const {
  Contents rows = assemble(file, header_.shape, header_.symmetry, std::move(runs));
  rows = only_rows(file, rows, range_);
  return to_structure(file, std::move(rows), header_.coordinate ? Structure::sparse : Structure::dense);
}

}  // namespace io

SomeRows read_rows(const std::string& path, const LoadOptions& options, const Wanted& wanted,
                   const ChooseRows& choose) {
  const io::File file = io::File::to_load(path, options);
  if (std::error_code absent; std::filesystem::is_other(path, absent)) {
    file.fail("each rank opens the file for itself, so it cannot be a pipe or a device");
  }
  Reader reader(path, options);
  io::RowChoice choice{choose};
  std::optional<Contents> rows;
  if (options.key.empty() && (reader.format() == Format::npy || reader.format() == Format::matrix_market)) {
    const std::unique_ptr<io::Input> in = io::Input::open(file, path);
    rows =
        reader.format() == Format::npy ? io::read_npy(*in, &choice) : io::read_matrix_market(*in, wanted.type, &choice);
    const bool needs_turning =
        wanted.rank == 1 ? rows->shape.rank == 2 && rows->cols() != 1 : wanted.rank == 2 && rows->shape.rank == 1;
    if (needs_turning && wanted.rank == 1 && choice.total > 1) {
      file.fail("the array is {}x{}, which is not a vector", choice.total, rows->cols());
    }
    // A vector that lies the other way is small, as a matrix goes.
    if (needs_turning) rows.reset();
  }
  if (rows) {
    rows->limit = file.limit();
  } else {
    rows = io::read_all_for_some(reader, file, options, wanted, choice);
  }
  const std::string name = choice.range.first == 0 ? path : fmt::format("{}, after row {}", path, choice.range.first);
  return {conform(std::move(*rows), wanted, name, options.lossy), choice.total};
}

}  // namespace gable::detail
