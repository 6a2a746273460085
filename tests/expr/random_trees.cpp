#include <algorithm>
#include <deque>
#include <random>

#include "expr/common.hpp"

// Seeded random expressions over random views, beside a plain evaluator. They use only operations that round exactly,
// so every device must give the same bits.
namespace gable::test {
namespace {

template <class T>
struct Tree {
  Expr<T> lazy;
  std::vector<T> plain;  ///< at every position of the whole shape
  std::string text;
};

template <class T>
class Forest {
 public:
  explicit Forest(int seed) : engine_(seed) {
    constexpr int64_t extents[] = {1, 2, 3, 4, 7, 16, 31, 40, 64, 65, 130, 513, 1500};
    do {
      for (int64_t& extent : shape_) extent = extents[pick(std::size(extents))];
      if (pick(2) == 0) shape_[0] = 1;
    } while (size() > (seed % 16 == 15 ? 150000 : 12000));
  }

  void check() {
    const Tree<T> tree = grow(4);
    // Sometimes the output is one of the inputs.
    SampleBatch<T>& out = pick(3) == 0 && whole_ != nullptr ? *whole_ : sample(shape_);
    SCOPED_TRACE(testing::Message() << shape_[0] << 'x' << shape_[1] << 'x' << shape_[2] << ": " << tree.text);
    out = tree.lazy;
    Reference expected(shape_[0], shape_[1], shape_[2]);
    std::ranges::copy(tree.plain, expected.begin());
    EXPECT_TRUE(equals(out, expected));
  }

 private:
  using Shape = std::array<int64_t, 3>;

  int pick(int choices) { return static_cast<int>(engine_() % choices); }
  int64_t size() const { return shape_[0] * shape_[1] * shape_[2]; }

  SampleBatch<T>& sample(const Shape& shape) {
    return samples_.emplace_back(shape[0], shape[1], shape[2], arrangements[pick(6)], Draw{.low = -9, .high = 9});
  }

  /// `values` of `shape`, repeated along its axes of extent 1.
  std::vector<T> spread(const Reference& values, const Shape& shape) const {
    std::vector<T> all(size());
    for (int64_t n = 0; n < size(); ++n) {
      const int64_t k = n / shape_[2] / shape_[1], i = n / shape_[2] % shape_[1], j = n % shape_[2];
      all[n] = static_cast<T>(values[(k % shape[0] * shape[1] + i % shape[1]) * shape[2] + j % shape[2]]);
    }
    return all;
  }

  Tree<T> leaf() {
    Shape shape = shape_;
    switch (pick(7)) {
      case 0: {
        const auto& a = sample({shape[0], shape[2], shape[1]});
        return {Expr<T>(a).t(), spread(a.initial().t(), shape), "transposed"};
      }
      case 1: {
        const auto& a = sample(shape);
        const Per per = pick(2) == 0 ? Per::row : Per::col;
        shape[per == Per::row ? 2 : 1] = 1;
        return {max(a, per), spread(reduced(a, per, [](Line x) { return std::ranges::max(x); }), shape), "max"};
      }
      case 2:
        return {row_index<T>(sample(shape)),
                spread(tabulated(shape[1], 1, [](int64_t i, int64_t) { return i; }), {1, shape[1], 1}), "row_index"};
      case 3:
      case 4:
        for (int64_t& extent : shape) extent = pick(2) == 0 ? 1 : extent;
        [[fallthrough]];
      default: {
        auto& a = sample(shape);
        if (shape == shape_) whole_ = &a;
        return {a, spread(a.initial(), shape), shape == shape_ ? "array" : "broadcast"};
      }
    }
  }

  template <class Function>
  static Tree<T> combined(const char* name, const Expr<T>& lazy, Tree<T> a, const Tree<T>& b, Function function) {
    std::ranges::transform(a.plain, b.plain, a.plain.begin(), function);
    return {lazy, std::move(a.plain), name + ('(' + a.text + ", " + b.text + ')')};
  }

  Tree<T> grow(int depth) {
    if (depth == 0 || pick(6) == 0) return leaf();
    const Tree<T> a = grow(depth - 1), b = grow(pick(depth));
    const Expr<T>&x = a.lazy, &y = b.lazy;
    const T c = static_cast<T>(pick(7) + 1);
    switch (pick(9)) {
      case 0:
        return combined("add", x + y, a, b, [](T p, T q) { return p + q; });
      case 1:
        return combined("subtract", x - y * c, a, b, [c](T p, T q) { return p - q * c; });
      case 2:
        return combined("multiply", x * clamp(y, -c, c), a, b, [c](T p, T q) { return p * std::clamp<T>(q, -c, c); });
      case 3:
        return combined("divide", x / (abs(y) + c), a, b, [c](T p, T q) { return p / (std::abs(q) + c); });
      case 4:
        return combined("minimum", minimum(x, -y), a, b, [](T p, T q) { return std::min(p, -q); });
      case 5:
        return combined("where", where(x < y, x, y + x), a, b, [](T p, T q) { return p < q ? p : q + p; });
      case 6:
        return combined("mask", x * (y > 0 && x != c), a, b, [c](T p, T q) { return p * T(q > 0 && p != c); });
      case 7:
        return combined("cast", cast<T>(cast<int64_t>(x) % 5) + relu(y), a, b,
                        [](T p, T q) { return T(int64_t(p) % 5) + std::max(q, T(0)); });
      default:
        return combined("shared", (x - y) * sign(x) + x, a, b,
                        [](T p, T q) { return (p - q) * T((p > 0) - (p < 0)) + p; });
    }
  }

  std::mt19937_64 engine_;
  Shape shape_;
  std::deque<SampleBatch<T>> samples_;
  SampleBatch<T>* whole_ = nullptr;
};

template <class T>
void check_trees(int first_seed, int count) {
  for (int seed = first_seed; seed < first_seed + count; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    Forest<T>(seed).check();
  }
}

TEST(RandomTrees, OfFloatsAgreeWithAPlainEvaluator) {
  int round = 0;
  for_each_instruction_set([&] { check_trees<float>(100 * round++, cases(64, 16, 3)); });
}
TEST(RandomTrees, OfDoublesAgreeWithAPlainEvaluator) { check_trees<double>(1000, cases(64, 5, 1)); }
TEST(RandomTrees, OfIntegersAgreeWithAPlainEvaluator) { check_trees<int32_t>(2000, cases(64, 5, 1)); }

}  // namespace
}  // namespace gable::test
