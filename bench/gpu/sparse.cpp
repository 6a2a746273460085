#include <cmath>
#include <complex>
#include <limits>

#include "gpu/cusparse.hpp"
#include "harness/patterns.hpp"
#include "harness/random.hpp"

namespace gable::bench {
namespace {

const Pattern& stencil7() { return stencil(160, Stencil::faces); }
const Pattern& stencil27() { return stencil(128, Stencil::corners); }
const Pattern& graph() { return power_law(1 << 21); }
const Pattern& odd_stencil7() { return stencil(187, Stencil::faces); }  // too wide for 16-bit columns
const Pattern& odd_stencil27() { return stencil(117, Stencil::corners); }
const Pattern& upwind_stencil() { return stencil(128, Stencil::upwind); }
const PatternSource mesh3 = made_by([] { return mesh(100'000, 14, 3); });

/// Times `product`, which writes `result`, against baselines that write `expected`.
template <class T, class Product, class Result>
void compare_products(Case& c, const CsrMatrix<T>& a, const Product& product, Result& result, const Result& expected,
                      std::vector<Baseline> baselines) {
  CsrMatrix<T> fresh;
  c.time_first_call([&] { product(fresh); }, [&] { fresh = {}, fresh = a.clone(); });
  fresh = {};
  baselines.front().run();
  c.measure({.gable = [&] { product(a); },
             .baselines = std::move(baselines),
             .bytes = sparse_bytes(a) + 1.0 * sizeof(T) * result.size() / a.rows() * (a.rows() + a.cols()),
             .prepare = [&] { result = std::numeric_limits<detail::RealOf<T>>::quiet_NaN(); },
             .error = [&] { return relative_error(result, expected); },
             .tolerance = 200 * std::numeric_limits<detail::RealOf<T>>::epsilon()});
}

template <class T>
Register::Body spmm_case(const PatternSource& pattern, int cols, Layout layout = Layout::row_major) {
  return [=](Case& c) {
    const auto a = random_sparse<T>(pattern(), c.device());
    auto b = random_matrix<T>(a.cols(), cols, c.device()).to({.layout = layout});
    auto result = Matrix<T>::zeros(a.rows(), cols, {.layout = layout});
    auto expected = zeros_like(result);
    const auto vendor = [&](cusparseSpMMAlg_t algorithm) {
      return vendor_product(a, b.view(), expected.view(), algorithm);
    };
    compare_products(c, a, [&](const CsrMatrix<T>& matrix) { gemm(1, matrix, b, 0, result); }, result, expected,
                     {{"cuSPARSE alg3", vendor(CUSPARSE_SPMM_CSR_ALG3)},
                      layout == Layout::row_major ? Baseline{"cuSPARSE alg2", vendor(CUSPARSE_SPMM_CSR_ALG2)}
                                                  : Baseline{"cuSPARSE alg1", vendor(CUSPARSE_SPMM_CSR_ALG1)}});
  };
}

enum class Form : std::uint8_t { plain, transposed, transposed_with_lent_values };

template <class T>
Register::Body csrmv_case(const PatternSource& pattern, Form form = Form::plain) {
  return [=](Case& c) {
    auto a = random_sparse<T>(pattern(), c.device());
    if (form == Form::transposed_with_lent_values) a.values() *= 2;
    const CsrMatrix<T> vendors = form == Form::plain ? a.clone() : transpose(a);
    auto x = random_vector<T>(vendors.cols(), c.device());
    auto result = Vector<T>::zeros(vendors.rows());
    auto expected = zeros_like(result);
    const auto vendor = [&](cusparseSpMVAlg_t algorithm) {
      return vendor_product(vendors, x.view(), expected.view(), algorithm);
    };
    const auto product = [&](const CsrMatrix<T>& matrix) {
      gemv(1, form == Form::plain ? matrix.view() : matrix.t(), x, 0, result);
    };
    compare_products(
        c, a, product, result, expected,
        {{"cuSPARSE alg1", vendor(CUSPARSE_SPMV_CSR_ALG1)}, {"cuSPARSE alg2", vendor(CUSPARSE_SPMV_CSR_ALG2)}});
  };
}

/// `transpose` keeps nothing, so each call does the whole conversion.
template <class T>
Register::Body csr2csc_case(const PatternSource& pattern) {
  return [=](Case& c) {
    const auto a = random_sparse<T>(pattern(), c.device());
    auto offsets = Vector<int>::zeros(a.cols() + 1);
    auto rows = Vector<int>::zeros(a.entries());
    auto values = Vector<T>::zeros(a.entries());
    const auto vendor = [&](auto routine, auto last) {
      check(routine(cusparse(), a.rows(), a.cols(), a.entries(), a.values().data(), a.offsets().data(),
                    a.col_indices().data(), values.data(), offsets.data(), rows.data(), cuda_type<T>,
                    CUSPARSE_ACTION_NUMERIC, CUSPARSE_INDEX_BASE_ZERO, CUSPARSE_CSR2CSC_ALG1, last));
    };
    std::size_t bytes = 0;
    vendor(cusparseCsr2cscEx2_bufferSize, &bytes);
    const auto work = workspace(bytes);
    const Job baseline = [&] { vendor(cusparseCsr2cscEx2, work->data()); };
    baseline();
    CsrMatrix<T> result;
    c.measure({.gable = [&] { result = transpose(a); },
               .baselines = {{"cuSPARSE", baseline}},
               .bytes = 2 * sparse_bytes(a),
               .prepare = [&] { result = {}; },
               .error =
                   [&] {
                     return all(result.offsets() == offsets) && all(result.col_indices() == rows) &&
                                    all(result.values() == values)
                                ? 0
                                : 1;
                   }});
  };
}

const Register sparse_cases[] = {
    {"gpu/spmm/stencil7_k8", spmm_case<float>(stencil7, 8)},
    {"gpu/spmm/stencil7_k64", spmm_case<float>(stencil7, 64)},
    {"gpu/spmm/stencil27_k8", spmm_case<float>(stencil27, 8)},
    {"gpu/spmm/stencil27_k64", spmm_case<float>(stencil27, 64)},
    {"gpu/spmm/graph_k8", spmm_case<float>(graph, 8)},
    {"gpu/spmm/graph_k64", spmm_case<float>(graph, 64)},
    {"gpu/csrmv/stencil7", csrmv_case<float>(stencil7)},
    {"gpu/csrmv/stencil27", csrmv_case<float>(stencil27)},
    {"gpu/csrmv/graph", csrmv_case<float>(graph)},
    {"gpu/csrmv/transposed", csrmv_case<float>(stencil27, Form::transposed)},
    {"gpu/csr2csc/stencil27", csr2csc_case<float>(stencil27)},
    {"gpu/csr2csc/graph", csr2csc_case<float>(graph)},
    {"gpu/lost/csrmv_mesh", csrmv_case<float>(mesh3)},
    {"gpu/lost/spmm_mesh_f64", spmm_case<double>(mesh3, 64)},
    {"gpu/lost/spmm_kronecker_f64", spmm_case<double>(made_by([] { return kronecker(21); }), 64)},
    {"gpu/lost/spmm_odd", spmm_case<float>(made_by([] { return scattered(40'000, 230'000, 22, 230'000, 8); }), 93)},

    {"near/gpu/spmm/stencil7_k3", spmm_case<float>(stencil7, 3)},
    {"near/gpu/spmm/stencil7_k7", spmm_case<float>(stencil7, 7)},
    {"near/gpu/spmm/stencil7_k16", spmm_case<float>(stencil7, 16)},
    {"near/gpu/spmm/stencil7_k32", spmm_case<float>(stencil7, 32)},
    {"near/gpu/spmm/stencil7_k63", spmm_case<float>(stencil7, 63)},
    {"near/gpu/spmm/stencil7_k8_col_major", spmm_case<float>(stencil7, 8, Layout::col_major)},
    {"near/gpu/spmm/stencil7_k8_f64", spmm_case<double>(stencil7, 8)},
    {"near/gpu/spmm/stencil7_187_k64", spmm_case<float>(odd_stencil7, 64)},
    {"near/gpu/spmm/stencil27_117_k64", spmm_case<float>(odd_stencil27, 64)},
    {"near/gpu/spmm/stencil27_k100", spmm_case<float>(stencil27, 100)},
    {"near/gpu/spmm/stencil27_k64_f64", spmm_case<double>(stencil27, 64)},
    {"near/gpu/spmm/graph_k7", spmm_case<float>(graph, 7)},
    {"near/gpu/spmm/graph_k8_f64", spmm_case<double>(graph, 8)},
    {"near/gpu/csrmv/stencil7_187", csrmv_case<float>(odd_stencil7)},
    {"near/gpu/csrmv/stencil24", csrmv_case<float>(upwind_stencil)},
    {"near/gpu/csrmv/stencil27_f64", csrmv_case<double>(stencil27)},
    {"near/gpu/csrmv/graph_f64", csrmv_case<double>(graph)},
    {"near/gpu/csrmv/transposed_graph", csrmv_case<float>(graph, Form::transposed)},
    {"near/gpu/csrmv/transposed_lent", csrmv_case<float>(stencil27, Form::transposed_with_lent_values)},
    {"near/gpu/csrmv/stencil7_c64", csrmv_case<std::complex<float>>(stencil7)},
    {"near/gpu/csrmv/stencil27_c128", csrmv_case<std::complex<double>>(stencil27)},
    {"near/gpu/csrmv/graph_c128", csrmv_case<std::complex<double>>(graph)},
    {"near/gpu/spmm/stencil7_k8_c128", spmm_case<std::complex<double>>(stencil7, 8)},
    {"near/gpu/spmm/stencil27_k32_c64", spmm_case<std::complex<float>>(stencil27, 32)},
    {"near/gpu/csr2csc/stencil24", csr2csc_case<float>(upwind_stencil)},
    {"near/gpu/csr2csc/graph_f64", csr2csc_case<double>(graph)},
};

const RandomFamily random_sparse_families[] = {
    {"spmv",
     [](Draw& draw) {
       const PatternSource pattern = draw_pattern(draw, draw.size(1 << 18, 1 << 25));
       const Form form = draw.noted(draw.chance(0.2), "transposed") ? Form::transposed : Form::plain;
       return draw.in_double() ? csrmv_case<double>(pattern, form) : csrmv_case<float>(pattern, form);
     }},
    {"spmm",
     [](Draw& draw) {
       const auto cols = static_cast<int>(draw.size(2, 256));
       const PatternSource pattern = draw_pattern(draw, draw.size(1 << 18, std::min(1 << 25, (1 << 29) / cols)));
       draw.note("k{}", cols);
       const Layout layout = draw.layout();
       return draw.in_double() ? spmm_case<double>(pattern, cols, layout) : spmm_case<float>(pattern, cols, layout);
     }},
    {"csr2csc", [](Draw& draw) {
       const PatternSource pattern = draw_pattern(draw, draw.size(1 << 18, 1 << 25));
       return draw.in_double() ? csr2csc_case<double>(pattern) : csr2csc_case<float>(pattern);
     }}};

}  // namespace
}  // namespace gable::bench
