#include "faults/trial.hpp"

#include <algorithm>
#include <cmath>

namespace gable::test {

using detail::DType;
using detail::Operand;

namespace {

void store(const Reference& values, const Operand& operand) {
  struct Untyped : detail::Array {
    explicit Untyped(const Operand& elements) : Array(elements) {}
  };
  values.store(Untyped(operand));
}

}  // namespace

Operand Trial::place(DType type, int rank, const Reference& values) {
  if (conditions_.misaligned) {
    const Arrangement how = rank == 1 ? Arrangement::offset : Arrangement::padded;
    return operands_.emplace_back(misaligned_.emplace_back(type, rank, values, how).arranged());
  }
  // An exact allocation, so that a sanitizer sees its bounds.
  const Operand shape = detail::describe(type, rank, values.count(), values.rows(), values.cols() / parts_of(type));
  const Operand& operand = aligned_.emplace_back(detail::allocate(shape, {})).operand;
  store(values, operand);
  return operands_.emplace_back(operand);
}

Operand Trial::random(DType type, int rank, int64_t count, int64_t rows, int64_t cols) {
  return place(type, rank, random_reference(type, count, rows, cols, {.seed = ++seed_}));
}

Operand Trial::dominant(DType type, int rank, int64_t count, int64_t n) {
  Reference values = random_reference(type, count, n, n, {.seed = ++seed_});
  const int64_t parts = parts_of(type);
  for (int64_t k = 0; k < count; ++k) {
    for (int64_t i = 0; i < n; ++i) {
      values(k, i, parts * i + parts - 1) = 0;
      values(k, i, parts * i) = 2 * n + i;
    }
  }
  return place(type, rank, values);
}

VectorView<float> Trial::packed(int64_t n) {
  Reference values = random_reference(DType::float32, 1, 1, n * (n + 1) / 2, {.seed = ++seed_});
  for (int64_t i = 0; i < n; ++i) values[i * (i + 3) / 2] = 2 * n;
  return VectorView<float>(place(DType::float32, 1, values));
}

VectorView<int64_t> Trial::indices(int64_t size, int64_t bound) {
  const Draw draw{.seed = ++seed_, .low = 0, .high = static_cast<double>(bound)};
  return VectorView<int64_t>(place(DType::int64, 1, random_reference(DType::int64, 1, 1, size, draw)));
}

CsrMatrix<float>& Trial::sparse(int64_t n, const std::vector<int64_t>& steps, int64_t full) {
  std::vector<Triplet<float>> entries;
  for (int64_t i = 0; i < n; ++i) {
    const auto add = [&](int64_t j) {
      if (j >= 0 && j < n) entries.push_back({i, j, i == j ? 32 : static_cast<float>((i + j) % 7 + 1) / -8});
    };
    for (const int64_t step : steps) add(i + step);
    for (int64_t j = 0; full != 0 && i % full == 0 && j < n; ++j) add(j);
  }
  const CsrMatrix<float>& made =
      sparse_.emplace_back(CsrMatrix<float>::from_triplets(n, n, entries, Device::cpu()).to(default_device()));
  operands_.push_back(operand_of(made.values()));
  return sparse_.back();
}

void Trial::relieve() const {
  if (conditions_.shortage != nullptr) conditions_.shortage->end();
}

void Trial::attempt(const void* call, void (*invoke)(Trial&, const void*)) {
  Shortage* shortage = conditions_.shortage;
  const Results before = shortage != nullptr ? Results(operands_.begin(), operands_.end()) : Results();
  const auto has_changed = [&](std::size_t k) { return !agree({Reference(operands_[k])}, {before[k]}); };
  try {
    if (shortage != nullptr) shortage->begin();
    invoke(*this, call);
    relieve();
  } catch (const std::exception& error) {
    relieve();
    if (shortage == nullptr || !shortage->explains(error)) throw;
    threw_ = true;
  }
  if (threw_) {
    std::vector<std::size_t> written;
    for (std::size_t k = 0; k < operands_.size(); ++k) {
      if (!has_changed(k)) continue;
      EXPECT_FALSE(keeps_output_) << "a solve that threw changed its operand " << k;
      written.push_back(k);
      store(before[k], operands_[k]);
    }
    invoke(*this, call);
    for (const std::size_t k : written) EXPECT_TRUE(has_changed(k)) << "a call that threw changed its input " << k;
  }
  for (const Operand& operand : operands_) results_.emplace_back(operand);
}

testing::AssertionResult agree(const Results& actual, const Results& expected, double tolerance) {
  if (actual.size() != expected.size()) return testing::AssertionFailure() << "the number of results differs";
  for (std::size_t k = 0; k < actual.size(); ++k) {
    const int64_t size = actual[k].size();
    if (size != expected[k].size()) return testing::AssertionFailure() << "result " << k << " has another size";
    if (size == 0) continue;
    const Wide *got = &*actual[k].begin(), *wanted = &*expected[k].begin();
    Wide allowed = 0;
    for (int64_t i = 0; tolerance != 0 && i < size; ++i) allowed = std::fmax(allowed, tolerance * std::fabs(wanted[i]));
    for (int64_t i = 0; i < size; ++i) {
      if (got[i] - wanted[i] <= allowed && wanted[i] - got[i] <= allowed) continue;
      return testing::AssertionFailure() << "result " << k << ", element " << i << ": " << got[i] << ", not "
                                         << wanted[i];
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace gable::test
