// Sparse matrices, built from triplets in any order, against their dense twins.
#include <gable/detail/sparse.hpp>

#include <gtest/gtest.h>

#include "property/linear.hpp"

namespace gable::test::property {
namespace {

/// A sparse operand, which may be the transpose or the adjoint of what is stored.
struct DrawnSparse {
  detail::Csr stored;
  detail::SparseOperand operand{};
  Values dense;

  DrawnSparse(Scene& s, const std::string& name, DType type, int64_t rows, int64_t cols) : dense({0, 0, 0}) {
    const int64_t turn = s.draw.rarely(name + ".turned", 2, 2);
    if (turn != 0) std::swap(rows, cols);
    // Rows are alike, or a few hold most entries. Some positions come twice.
    const bool is_skewed = s.draw.rarely(name + ".skewed", 3) != 0;
    const int64_t count =
        rows * cols == 0 ? 0 : s.draw.size(name + ".entries", std::min(rows * cols, 40 * rows + cols));
    std::uint64_t state = s.draw.below(name + ".seed", 256);
    Values i({1, 1, count}), j({1, 1, count});
    const auto base = static_cast<IndexBase>(s.draw.rarely(name + ".base", 4));
    const int first = base == IndexBase::one ? 1 : 0;
    for (int64_t k = 0; k < count; ++k) {
      const std::uint64_t row = next_bits(state) % rows;
      i.entries[k].value = first + (is_skewed ? row >> next_bits(state) % 16 : row);
      j.entries[k].value = first + next_bits(state) % cols;
    }
    const Operand list = vector_of(s.type("index", integers), count);
    const Array outer = s.input(name + ".rows", list, i), inner = s.input(name + ".cols", list, j);
    const Array values = s.input(name + ".values", vector_of(type, count));
    stored = detail::build_csr("from_triplets", {detail::SparseFormat::coo, rows, cols, outer, inner, values, base});

    dense = Values({1, rows, cols}, {.role = Entry::absent});
    const Values given = values.values();
    for (int64_t k = 0; k < count; ++k) {
      Entry& entry = dense[{0, static_cast<int64_t>(i.entries[k].value.real()) - first,
                            static_cast<int64_t>(j.entries[k].value.real()) - first}];
      entry = added(entry, given.entries[k], type);
    }
    operand = turn == 0 ? stored.operand() : turn == 1 ? transposed(stored.operand()) : adjoint(stored.operand());
    if (turn != 0) dense = turn == 1 ? transposed(dense) : adjoint(dense);
  }
};

void tune_sparse(Scene& s) {
  s.tune("sparse.narrow_limit", {0});
  s.tune("sparse.large_rows", {1});
  s.tune("spgemm.small_table", {16});
  s.tune("spgemm.most_merged", {0});
  s.tune("spgemm.part_entries", {16});
}

/// `a` stores just the entries that `expected` has, each row's in order.
void expect_sparse(const detail::Csr& a, const Values& expected, Real epsilons) {
  const Values offsets = read(a.offsets()), columns = read(a.columns()), values = read(a.values());
  Values wanted({1, 1, 0}), wanted_columns({1, 1, 0}), wanted_offsets({1, 1, expected.shape[1] + 1});
  for (int64_t i = 0; i < expected.shape[1]; ++i) {
    for (int64_t j = 0; j < expected.shape[2]; ++j) {
      if (expected[{0, i, j}].role == Entry::absent) continue;
      wanted.entries.push_back(expected[{0, i, j}]);
      wanted_columns.entries.push_back(Entry::of(j));
    }
    wanted_offsets.entries[i + 1].value = wanted.size();
  }
  const Shape list{1, 1, wanted.size()};
  require(a.cols() == expected.shape[2], "the result has " + std::to_string(a.cols()) + " columns");
  require_close("the offsets", offsets, wanted_offsets, DType::int64, 0);
  require_close("the columns", columns, reshaped(wanted_columns, list), DType::int64, 0);
  require_close("the values", values, reshaped(wanted, list), a.type(), epsilons);
}

TEST(Property, SparseProducts) {
  check([](Scene& s) {
    s.specials = nonfinite;
    const std::string side = s.draw.kind("dense", {"right", "vector", "left"});
    const DType type = s.type("type", fields);
    tune_sparse(s);
    const std::vector<int64_t> sizes = s.draw.sizes({"m", "k"}, 8);
    const int64_t m = sizes[0], k = sizes[1];
    const int64_t n = s.draw.size("n", std::min<int64_t>(s.draw.largest_order(1) / (m * k + m + k + 1), 140));
    const DrawnSparse a(s, "a", type, m, k);
    const auto dense = [&](int64_t on_right, int64_t on_left) {
      return side == "vector" ? vector_of(type, on_right)
             : side == "left" ? matrix_of(type, n, on_left)
                              : matrix_of(type, on_right, n);
    };
    const Scale alpha = s.scale("alpha", type), beta = s.scale("beta", type);
    const Array c = s.output("c", dense(m, k), !beta.is_zero()), b = s.input("b", dense(k, m));
    s.run([&] {
      if (side == "vector") return gemv(alpha, a.operand, b, beta, c);
      side == "left" ? gemm(alpha, b, a.operand, beta, c) : gemm(alpha, a.operand, b, beta, c);
    });
    const Values term = side == "left" ? product(b.values(), a.dense) : product(a.dense, columns_of(b));
    expect_update(s, alpha, term, beta, c, s.for_sum_of(a.stored.entries()));
  });
}

TEST(Property, SparseAlgebra) {
  check([](Scene& s) {
    s.specials = nonfinite;
    const std::string op = s.draw.kind("op", {"to_dense", "transpose", "matmul", "add", "axpy", "from_dense"});
    const DType type = s.type("type", op == "to_dense" || op == "transpose" ? fields | integers : fields);
    tune_sparse(s);
    const std::vector<int64_t> sizes = s.draw.sizes({"m", "k", "n"}, 4);
    if (op == "from_dense") {
      const Array dense = s.input("a", matrix_of(type, sizes[0], sizes[1]));
      Values expected = dense.values();
      for (Entry& entry : expected.entries) entry.role = entry.value == Number(0) ? Entry::absent : Entry::number;
      return expect_sparse(detail::from_dense(dense), expected, 0);
    }
    const DrawnSparse a(s, "a", type, sizes[0], sizes[1]);
    const Real bound = s.for_sum_of(sizes[0] * sizes[1]);
    if (op == "to_dense") {
      return s.expect(to_dense(a.operand, static_cast<Layout>(s.draw.below("layout", 2))).operand, type, a.dense,
                      bound);
    }
    if (op == "transpose") return expect_sparse(transpose(a.operand), transposed(a.dense), bound);
    if (op == "axpy") {
      const Scale alpha = s.scale("alpha", type);
      const Array c = s.output("c", matrix_of(type, sizes[0], sizes[1]));
      s.run([&] { axpy(alpha, a.operand, c); });
      return expect_update(s, alpha, a.dense, {1, {1}}, c, bound);
    }
    const DrawnSparse b(s, "b", type, sizes[op == "add" ? 0 : 1], sizes[op == "add" ? 1 : 2]);
    if (op == "matmul") return expect_sparse(matmul(a.operand, b.operand), product(a.dense, b.dense), bound);
    Values sum = combined(0.75, a.dense, -2, b.dense);
    for (int64_t at = 0; at < sum.size(); ++at) {
      if (a.dense.entries[at].role == Entry::absent) sum.entries[at].role = b.dense.entries[at].role;
    }
    expect_sparse(add({0.75}, a.operand, {-2}, b.operand), sum, bound);
  });
}

}  // namespace
}  // namespace gable::test::property
