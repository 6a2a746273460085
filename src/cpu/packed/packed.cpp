#include <vector>

#include "cpu/dense/openblas.hpp"
#include "families/packed.hpp"

// To BLAS, the lower triangle row by row is CblasRowMajor with CblasLower.
namespace gable::detail {
namespace {

template <class T>
struct PackedBlas;
template <>
struct PackedBlas<float> {
  static auto spmv() { return GABLE_OPENBLAS(cblas_sspmv); }
  static auto tpmv() { return GABLE_OPENBLAS(cblas_stpmv); }
  static auto tpsv() { return GABLE_OPENBLAS(cblas_stpsv); }
  static auto spr() { return GABLE_OPENBLAS(cblas_sspr); }
  static auto spr2() { return GABLE_OPENBLAS(cblas_sspr2); }
};
template <>
struct PackedBlas<double> {
  static auto spmv() { return GABLE_OPENBLAS(cblas_dspmv); }
  static auto tpmv() { return GABLE_OPENBLAS(cblas_dtpmv); }
  static auto tpsv() { return GABLE_OPENBLAS(cblas_dtpsv); }
  static auto spr() { return GABLE_OPENBLAS(cblas_dspr); }
  static auto spr2() { return GABLE_OPENBLAS(cblas_dspr2); }
};

template <class T>
class HostPacked {
 public:
  explicit HostPacked(const PackedOperand& p)
      : p_(p), data_(static_cast<T*>(p.elements.data)), n_(static_cast<blasint>(p.n)) {}

  void multiply(Coefficient alpha, const Operand& x, Coefficient beta, const Operand& y) const {
    std::vector<T> product = gathered(x);
    if (p_.packing == Packing::triangular) {
      apply_triangular(Blas::tpmv(), product);
    } else {
      std::vector<T> result(n_);
      const OpenBlasCaller caller;
      Blas::spmv()(CblasRowMajor, CblasLower, n_, 1, data_, product.data(), 1, 0, result.data(), 1);
      product.swap(result);
    }
    for (int64_t i = 0; i < n_; ++i) {
      at(y, i) = beta.is(0) ? alpha.as<T>() * product[i] : alpha.as<T>() * product[i] + beta.as<T>() * at(y, i);
    }
  }

  void solve(const Operand& x) const {
    std::vector<T> solution = gathered(x);
    apply_triangular(Blas::tpsv(), solution);
    for (int64_t i = 0; i < n_; ++i) at(x, i) = solution[i];
  }

  void update(Coefficient alpha, const Operand& x, const Operand* y) const {
    const OpenBlasCaller caller;
    if (y == nullptr) return Blas::spr()(CblasRowMajor, CblasLower, n_, alpha.as<T>(), gathered(x).data(), 1, data_);
    Blas::spr2()(CblasRowMajor, CblasLower, n_, alpha.as<T>(), gathered(x).data(), 1, gathered(*y).data(), 1, data_);
  }

  void pack(const Operand& a, Coefficient beta) const {
    for_each_stored([&](T& element, int64_t i, int64_t j) {
      element = beta.is(0) ? at(a, i, j) : at(a, i, j) + beta.as<T>() * element;
    });
  }

  void unpack(const Operand& a) const {
    for_each_stored([&](T element, int64_t i, int64_t j) {
      at(a, j, i) = p_.packing == Packing::symmetric ? element : 0;
      at(a, i, j) = i == j && p_.unit ? 1 : element;
    });
  }

  void read_diagonal(const Operand& x) const {
    for (int64_t i = 0; i < n_; ++i) at(x, i) = data_[packed_offset(i) + i];
  }
  void add_to_diagonal(const Operand& x) const {
    for (int64_t i = 0; i < n_; ++i) data_[packed_offset(i) + i] += at(x, i);
  }

 private:
  using Blas = PackedBlas<T>;

  static T& at(const Operand& x, int64_t i) { return at(x, 0, i); }
  static T& at(const Operand& a, int64_t i, int64_t j) {
    return static_cast<T*>(a.data)[i * a.row_stride() + j * a.col_stride()];
  }

  std::vector<T> gathered(const Operand& x) const {
    std::vector<T> values(n_);
    for (int64_t i = 0; i < n_; ++i) values[i] = at(x, i);
    return values;
  }

  template <class Routine>
  void apply_triangular(Routine routine, std::vector<T>& x) const {
    const OpenBlasCaller caller;
    routine(CblasRowMajor, CblasLower, p_.transposed ? CblasTrans : CblasNoTrans, p_.unit ? CblasUnit : CblasNonUnit,
            n_, data_, x.data(), 1);
  }

  /// In tiles, since a dense matrix may be walked across its layout.
  template <class Body>
  void for_each_stored(const Body& body) const {
    constexpr int64_t side = 32;
    parallel_ranges(n_, n_ < 512 ? n_ : side, [&](int64_t top, int64_t bottom) {
      for (int64_t left = 0; left < bottom; left += side) {
        for (int64_t i = top; i < bottom; ++i) {
          T* row = data_ + packed_offset(i);
          for (int64_t j = left; j < smaller(left + side, i + 1); ++j) body(row[j], i, j);
        }
      }
    });
  }

  const PackedOperand& p_;
  T* data_;
  blasint n_;
};

template <class Body>
void with_host_packed(const PackedOperand& p, const Body& body) {
  p.elements.type == DType::float32 ? body(HostPacked<float>(p)) : body(HostPacked<double>(p));
}

struct CpuPacked final : PackedRoutines {
  void multiply(const Call& /*call*/, Coefficient alpha, const PackedOperand& p, const Operand& x, Coefficient beta,
                const Operand& y, bool /*in_place*/) const override {
    with_host_packed(p, [&](const auto& host) { host.multiply(alpha, x, beta, y); });
  }
  void solve(const Call& /*call*/, const PackedOperand& p, const Operand& x) const override {
    with_host_packed(p, [&](const auto& host) { host.solve(x); });
  }
  void update(const Call& /*call*/, Coefficient alpha, const Operand& x, const Operand* y,
              const PackedOperand& p) const override {
    with_host_packed(p, [&](const auto& host) { host.update(alpha, x, y); });
  }
  void pack(const Call& /*call*/, const Operand& a, Coefficient beta, const PackedOperand& p) const override {
    with_host_packed(p, [&](const auto& host) { host.pack(a, beta); });
  }
  void unpack(const Call& /*call*/, const PackedOperand& p, const Operand& a) const override {
    with_host_packed(p, [&](const auto& host) { host.unpack(a); });
  }
  void read_diagonal(const Call& /*call*/, const PackedOperand& p, const Operand& x) const override {
    with_host_packed(p, [&](const auto& host) { host.read_diagonal(x); });
  }
  void add_to_diagonal(const Call& /*call*/, const Operand& x, const PackedOperand& p) const override {
    with_host_packed(p, [&](const auto& host) { host.add_to_diagonal(x); });
  }
};

const Provide<PackedRoutines, CpuPacked> provide_packed;

}  // namespace
}  // namespace gable::detail
