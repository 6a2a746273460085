// Products so small that a call of OpenBLAS costs more than their arithmetic. A row of the output is a few vectors,
// the last of which is moved back to end where the row does, so nothing is masked and nothing outside is touched.
// Highway compiles this file once for each instruction set.
#include "cpu/dense/small.hpp"

#include <bit>
#include <utility>

#include "cpu/simd_targets.hpp"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/dense/small.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gable::detail::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// One product whose b and c have contiguous rows of at least `Width`.
template <class T, int Width>
struct SmallItem {
  using Tag = hn::CappedTag<T, Width>;
  static constexpr int lanes = hn::MaxLanes(Tag());

  const T *a, *b;
  T* c;
  int64_t a_row, a_col, b_row, c_row;
  int64_t m, n, k;
  T alpha, beta;

  /// `Rows` rows from `i`, and a vector from each of `cols`. These may overlap, so all of c is read first.
  template <int Rows, std::size_t Vectors>
  HWY_INLINE void multiply_block(int64_t i, const int64_t (&cols)[Vectors]) const {
    const Tag tag;
    hn::Vec<Tag> sums[Rows][Vectors];
    for (auto& row : sums) {
      for (auto& sum : row) sum = hn::Zero(tag);
    }
    for (int64_t term = 0; term < k; ++term) {
      for (std::size_t v = 0; v < Vectors; ++v) {
        const auto right = hn::LoadU(tag, b + term * b_row + cols[v]);
        for (int r = 0; r < Rows; ++r) {
          sums[r][v] = hn::MulAdd(hn::Set(tag, a[(i + r) * a_row + term * a_col]), right, sums[r][v]);
        }
      }
    }
    for (int r = 0; r < Rows; ++r) {
      T* row = c + (i + r) * c_row;
      for (std::size_t v = 0; v < Vectors; ++v) {
        sums[r][v] = hn::Mul(hn::Set(tag, alpha), sums[r][v]);
        if (beta != 0) sums[r][v] = hn::MulAdd(hn::Set(tag, beta), hn::LoadU(tag, row + cols[v]), sums[r][v]);
      }
      for (std::size_t v = 0; v < Vectors; ++v) hn::StoreU(sums[r][v], tag, row + cols[v]);
    }
  }

  template <std::size_t Vectors>
  HWY_INLINE void multiply_strip(const int64_t (&cols)[Vectors]) const {
    int64_t i = 0;
    for (; i + 4 <= m; i += 4) multiply_block<4>(i, cols);
    if (m - i >= 2) multiply_block<2>(std::exchange(i, i + 2), cols);
    if (i < m) multiply_block<1>(i, cols);
  }

  HWY_INLINE void multiply() const {
    int64_t j = 0;
    for (; n - j > 2 * lanes || n - j == lanes; j += lanes) multiply_strip({j});
    if (j < n) multiply_strip({j, n - lanes});
  }
};

template <class T>
HWY_INLINE T* item_of(const Operand& x, int64_t item) {
  return static_cast<T*>(x.data) + item * x.item_stride();
}

/// Asks for the items that lie further on. The hardware does not look past the end of a page.
template <class T>
HWY_INLINE void prefetch_ahead(const T* item, int64_t elements) {
  constexpr std::size_t distance = 2048, line = 64;
  for (std::size_t at = 0; at < elements * sizeof(T); at += line) {
    __builtin_prefetch(reinterpret_cast<const char*>(item) + distance + at);
  }
}

/// Contiguous items of N × N, for which every loop and stride is a constant.
template <class T, int N>
void multiply_squares(const Product& product, int64_t first, int64_t last) {
  const Product p = product;  // which no store can then change
  const T alpha = p.alpha.as<T>(), beta = p.beta.as<T>();
  for (int64_t item = first; item < last; ++item) {
    const T *a = item_of<T>(p.a, item), *b = item_of<T>(p.b, item);
    T* c = item_of<T>(p.c, item);
    for (const T* x : {a, b, static_cast<const T*>(c)}) prefetch_ahead(x, N * N);
    SmallItem<T, std::bit_floor(unsigned{N})>{a, b, c, N, 1, N, N, N, N, N, alpha, beta}.multiply();
  }
}

#if HWY_TARGET != HWY_SCALAR
template <class Tag>
HWY_INLINE auto load_in_each_block(Tag tag, const float* from) {
  alignas(16) const float aligned[] = {from[0], from[1], from[2], from[3]};
  return hn::LoadDup128(tag, aligned);
}

/// A row of 4 floats is one block of a vector, so a vector holds several rows, and shuffles within blocks spread a.
template <>
void multiply_squares<float, 4>(const Product& product, int64_t first, int64_t last) {
  const Product p = product;
  const hn::CappedTag<float, 16> tag;
  const float alpha = p.alpha.as<float>(), beta = p.beta.as<float>();
  for (int64_t item = first; item < last; ++item) {
    const float *a = item_of<float>(p.a, item), *b = item_of<float>(p.b, item);
    float* c = item_of<float>(p.c, item);
    for (const float* x : {a, b, static_cast<const float*>(c)}) prefetch_ahead(x, 16);
    for (std::size_t at = 0; at < 16; at += hn::Lanes(tag)) {
      const auto rows = hn::LoadU(tag, a + at);
      auto sum = hn::Mul(hn::Broadcast<0>(rows), load_in_each_block(tag, b));
      sum = hn::MulAdd(hn::Broadcast<1>(rows), load_in_each_block(tag, b + 4), sum);
      sum = hn::MulAdd(hn::Broadcast<2>(rows), load_in_each_block(tag, b + 8), sum);
      sum = hn::MulAdd(hn::Broadcast<3>(rows), load_in_each_block(tag, b + 12), sum);
      sum = hn::Mul(hn::Set(tag, alpha), sum);
      hn::StoreU(beta == 0 ? sum : hn::MulAdd(hn::Set(tag, beta), hn::LoadU(tag, c + at), sum), tag, c + at);
    }
  }
}
#endif

template <class T>
void copy_strided(T* to, int64_t to_row, int64_t to_col, const T* from, int64_t from_row, int64_t from_col,
                  int64_t rows, int64_t cols) {
  for (int64_t i = 0; i < rows; ++i) {
    for (int64_t j = 0; j < cols; ++j) to[i * to_row + j * to_col] = from[i * from_row + j * from_col];
  }
}

/// Items of any shape and strides. A b or c whose rows are not contiguous goes through the stack.
template <class T, int Width>
void multiply_any(const Product& p, int64_t first, int64_t last) {
  T packed_b[small_order * small_order], packed_c[small_order * small_order];
  const int64_t m = p.m(), n = p.n(), k = p.k();
  const bool packs_b = n > 1 && p.b.col_stride() != 1, packs_c = n > 1 && p.c.col_stride() != 1;
  const int64_t a_row = p.a.row_stride(), a_col = p.a.col_stride();
  const int64_t b_row = packs_b ? n : p.b.row_stride(), c_row = packs_c ? n : p.c.row_stride();
  const T alpha = p.alpha.as<T>(), beta = p.beta.as<T>();
  for (int64_t item = first; item < last; ++item) {
    const T *a = item_of<T>(p.a, item), *b = item_of<T>(p.b, item);
    T* c = item_of<T>(p.c, item);
    prefetch_ahead(a, m * k);
    prefetch_ahead(b, k * n);
    if (packs_b) copy_strided(packed_b, n, 1, b, p.b.row_stride(), p.b.col_stride(), k, n);
    if (packs_c && beta != 0) copy_strided(packed_c, n, 1, c, p.c.row_stride(), p.c.col_stride(), m, n);
    SmallItem<T, Width>{a,   packs_b ? packed_b : b, packs_c ? packed_c : c, a_row, a_col, b_row, c_row, m, n, k, alpha,
                        beta}
        .multiply();
    if (packs_c) copy_strided(c, p.c.row_stride(), p.c.col_stride(), packed_c, n, 1, m, n);
  }
}

template <class T>
ItemKernel item_kernel_of_type(const Product& p) {
  static constexpr ItemKernel squares[] = {multiply_squares<T, 1>, multiply_squares<T, 2>, multiply_squares<T, 3>,
                                           multiply_squares<T, 4>, multiply_squares<T, 5>, multiply_squares<T, 6>};
  static constexpr ItemKernel by_width[] = {multiply_any<T, 1>, multiply_any<T, 2>, multiply_any<T, 4>,
                                            multiply_any<T, 8>, multiply_any<T, 16>};
  static_assert(small_order < 1 << std::size(by_width));
  const int64_t n = p.n();
  const auto is_square = [&](const Operand& x) { return x.rows() == n && x.row_stride() == n && x.col_stride() == 1; };
  if (n <= std::ssize(squares) && is_square(p.a) && is_square(p.b) && is_square(p.c)) return squares[n - 1];
  return by_width[std::bit_width(static_cast<uint64_t>(n)) - 1];
}

}  // namespace

ItemKernel item_kernel_for(const Product& p) {
  return p.c.type == DType::float32 ? item_kernel_of_type<float>(p) : item_kernel_of_type<double>(p);
}

}  // namespace gable::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gable::detail::cpu {

HWY_EXPORT(item_kernel_for);

ItemKernel find_item_kernel(const Product& product) { return HWY_DYNAMIC_DISPATCH(item_kernel_for)(product); }

}  // namespace gable::detail::cpu
#endif
