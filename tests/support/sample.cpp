#include "support/sample.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <cmath>
#include <cstring>
#include <random>

namespace gable::test {
namespace {

/// Poisoned elements on each side. It keeps the first element aligned to 256 bytes for 4- and 8-byte types.
constexpr int64_t margin = 64;

std::atomic<std::uint64_t> seeds_taken = 0;

const void* poison_for(detail::DType type) {
  static constexpr std::uint16_t shortest[] = {0x7DA5, 0x7FA5};
  static constexpr std::uint32_t narrow[] = {0x7FA5A5A5, 0x7FA5A5A5};
  static constexpr std::uint64_t wide[] = {0x7FF5A5A5A5A5A5A5, 0x7FF5A5A5A5A5A5A5};
  if (is_half(type)) return &shortest[type == detail::DType::bfloat16];
  return size_of(type) / parts_of(type) == 8 ? static_cast<const void*>(wide) : narrow;
}

std::array<int64_t, 3> strides_for(const detail::Operand& a, Arrangement arrangement) {
  const int64_t rows = std::max<int64_t>(a.rows(), 1), cols = std::max<int64_t>(a.cols(), 1), odd = (cols + 1) | 1;
  switch (arrangement) {
    case Arrangement::col_major:
      return {rows * cols, 1, rows};
    case Arrangement::padded:
      return {rows * odd + 2, odd, a.rank == 1 ? 3 : 1};
    case Arrangement::strided:
      return {rows * (2 * cols + 3) + 5, 2 * cols + 3, 2};
    case Arrangement::reversed:
      return {-rows * cols, -cols, -1};
    default:
      return {rows * cols, cols, 1};
  }
}

}  // namespace

std::ostream& operator<<(std::ostream& out, Arrangement arrangement) {
  constexpr const char* names[] = {"row_major", "col_major", "padded", "offset", "strided", "reversed"};
  return out << names[static_cast<int>(arrangement)];
}

void restart_seeds() { seeds_taken = 0; }

Reference random_reference(detail::DType type, int64_t count, int64_t rows, int64_t cols, Draw draw) {
  std::mt19937_64 engine(draw.seed != 0 ? draw.seed : ~seeds_taken++);
  Reference result(count, rows, cols * parts_of(type));
  for (Wide& element : result) {
    const double x = draw.low + (draw.high - draw.low) * 0x1p-53 * static_cast<double>(engine() >> 11);
    element = is_inexact(type) ? rounded_to(type, x) : std::floor(x);
    if (type == detail::DType::boolean) element = element != 0;
  }
  return result;
}

/// Calls `visitor` with each element's place in the storage, row by row.
template <class Visitor>
void Poisoned::for_each_element(Visitor visitor) const {
  const detail::Operand& a = arranged_;
  for (int64_t k = 0; k < a.count(); ++k) {
    for (int64_t i = 0; i < a.rows(); ++i) {
      const int64_t start = first_ + k * a.item_stride() + i * a.row_stride();
      for (int64_t j = 0; j < a.cols(); ++j) visitor(start + j * a.col_stride());
    }
  }
}

Poisoned::Poisoned(detail::DType type, int rank, int64_t count, int64_t rows, int64_t cols, Arrangement arrangement,
                   Draw draw)
    : Poisoned(type, rank, random_reference(type, count, rows, cols, draw), arrangement) {}

Poisoned::Poisoned(detail::DType type, int rank, Reference values, Arrangement arrangement)
    : initial_(std::move(values)) {
  arranged_ = rank == 1
                  ? detail::describe(type, 1, 1, 1, initial_.size() / parts_of(type))
                  : detail::describe(type, rank, initial_.count(), initial_.rows(), initial_.cols() / parts_of(type));
  const auto strides = strides_for(arranged_, arrangement);
  std::copy(strides.begin(), strides.end(), arranged_.strides);
  int64_t reach = 0;
  for (int axis = 0; axis < 3 && !arranged_.empty(); ++axis) reach += (arranged_.shape[axis] - 1) * strides[axis];
  first_ = margin + (arrangement == Arrangement::offset) - std::min<int64_t>(reach, 0);

  const int64_t length = std::abs(reach) + 2 * margin + 2, width = arranged_.element_size;
  std::vector<std::byte> bytes(length * width);
  for (int64_t n = 0; n < length; ++n) std::memcpy(&bytes[n * width], poison_for(type), width);
  const auto elements = initial_.rounded(type);
  int64_t next = 0;
  for_each_element([&](int64_t place) { std::memcpy(&bytes[place * width], &elements[next++ * width], width); });
  if (!arranged_.empty()) {
    initial_ = Reference(detail::wrap(arranged_, elements.data(), Device::cpu()));
  }

  storage_ = detail::allocate_from(detail::describe(type, 1, 1, 1, length), {}, bytes.data(), length);
  arranged_ = detail::wrap(arranged_, static_cast<std::byte*>(storage_.operand.data) + first_ * width,
                           rank == 3 ? strides[0] : 0, rank >= 2 ? strides[1] : 0, strides[2], default_device());
}

bool Poisoned::poison_intact() const {
  auto bytes = bytes_of(storage_.operand);
  const std::size_t width = arranged_.element_size;
  const void* poison = poison_for(arranged_.type);
  for_each_element([&](int64_t place) { std::memcpy(&bytes[place * width], poison, width); });
  for (std::size_t at = 0; at < bytes.size(); at += width) {
    if (std::memcmp(&bytes[at], poison, width) != 0) return false;
  }
  return true;
}

Poisoned::~Poisoned() {
  try {
    EXPECT_TRUE(poison_intact()) << "something wrote outside a sample of shape " << shape_text(arranged_);
  } catch (const Error& error) {
    ADD_FAILURE() << error.what();
  }
}

}  // namespace gable::test
