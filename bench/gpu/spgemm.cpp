#include <limits>

#include "gpu/cusparse.hpp"
#include "harness/patterns.hpp"
#include "harness/sparse_checks.hpp"

namespace gable::bench {
namespace {

/// cuSPARSE's SpGEMM. Its first run allocates all the memory that the later ones use.
template <class T>
class VendorSpgemm {
 public:
  VendorSpgemm(const CsrMatrix<T>& a, const CsrMatrix<T>& b, cusparseSpGEMMAlg_t algorithm)
      : a_(a), b_(b), algorithm_(algorithm) {}

  /// Gives the entries of the product. It throws if the algorithm cannot take so many terms, or wants too much memory.
  std::int64_t operator()() {
    const auto left = vendor_sparse(a_), right = vendor_sparse(b_);
    cusparseSpMatDescr_t c = nullptr;
    void* const offsets = room(0, 4 * (a_.rows() + 1));
    check(cusparseCreateCsr(&c, a_.rows(), b_.cols(), 0, offsets, nullptr, nullptr, CUSPARSE_INDEX_32I,
                            CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, cuda_type<T>));
    const auto result = owned(c, cusparseDestroySpMat);
    const auto plan = owned(create_handle(cusparseSpGEMM_createDescr), cusparseSpGEMM_destroyDescr);
    const auto call = [&](auto routine, auto... rest) {
      check(routine(cusparse(), CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_NON_TRANSPOSE, &vendor_one<T>,
                    left.get(), right.get(), &vendor_zero<T>, c, cuda_type<T>, algorithm_, plan.get(), rest...));
    };
    std::size_t bytes = 0, compute_bytes = 0;
    call(cusparseSpGEMM_workEstimation, &bytes, nullptr);
    call(cusparseSpGEMM_workEstimation, &bytes, room(1, bytes));
    if (algorithm_ == CUSPARSE_SPGEMM_ALG1) {
      call(cusparseSpGEMM_compute, &compute_bytes, nullptr);
    } else {
      constexpr float chunk = 0.2F;
      call(cusparseSpGEMM_estimateMemory, chunk, &bytes, nullptr, nullptr);
      call(cusparseSpGEMM_estimateMemory, chunk, &bytes, room(2, bytes), &compute_bytes);
    }
    call(cusparseSpGEMM_compute, &compute_bytes, room(3, compute_bytes));
    std::int64_t rows = 0, cols = 0, entries = 0;
    check(cusparseSpMatGetSize(c, &rows, &cols, &entries));
    check(cusparseCsrSetPointers(c, offsets, room(4, 4 * entries), room(5, sizeof(T) * entries)));
    call(cusparseSpGEMM_copy);
    return entries;
  }

 private:
  void* room(int which, std::size_t bytes) {
    if (bytes > static_cast<std::size_t>(a_.device().total_memory() / 4)) throw std::runtime_error("too much memory");
    if (!buffers_[which]) buffers_[which] = workspace(bytes);
    return buffers_[which]->data();
  }

  const CsrMatrix<T>&a_, &b_;
  cusparseSpGEMMAlg_t algorithm_;
  std::shared_ptr<Vector<char>> buffers_[6];
};

template <class T>
void compare_spgemm(Case& c, const CsrMatrix<T>& a, const CsrMatrix<T>& b) {
  std::vector<Baseline> baselines;
  std::int64_t entries = 0;
  for (const auto algorithm : {CUSPARSE_SPGEMM_ALG1, CUSPARSE_SPGEMM_ALG2, CUSPARSE_SPGEMM_ALG3}) {
    // The last two trade speed for memory, so they count only where an earlier one fails.
    try {
      VendorSpgemm<T> vendor(a, b, algorithm);
      entries = vendor();
      baselines.push_back({"cuSPARSE", vendor});
      break;
    } catch (const std::runtime_error&) {
      if (algorithm == CUSPARSE_SPGEMM_ALG3) throw;
    }
  }
  CsrMatrix<T> product;
  c.measure({.gable = [&] { product = matmul(a, b); },
             .baselines = baselines,
             .clock = Clock::host,
             .reset = [&] { product = {}; },
             .error = [&] { return product_error(a, b, product, entries); },
             .tolerance = 1000 * std::numeric_limits<T>::epsilon()});
}

/// A A, or with `wider` (A A) A. A pattern that is not square meets its transpose.
template <class T>
Register::Body spgemm_case(const PatternSource& pattern, bool wider = false) {
  return [=](Case& c) {
    const auto a = random_sparse<T>(pattern(), c.device());
    if (a.rows() != a.cols()) return compare_spgemm(c, a, transpose(a));
    compare_spgemm(c, wider ? matmul(a, a) : a.clone(), a);
  };
}

Register::Body refill_case(const PatternSource& pattern) {
  return [=](Case& c) {
    const auto a = random_sparse<double>(pattern(), c.device());
    auto product = matmul(a, a);
    c.measure({.gable = [&] { matmul(a, a, product); },
               .bytes = sparse_bytes(a) + sparse_bytes(product),
               .prepare = [&] { scal(0, product); },
               .error = [&] { return product_error(a, a, product, product.entries()); },
               .tolerance = 1e-13});
  };
}

const Pattern& cube() { return stencil(128, Stencil::faces); }
const Pattern& full_cube() { return stencil(80, Stencil::corners); }

const Register spgemm_cases[] = {
    {"gpu/spgemm/stencil", spgemm_case<double>(cube)},
    {"gpu/spgemm/wider", spgemm_case<double>(cube, true)},
    {"gpu/spgemm/graph", spgemm_case<double>(made_by([] { return kronecker(16); }))},
    {"gpu/spgemm/again", refill_case(cube)},
    {"near/gpu/spgemm/stencil_f32", spgemm_case<float>(cube)},
    {"near/gpu/spgemm/stencil27", spgemm_case<double>(full_cube)},
    {"near/gpu/spgemm/mesh", spgemm_case<double>(made_by([] { return mesh(50'000, 14, 3); }))},
    {"near/gpu/spgemm/again27", refill_case(full_cube)},
};

const RandomFamily random_spgemm("spgemm", [](Draw& draw) {
  const PatternSource pattern = draw_pattern(draw, draw.size(1 << 15, 1 << 20));
  return draw.in_double() ? spgemm_case<double>(pattern) : spgemm_case<float>(pattern);
});

}  // namespace
}  // namespace gable::bench
