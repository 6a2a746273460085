#include "support/reference.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

namespace gable::test {
namespace {

using detail::DType;

template <class Visitor>
void with_type(DType type, Visitor visitor) {
  switch (type) {
    case DType::boolean:
      return visitor(bool{});
    case DType::int32:
      return visitor(std::int32_t{});
    case DType::int64:
      return visitor(int64_t{});
    case DType::float16:
      return visitor(half{});
    case DType::bfloat16:
      return visitor(bfloat16{});
    case DType::float32:
    case DType::complex64:
      return visitor(float{});
    case DType::float64:
    case DType::complex128:
      return visitor(double{});
    default:
      throw std::invalid_argument(std::string("a Reference cannot hold ") + name_of(type));
  }
}

}  // namespace

Reference::Reference(int64_t count, int64_t rows, int64_t cols)
    : count_(count), rows_(rows), cols_(cols), values_(count * rows * cols) {}

Reference::Reference(const detail::Operand& operand)
    : Reference(operand.count(), operand.rows(), operand.cols() * parts_of(operand.type)) {
  const auto bytes = bytes_of(operand);
  with_type(operand.type, [&](auto x) {
    for (int64_t n = 0; n < size(); ++n) {
      std::memcpy(&x, &bytes[n * sizeof x], sizeof x);
      values_[n] = x;
    }
  });
}

Reference Reference::from_rows(std::initializer_list<std::initializer_list<Wide>> rows) {
  Reference result(std::ssize(rows), std::empty(rows) ? 0 : std::ssize(*rows.begin()));
  auto next = result.begin();
  for (const auto& row : rows) {
    if (std::ssize(row) != result.cols()) throw std::invalid_argument("from_rows: the rows differ in length");
    next = std::copy(row.begin(), row.end(), next);
  }
  return result;
}

Reference Reference::t() const {
  Reference result(count_, cols_, rows_);
  for (int64_t k = 0; k < count_; ++k) {
    for (int64_t i = 0; i < rows_; ++i) {
      for (int64_t j = 0; j < cols_; ++j) result(k, j, i) = (*this)(k, i, j);
    }
  }
  return result;
}

Reference Reference::item(int64_t k) const {
  Reference result(rows_, cols_);
  std::copy_n(begin() + k * result.size(), result.size(), result.begin());
  return result;
}

std::vector<std::byte> Reference::rounded(DType type) const {
  std::vector<std::byte> bytes(size() * size_of(type) / parts_of(type));
  with_type(type, [&](auto x) {
    for (int64_t n = 0; n < size(); ++n) {
      x = static_cast<decltype(x)>(values_[n]);
      std::memcpy(&bytes[n * sizeof x], &x, sizeof x);
    }
  });
  return bytes;
}

void Reference::store(const detail::Array& array) const {
  const detail::Operand& to = operand_of(array);
  if (to.size() * parts_of(to.type) != size()) throw std::invalid_argument("store: the sizes differ");
  if (to.empty()) return;
  const auto bytes = rounded(to.type);
  const auto shape = detail::describe(to.type, to.rank, to.count(), to.rows(), to.cols());
  detail::transfer("store", to, detail::wrap(shape, bytes.data(), Device::cpu()));
}

Expected product(Wide alpha, const Reference& a, const Reference& b, Wide beta, const Reference& c) {
  const int64_t count = a.count() == 1 ? b.count() : a.count(), terms = a.cols();
  Expected result{{count, a.rows(), b.cols()}, {count, a.rows(), b.cols()}, terms};
  if (b.rows() != terms || (b.count() != 1 && b.count() != count) || (beta != 0 && c.size() != result.value.size())) {
    throw std::invalid_argument("product: the shapes do not fit");
  }
  const Reference columns = b.t();
  int64_t n = 0;
  for (int64_t k = 0; k < count; ++k) {
    const int64_t left = a.count() == 1 ? 0 : k, right = b.count() == 1 ? 0 : k;
    for (int64_t i = 0; i < a.rows(); ++i) {
      for (int64_t j = 0; j < b.cols(); ++j, ++n) {
        Wide sum = 0, magnitude = 0;
        for (int64_t p = 0; p < terms; ++p) {
          const Wide term = a(left, i, p) * columns(right, j, p);
          sum += term;
          magnitude += std::abs(term);
        }
        const Wide kept = beta == 0 ? 0 : beta * c[n];
        result.value[n] = alpha * sum + kept;
        result.magnitude[n] = std::abs(alpha) * magnitude + std::abs(kept);
      }
    }
  }
  return result;
}

Wide rounded_to(DType type, Wide x) {
  if (is_inexact(type)) with_type(type, [&](auto number) { x = static_cast<decltype(number)>(x); });
  return x;
}

Wide epsilon(DType type) {
  Wide result = 0;
  with_type(type, [&](auto x) { result = std::numeric_limits<decltype(x)>::epsilon(); });
  return result;
}

std::vector<std::byte> bytes_of(const detail::Operand& operand) {
  std::vector<std::byte> bytes(operand.bytes());
  detail::download(operand, bytes.data());
  return bytes;
}

}  // namespace gable::test
