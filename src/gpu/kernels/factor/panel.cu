// One panel of a large Cholesky factorization: `panel` columns, from their diagonal square down. Every block factors
// that square for itself, which spares a launch and any wait between blocks, and solves `below` rows under it. It
// reads and writes those rows once.
//
// Other blocks may still be reading the square, so its factor goes to `squares`; no later step needs it, and
// `place_squares` puts them all where they belong.
#include "gpu/kernels/factor/strips.cuh"

namespace gable::detail::gpu {

GABLE_KERNEL(factor_panel, PanelArguments, threads, 1) {
  T* s = dynamic_shared<T>();
  T* a = static_cast<T*>(args.a) + args.first * (args.lead + 1);
  const int64_t rows = args.n - args.first, own = int64_t{blockIdx.x} * below;
  const int cols = static_cast<int>(smaller<int64_t>(rows, panel));

  for (unsigned e = threadIdx.x * width; e < cols * pitch; e += threads * width) {
    const unsigned j = e / pitch, i = e % pitch;
    const int64_t row = i < panel ? i : own + i;
    if (i < j / strip * strip) continue;
    const T* from = a + j * args.lead + row;
    if (row + width <= rows) {
      start_copy<width>(s + e, from);
    } else {
      for (int last = 0; row + last < rows; ++last) start_copy<1>(s + e + last, from + last);
    }
  }
  factor_strips(s, cols);

  for (unsigned e = threadIdx.x * width; e < cols * below; e += threads * width) {
    const unsigned j = e / below, i = panel + e % below;
    T* to = a + j * args.lead + own + i;
    if (own + i + width <= rows) {
      store_pack(to, load_pack<width>(s + j * pitch + i));
    } else {
      for (int last = 0; own + i + last < rows; ++last) to[last] = s[j * pitch + i + last];
    }
  }
  T* square = static_cast<T*>(args.squares) + args.first * panel;
  for (unsigned e = blockIdx.x * threads + threadIdx.x; e < cols * panel; e += gridDim.x * threads) {
    square[e] = s[e / panel * pitch + e % panel];
  }
}

// A block has one column. It also clears the band above the diagonal.
GABLE_KERNEL(place_squares, PanelArguments, threads) {
  const int64_t j = blockIdx.x, top = j / panel * panel;
  T* column = static_cast<T*>(args.a) + j * args.lead;
  for (int64_t i = larger<int64_t>(j - args.band, 0) + threadIdx.x; i < smaller(top + panel, args.n); i += threads) {
    column[i] = i < j ? 0 : static_cast<const T*>(args.squares)[j * panel + i - top];
  }
}

}  // namespace gable::detail::gpu
