#include <gable/detail/parallel.hpp>

#include <algorithm>

#include "io/arrays/conform.hpp"
#include "io/arrays/element_types.hpp"

namespace gable::detail::io {
namespace {

template <class T>
Contents expanded(const File& file, const Contents& a) {
  Storage dense = file.limited_to(dense_limit(file.limit(), a.shape, a.entries())).allocate(a.shape);
  T* to = data_of<T>(dense);
  const T* from = data_of<T>(a.values);
  const std::int64_t cols = a.cols();
  parallel_ranges(dense.operand.size(), 1 << 18,
                  [&](std::int64_t first, std::int64_t last) { std::fill(to + first, to + last, T()); });
  if (a.structure == Structure::sparse) {
    for (std::int64_t k = 0; k < a.entries(); ++k) to[a.row_of(k) * cols + a.col_of(k)] = from[k];
  } else {
    for (std::int64_t i = 0; i < cols; ++i) {
      for (std::int64_t j = 0; j <= i; ++j, ++from) {
        to[i * cols + j] = *from;
        if (a.structure == Structure::symmetric) to[j * cols + i] = *from;
      }
    }
  }
  return dense_contents(std::move(dense));
}

template <class T>
Contents without_zeros(const File& file, const Contents& a) {
  const T* from = data_of<T>(a.values);
  const std::int64_t count = a.entries() - std::count(from, from + a.entries(), T());
  Contents sparse{Structure::sparse, a.shape, file.allocate_list(a.type(), count),
                  file.allocate_list(DType::int64, count), column_bits_for(file, a.shape)};
  for (std::int64_t k = 0, kept = 0; kept < count; ++k) {
    if (from[k] == T()) continue;
    data_of<T>(sparse.values)[kept] = from[k];
    data_of<std::int64_t>(sparse.positions)[kept++] = (k / a.cols()) << sparse.column_bits | (k % a.cols());
  }
  return sparse;
}

template <class T>
Contents lower_triangle(const File& file, const Contents& a, Structure structure) {
  const std::int64_t n = a.rows();
  if (a.cols() != n) file.fail("a packed matrix is square, and this one is {}", dimensions(a.shape));
  Contents packed{structure, a.shape, file.allocate_list(a.type(), n * (n + 1) / 2)};
  const bool symmetric = structure == Structure::symmetric;
  const T* from = data_of<T>(a.values);
  T* to = data_of<T>(packed.values);
  const auto is_nan = [](const T& x) { return std::isnan(std::real(Computing<T>(x))); };
  for (std::int64_t i = 0; i < n; ++i) {
    for (std::int64_t j = 0; j <= i; ++j) {
      const T below = *to++ = from[i * n + j];
      const T above = from[j * n + i];
      if (i == j || file.lossy() || above == (symmetric ? below : T())) continue;
      if (symmetric && is_nan(above) && is_nan(below)) continue;
      file.fail("row {}, column {}: the matrix is not {}; {} takes its lower triangle", j + 1, i + 1,
                symmetric ? "symmetric" : "lower triangular", option("lossy"));
    }
  }
  return packed;
}

template <class T>
void reverse_axes(const T* from, const Storage& to) {
  constexpr std::int64_t tile = 64;
  const Operand& a = to.operand;
  const std::int64_t lines = a.count() * a.rows();
  // Line l of the source's order is row l / count of item l % count.
  parallel_ranges(lines, tile * std::max<std::int64_t>(1, 1024 / a.cols()), [&](std::int64_t first, std::int64_t last) {
    for (std::int64_t start = 0; start < a.cols(); start += tile) {
      const std::int64_t stop = std::min(start + tile, a.cols());
      for (std::int64_t line = first; line < last; ++line) {
        T* row = data_of<T>(to) + line % a.count() * a.item_stride() + line / a.count() * a.row_stride();
        for (std::int64_t j = start; j < stop; ++j) row[j] = from[j * lines + line];
      }
    }
  });
}

Contents reshaped_contents(Contents a, int rank, std::int64_t rows, std::int64_t cols) {
  void* data = a.values.operand.data;
  Storage values = laid_over(describe(a.type(), rank, 1, rows, cols), std::move(a.values.buffer));
  values.operand.data = data;  // borrowed elements have no buffer
  return dense_contents(std::move(values));
}

}  // namespace

Contents to_structure(const File& file, Contents contents, Structure structure) {
  if (contents.structure == structure) return contents;
  with_type(contents.type(), [&]<class T>(T* /*tag*/) {
    if (contents.structure != Structure::dense) contents = expanded<T>(file, contents);
    if (structure == Structure::dense) return;
    contents = to_rank(file, std::move(contents), 2);
    contents = structure == Structure::sparse ? without_zeros<T>(file, contents)
                                              : lower_triangle<T>(file, contents, structure);
  });
  return contents;
}

Contents to_rank(const File& file, Contents contents, int rank) {
  const Operand shape = contents.shape;
  if (shape.rank == rank) return contents;
  if (shape.rank == 3 || (rank == 1 && shape.rows() != 1 && shape.cols() != 1 && shape.rows() + shape.cols() != 0)) {
    file.fail("the array is {}, which is not a {}", dimensions(shape), rank == 1 ? "vector" : "matrix");
  }
  if (rank == 1) return reshaped_contents(std::move(contents), 1, 1, shape.size());
  return reshaped_contents(std::move(contents), rank, shape.rows(), shape.cols());
}

Contents to_matrix(const File& file, Contents contents, std::string_view format) {
  const Operand shape = contents.shape;
  if (shape.rank == 3) file.fail("{} cannot hold a {} batch; .npy can", format, dimensions(shape));
  if (shape.rank == 2) return contents;
  return reshaped_contents(std::move(contents), 2, shape.cols(), 1);
}

Storage from_fortran_order(const File& file, Storage list, const Operand& shape) {
  if (shape.empty()) return file.allocate(shape);
  if (std::ranges::count(shape.shape, 1) >= 2) return laid_over(shape, std::move(list.buffer));
  Storage array = file.allocate(shape);
  with_type(shape.type, [&]<class T>(T* /*tag*/) { reverse_axes(data_of<const T>(list), array); });
  return array;
}

int column_bits_for(const File& file, const Operand& shape) {
  const auto bits = [](std::int64_t size) {
    return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(std::max<std::int64_t>(size, 2) - 1)));
  };
  if (bits(shape.rows()) + bits(shape.cols()) > 63) {
    file.fail("a {} matrix is too large: a row index and a column index may have 63 bits in all", dimensions(shape));
  }
  return bits(shape.cols());
}

}  // namespace gable::detail::io
