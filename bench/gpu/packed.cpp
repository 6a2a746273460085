#include <cmath>
#include <limits>

#include "harness/case.hpp"
#include "harness/data.hpp"
#include "harness/random.hpp"
#include "harness/vendor.hpp"

// To cuBLAS, the lower triangle row by row is the upper triangle column by column, so its transposes are the other way
// round. Results are checked against cuBLAS's.
namespace gable::bench {
namespace {

constexpr cublasFillMode_t packed_side = CUBLAS_FILL_MODE_UPPER;

template <class T>
Vector<T> random_packed(int n, Device device) {
  return random_vector<T>(std::int64_t{n} * (n + 1) / 2, device);
}

template <class T>
constexpr double packed_tolerance = 256 * std::numeric_limits<T>::epsilon();

template <class T>
void spmv_case(Case& c, int n) {
  const SymmetricPacked<T> p(random_packed<T>(n, c.device()));
  const auto x = random_vector<T>(n, c.device());
  auto y = zeros_like(x), expected = zeros_like(x);
  const T one = 1, zero = 0;
  const Job vendor = [&] {
    check(for_type<T>(cublasSspmv, cublasDspmv)(cublas(), packed_side, n, &one, p.elements().data(), x.data(), 1, &zero,
                                                expected.data(), 1));
  };
  vendor();
  c.measure({.gable = [&] { spmv(1, p, x, 0, y); },
             .baselines = {{"cuBLAS", vendor}},
             .bytes = sizeof(T) * (p.elements().size() + 2.0 * n),
             .prepare = [&] { y = 0; },
             .error = [&] { return relative_error(y, expected); },
             .tolerance = packed_tolerance<T>});
}

enum class PackedJob : std::uint8_t { multiply, solve };

template <class T>
void triangular_case(Case& c, int n, PackedJob job, bool transposed) {
  TriangularPacked<T> l(random_packed<T>(n, c.device()));
  if (job == PackedJob::solve) add_to_diagonal(std::sqrt(n), l);
  const auto matrix = transposed ? l.t() : l.view();
  const auto start = random_vector<T>(n, c.device());
  auto x = start.clone();
  const auto routine =
      job == PackedJob::solve ? for_type<T>(cublasStpsv, cublasDtpsv) : for_type<T>(cublasStpmv, cublasDtpmv);
  const Job vendor = [&] {
    check(routine(cublas(), packed_side, transposed ? CUBLAS_OP_N : CUBLAS_OP_T, CUBLAS_DIAG_NON_UNIT, n,
                  l.elements().data(), x.data(), 1));
  };
  vendor();
  const auto expected = x.clone();
  const Job restore = [&] { x.copy_from(start); };
  c.measure({.gable = [&] { job == PackedJob::solve ? tpsv(matrix, x) : tpmv(matrix, x); },
             .baselines = {{"cuBLAS", vendor}},
             .bytes = sizeof(T) * (l.elements().size() + 2.0 * n),
             .reset = restore,
             .prepare = restore,
             .error = [&] { return relative_error(x, expected); },
             .tolerance = packed_tolerance<T>});
}

template <class T>
void rank_update_case(Case& c, int n, bool two_vectors) {
  const auto start = random_packed<T>(n, c.device());
  const auto x = random_vector<T>(n, c.device()), y = random_vector<T>(n, c.device());
  SymmetricPacked<T> p(start.clone());
  const T alpha = 0.5;
  const Job vendor = [&] {
    T* data = p.elements().data();
    check(two_vectors
              ? for_type<T>(cublasSspr2, cublasDspr2)(cublas(), packed_side, n, &alpha, x.data(), 1, y.data(), 1, data)
              : for_type<T>(cublasSspr, cublasDspr)(cublas(), packed_side, n, &alpha, x.data(), 1, data));
  };
  vendor();
  const auto expected = p.elements().clone();
  c.measure({.gable = [&] { two_vectors ? spr2(alpha, x, y, p) : spr(alpha, x, p); },
             .baselines = {{"cuBLAS", vendor}},
             .bytes = 2.0 * sizeof(T) * start.size(),
             .prepare = [&] { p.elements().copy_from(start); },
             .error = [&] { return relative_error(p.elements(), expected); },
             .tolerance = 4 * std::numeric_limits<T>::epsilon()});
}

template <class T>
void register_packed(const std::string& prefix, const std::string& suffix, int n) {
  const auto add = [&](const char* name, Register::Body body) { Register(prefix + name + suffix, std::move(body)); };
  add("spmv", [n](Case& c) { spmv_case<T>(c, n); });
  add("tpmv", [n](Case& c) { triangular_case<T>(c, n, PackedJob::multiply, false); });
  add("tpmv_t", [n](Case& c) { triangular_case<T>(c, n, PackedJob::multiply, true); });
  add("tpsv", [n](Case& c) { triangular_case<T>(c, n, PackedJob::solve, false); });
  add("spr", [n](Case& c) { rank_update_case<T>(c, n, false); });
}

const bool packed_cases = [] {
  register_packed<float>("gpu/packed/", "", 16384);
  Register("gpu/packed/spmv_small", [](Case& c) { spmv_case<float>(c, 2048); });
  register_packed<double>("near/gpu/packed/", "_f64", 12001);
  for (const int n : {1, 16, 32, 40, 257, 1000, 5001, 16383})
    register_packed<float>("near/gpu/packed/", "_" + std::to_string(n), n);
  Register("near/gpu/packed/tpsv_t", [](Case& c) { triangular_case<float>(c, 16384, PackedJob::solve, true); });
  Register("near/gpu/packed/spr2", [](Case& c) { rank_update_case<float>(c, 16384, true); });
  return true;
}();

template <class T>
Register::Body draw_packed(Draw& draw) {
  const auto n = static_cast<int>(draw.size(64, 12000));
  const std::string routine = draw.one_of({"spmv", "tpmv", "tpsv", "spr"});
  const bool other_form = routine != "spmv" && draw.chance(0.5);
  draw.note("{}{}_{}", routine, !other_form ? "" : routine == "spr" ? "2" : "_t", n);
  return [=](Case& c) {
    if (routine == "spmv") return spmv_case<T>(c, n);
    if (routine == "spr") return rank_update_case<T>(c, n, other_form);
    triangular_case<T>(c, n, routine == "tpsv" ? PackedJob::solve : PackedJob::multiply, other_form);
  };
}

const RandomFamily random_packed_family("packed", [](Draw& draw) {
  return draw.in_double() ? draw_packed<double>(draw) : draw_packed<float>(draw);
});

}  // namespace
}  // namespace gable::bench
