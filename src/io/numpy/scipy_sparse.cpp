#include "io/numpy/scipy_sparse.hpp"

#include <algorithm>
#include <numeric>

#include "io/arrays/assemble.hpp"
#include "io/arrays/conform.hpp"
#include "io/arrays/element_types.hpp"

namespace gable::detail::io {
namespace {

struct IndexArray {
  Contents contents;

  std::int64_t size() const { return contents.entries(); }
  std::int64_t operator[](std::int64_t k) const { return data_of<std::int64_t>(contents.values)[k]; }
};

class ScipyReader {
 public:
  ScipyReader(const File& file, const FindMember& find) : file_(file), find_(find), data_(member("data")) {
    const IndexArray shape = indices("shape");
    if (shape.size() < 1 || shape.size() > 2) file.fail("the sparse array has {} dimensions", shape.size());
    is_vector_ = shape.size() == 1;
    type_ = data_.type();
    data_ = to_type(file, std::move(data_), widest(type_));
    shape_ = describe(data_.type(), 2, 1, is_vector_ ? 1 : shape[0], shape[shape.size() - 1]);
    if (shape_.rows() < 0 || shape_.cols() < 0) file.fail("the shape {} is negative", dimensions(shape_));
    column_bits_ = column_bits_for(file, shape_);
  }

  Contents read(const std::string& format) && {
    const int data_rank = format == "bsr" ? 3 : format == "dia" ? 2 : 1;
    if (data_.shape.rank != data_rank) file_.fail("'data' has {} dimensions, not {}", data_.shape.rank, data_rank);
    if (format == "csr" || format == "csc") {
      read_compressed(format == "csc", data_.entries(), 1, 1);
    } else if (format == "bsr") {
      read_compressed(false, data_.shape.count(), data_.rows(), data_.cols());
    } else if (format == "coo") {
      read_coordinates();
    } else if (format == "dia") {
      read_diagonals();
    } else {
      file_.fail("SciPy's sparse format {} is unknown", shown(format));
    }
    close_run();
    data_ = {};
    Contents matrix = assemble(file_, shape_, Symmetry::general, std::move(runs_));
    // Duplicates of bool are ORed. The sum of others may need the wider type.
    if (type_ == DType::boolean) return to_type(File("", true), std::move(matrix), type_);
    return is_integer(type_) ? std::move(matrix) : to_type(file_, std::move(matrix), type_);
  }

 private:
  Contents member(const std::string& name) const {
    std::optional<Contents> found = find_(name);
    if (!found) file_.fail("the sparse matrix lacks its array '{}'", name);
    return std::move(*found);
  }

  IndexArray as_indices(Contents array, const std::string& name) const {
    if (!is_integer(array.type())) file_.fail("'{}' holds {}, not integers", name, name_of(array.type()));
    return {to_type(file_, std::move(array), DType::int64)};
  }
  IndexArray indices(const std::string& name) const { return as_indices(member(name), name); }

  void require_size(const char* name, const IndexArray& array, std::int64_t size) const {
    if (array.size() != size) file_.fail("'{}' has {} elements, not {}", name, array.size(), size);
  }

  std::span<const Word> value(std::int64_t k) const {
    const std::size_t words = size_of(data_.type()) / sizeof(Word);
    return {data_of<const Word>(data_.values) + k * words, words};
  }

  void add(std::int64_t row, std::int64_t col, std::int64_t k) {
    if (row < 0 || row >= shape_.rows() || col < 0 || col >= shape_.cols()) {
      file_.fail("entry {}: the index ({}, {}) is out of range for a {} matrix", k, row, col, dimensions(shape_));
    }
    pending_.push_back(row << column_bits_ | col);
    for (const Word word : value(k)) pending_.push_back(word);
    if (pending_.size() >= std::size_t{1} << 16) close_run();
  }

  void close_run() {
    std::ranges::copy(pending_, runs_.add(file_, pending_.size()).begin());
    pending_.clear();
  }

  void read_compressed(bool by_columns, std::int64_t blocks, std::int64_t height, std::int64_t width) {
    if (height == 0 || width == 0 || shape_.rows() % height != 0 || shape_.cols() % width != 0) {
      file_.fail("blocks of {}x{} do not tile a {} matrix", height, width, dimensions(shape_));
    }
    const std::int64_t lines = by_columns ? shape_.cols() : shape_.rows() / height;
    const std::int64_t across = by_columns ? shape_.rows() : shape_.cols() / width;
    const IndexArray offsets = indices("indptr");
    const IndexArray inner = indices("indices");
    require_size("indptr", offsets, lines + 1);
    require_size("indices", inner, blocks);
    if (offsets[0] != 0) file_.fail("'indptr' starts at {}, not at 0", offsets[0]);
    for (std::int64_t line = 0; line < lines; ++line) {
      if (offsets[line + 1] < offsets[line] || offsets[line + 1] > blocks) {
        file_.fail("indptr[{}] is {}, which is not from {} to {}", line + 1, offsets[line + 1], offsets[line], blocks);
      }
      for (std::int64_t b = offsets[line]; b < offsets[line + 1]; ++b) {
        if (inner[b] < 0 || inner[b] >= across) {
          file_.fail("indices[{}] is {}, which is out of range for a {} matrix", b, inner[b], dimensions(shape_));
        }
        const std::int64_t row = (by_columns ? inner[b] : line) * height;
        const std::int64_t col = (by_columns ? line : inner[b]) * width;
        for (std::int64_t k = 0; k < height * width; ++k) add(row + k / width, col + k % width, b * height * width + k);
      }
    }
  }

  void read_coordinates() {
    const std::int64_t count = data_.entries();
    if (std::optional<Contents> found = find_("coords")) {
      const IndexArray coords = as_indices(std::move(*found), "coords");
      require_size("coords", coords, is_vector_ ? count : 2 * count);
      for (std::int64_t k = 0; k < count; ++k) add(is_vector_ ? 0 : coords[k], coords[coords.size() - count + k], k);
      return;
    }
    const IndexArray rows = indices("row");
    const IndexArray cols = indices("col");
    require_size("row", rows, count);
    require_size("col", cols, count);
    for (std::int64_t k = 0; k < count; ++k) add(rows[k], cols[k], k);
  }

  /// Column j of `data` lies in column j of the matrix. Zeros there are padding, as for SciPy.
  void read_diagonals() {
    const IndexArray offsets = indices("offsets");
    require_size("offsets", offsets, data_.rows());
    for (std::int64_t d = 0; d < offsets.size(); ++d) {
      if (offsets[d] <= -shape_.rows() || offsets[d] >= shape_.cols()) continue;
      const std::int64_t last = std::min({data_.cols(), shape_.cols(), shape_.rows() + offsets[d]});
      for (std::int64_t j = std::max<std::int64_t>(offsets[d], 0); j < last; ++j) {
        const std::int64_t k = d * data_.cols() + j;
        if (std::ranges::any_of(value(k), [](Word word) { return word != 0; })) add(j - offsets[d], j, k);
      }
    }
  }

  const File& file_;
  const FindMember& find_;
  Contents data_;
  DType type_ = DType::float64;
  Operand shape_;
  bool is_vector_ = false;
  int column_bits_ = 0;
  std::vector<Word> pending_;
  WordRuns runs_;
};

template <class Index>
void add_index_arrays(const File& file, const Contents& a, std::vector<std::pair<std::string, Contents>>& arrays) {
  Storage columns = file.allocate_list(dtype_of<Index>, a.entries());
  Storage offsets = file.allocate_list(dtype_of<Index>, a.rows() + 1);
  Index* offset = data_of<Index>(offsets);
  std::fill_n(offset, a.rows() + 1, 0);
  for (std::int64_t k = 0; k < a.entries(); ++k) {
    data_of<Index>(columns)[k] = static_cast<Index>(a.col_of(k));
    ++offset[a.row_of(k) + 1];
  }
  std::partial_sum(offset, offset + a.rows() + 1, offset);
  arrays.emplace_back("indices", dense_contents(std::move(columns)));
  arrays.emplace_back("indptr", dense_contents(std::move(offsets)));
}

}  // namespace

Contents from_scipy_arrays(const File& file, const std::string& format, const FindMember& find) {
  return ScipyReader(file, find).read(format);
}

std::vector<std::pair<std::string, Contents>> to_scipy_arrays(const File& file, Contents sparse) {
  std::vector<std::pair<std::string, Contents>> arrays;
  if (std::max({sparse.rows(), sparse.cols(), sparse.entries()}) <= INT32_MAX) {
    add_index_arrays<std::int32_t>(file, sparse, arrays);
  } else {
    add_index_arrays<std::int64_t>(file, sparse, arrays);
  }
  Storage shape = file.allocate_list(DType::int64, 2);
  std::copy_n(sparse.shape.shape + row_axis, 2, data_of<std::int64_t>(shape));
  arrays.emplace_back("shape", dense_contents(std::move(shape)));
  arrays.emplace_back("data", dense_contents(std::move(sparse.values)));
  return arrays;
}

}  // namespace gable::detail::io
