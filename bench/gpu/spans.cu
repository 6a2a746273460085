#include "harness/case.hpp"
#include "harness/data.hpp"

namespace gable::bench {
namespace {

// The same 5-point stencil twice. The pointers' kernel knows that the matrices are square and contiguous.

template <class Index>
__global__ void stencil_on_spans(MatrixSpan<ReadOnly<float>, Gpu, Index> in, MatrixSpan<float, Gpu, Index> out) {
  const int i = blockIdx.y * blockDim.y + threadIdx.y, j = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < 1 || j < 1 || i >= in.rows() - 1 || j >= in.cols() - 1) return;
  out(i, j) = in(i - 1, j) + in(i + 1, j) + in(i, j - 1) + in(i, j + 1) - 4 * in(i, j);
}

template <class Index>
__global__ void stencil_on_pointers(const float* __restrict__ in, float* __restrict__ out, Index n) {
  const int i = blockIdx.y * blockDim.y + threadIdx.y, j = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < 1 || j < 1 || i >= n - 1 || j >= n - 1) return;
  const Index at = i * n + j;
  out[at] = in[at - n] + in[at + n] + in[at - 1] + in[at + 1] - 4 * in[at];
}

template <class Index>
void stencil_case(Case& c) {
  constexpr int n = 16384;
  const dim3 block(64, 4), grid(n / block.x, n / block.y);
  const auto a = random_matrix<float>(n, n, c.device());
  auto b = Matrix<float>::zeros(n, n);
  const auto inner = [&](int i, int j) { return a.block(1 + i, 1 + j, n - 2, n - 2); };
  const Job on_spans = [&] {
    stencil_on_spans<<<grid, block>>>(a.span(gpu).read_only().template with_index<Index>(),
                                      b.span(gpu).template with_index<Index>());
  };
  const Job on_pointers = [&] { stencil_on_pointers<Index><<<grid, block>>>(a.data(), b.data(), n); };
  c.measure({.gable = on_spans,
             .baselines = {{"restrict pointers", on_pointers}},
             .bytes = 8.0 * n * n,
             .prepare = [&] { b = 0; },
             .error =
                 [&] {
                   return relative_error(b.block(1, 1, n - 2, n - 2),
                                         inner(-1, 0) + inner(1, 0) + inner(0, -1) + inner(0, 1) - 4 * inner(0, 0));
                 },
             .tolerance = 1e-6});
}

// The matrix fits 32-bit indices, and with those the baseline is at its fastest.
const Register span_case("gpu/span/read_only", stencil_case<std::int32_t>);
const Register wide_span_case("near/gpu/span/read_only/64-bit", stencil_case<std::int64_t>);

}  // namespace
}  // namespace gable::bench
