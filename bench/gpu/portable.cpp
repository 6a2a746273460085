// Gable's own BLAS and LAPACK, as HIP and GABLE_VENDOR_LIBRARIES=0 use them.
#include <gable/detail/vendor_libraries.hpp>

#include <cmath>
#include <limits>

#include "gpu/dense_product.hpp"
#include "harness/data.hpp"

namespace gable::bench {
namespace {

void add_portable_product(const std::string& name, const DenseProduct& product) {
  Register(name, [product](Case& c) {
    const detail::WithoutVendorLibraries portable(c.device());
    product(c);
  });
}

/// Times `work(a, b)` beside itself with the vendor's libraries, and compares the matrices that `shown` makes of its
/// two results. `a` is `rows` × `cols`, with a dominant diagonal and symmetric if it is square; `b` is of its shape.
template <class T, class Work, class Shown = std::identity>
void add_beside_vendor(const std::string& name, std::int64_t rows, std::int64_t cols, Work work, Shown shown = {}) {
  Register("near/gpu/portable/" + name, [=](Case& c) {
    const auto b = random_matrix<T>(rows, cols, c.device());
    Matrix<T> a = b / std::sqrt(static_cast<T>(rows));
    if (rows == cols) a += a.t();
    a.diagonal() += 4;
    const auto portable = [&] {
      const detail::WithoutVendorLibraries scope(c.device());
      return work(a, b);
    };
    c.measure({.gable = portable,
               .baselines = {{"vendor", [&] { work(a, b); }}},
               .error = [&] { return relative_error(shown(portable()), shown(work(a, b))); },
               .tolerance = 4 * std::numeric_limits<T>::epsilon() * std::sqrt(rows)});
  });
}

template <class T>
void add_portable_factorizations(const std::string& suffix, std::int64_t n) {
  using In = const Matrix<T>&;
  add_beside_vendor<T>(
      "cholesky" + suffix, n, n, [](In a, In) { return cholesky(a); },
      [](const Cholesky<T>& f) { return f.inverse(); });
  add_beside_vendor<T>("lu" + suffix, n, n, [](In a, In) { return lu(a); }, [](const Lu<T>& f) { return f.inverse(); });
  const auto by_qr = [](In a, In) { return qr(a); };
  const auto product = [](const Qr<T>& f) { return matmul(f.q(), f.r()); };
  add_beside_vendor<T>("qr" + suffix, n, n, by_qr, product);
  add_beside_vendor<T>("qr_tall" + suffix, 256 * n, 40, by_qr, product);
}

const bool portable_cases_added = [] {
  constexpr std::int64_t n = 4096;
  add_portable_product("gpu/portable/gemm", square_product(n));
  const auto add = [](const char* name, const DenseProduct& p) {
    add_portable_product(std::string("near/gpu/portable/") + name, p);
  };
  add("gemm_tn", inner_product(n, n, n));
  add("gemm_nt", square_product(n).turning_b());
  add("gemm_tt", inner_product(n, n, n).turning_b());
  add("gemm_odd", square_product(n + 3));
  add("gemm_offset", square_product(n).unaligned());
  add("gemm_f64", square_product(n).in_double());
  add("gemm_1000", square_product(1000));
  add("gemm_256", square_product(256));
  add("gemm_update", DenseProduct{n, n, 128}.adding());
  add("gemm_long", inner_product(1 << 15, 256, 256));
  add("syrk", gram_product(n, n).against_syrk());
  add("gemv", DenseProduct{1 << 16, 1, 1000});
  add("gemv_columns", DenseProduct{4 * n, 1, 4 * n}.by_columns());

  using In = const Matrix<float>&;
  add_beside_vendor<float>("trsm", n, n, [](In a, In b) { return solve(lower(a), b); });
  add_beside_vendor<float>("trsv", n, n, [](In a, In b) { return solve(lower(a), b.row(0)); });
  add_beside_vendor<float>("trmm", n, n, [](In a, In b) { return matmul(lower(a), b); });
  add_beside_vendor<float>("symm", n, n, [](In a, In b) { return matmul(symmetric(lower(a)), b); });
  add_portable_factorizations<float>("", n);
  add_portable_factorizations<double>("_f64", n);
  return true;
}();

}  // namespace
}  // namespace gable::bench
