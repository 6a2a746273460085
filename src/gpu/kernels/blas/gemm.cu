// The general product on ordinary cores. A block has one tile of the output, and each thread `own_rows` × `own_cols` of
// its sums in registers. The factors pass through two slabs of shared memory, `depth` terms at a time: while one is
// multiplied, the next is on its way from global memory, and while one term is, the next is read from the slab.
// A tile reads its rows of a and its columns of b once.
//
// Parameters: T, own_rows, own_cols, groups_down, groups_across, depth, resident (blocks on a multiprocessor), a_along
// and b_along (see SlabCopy), width (elements in a load), checks_rows (or else the output is at least a tile each way).
#include "gpu/kernels/blas/slab.cuh"
#include "gpu/kernels/blas/sums.cuh"
#include "gpu/kernels/in_global.cuh"

namespace gable::detail::gpu::blas {

constexpr int run = 16 / sizeof(T), group_size = group_rows * group_cols;
constexpr int threads = groups_down * groups_across * group_size;
constexpr int tile_rows = groups_down * group_rows * own_rows, tile_cols = groups_across * group_cols * own_cols;
using CopyOfA = SlabCopy<threads, tile_rows, a_along != 0>;
using CopyOfB = SlabCopy<threads, tile_cols, b_along != 0>;
constexpr int stage_size = CopyOfA::size + CopyOfB::size;

// A group's threads take runs of 16 bytes in turn. These are a thread's `e`th row and column, counted from its first.
GABLE_PORTABLE constexpr int own_row(int e) { return e / run * run * group_rows + e % run; }
GABLE_PORTABLE constexpr int own_col(int e) { return e / run * run * group_cols + e % run; }

using Sums = T[own_cols][own_rows];

/// A thread's share of one term.
struct Term {
  Pack<T, run> a[own_rows / run], b[own_cols / run];

  __device__ void read(const T* rows, const T* cols, int term) {
#pragma unroll
    for (int e = 0; e < own_rows; e += run) a[e / run] = load_pack<run>(rows + term * CopyOfA::pitch + own_row(e));
#pragma unroll
    for (int e = 0; e < own_cols; e += run) b[e / run] = load_pack<run>(cols + term * CopyOfB::pitch + own_col(e));
  }

  // Down one column and up the next, so that each step shares a register with the last.
  __device__ void add_to(Sums& sums) const {
#pragma unroll
    for (int e = 0; e < own_cols * own_rows; ++e) {
      const int j = e / own_rows, i = j % 2 == 0 ? e % own_rows : own_rows - 1 - e % own_rows;
      add_term(sums[j][i], a[i / run][i % run], b[j / run][j % run]);
    }
  }
};

/// AMD's compiler would put a whole slab's arithmetic off until after the barrier, and hold every term in registers
/// until then. This has it finish the sums so far.
__device__ inline void settle([[maybe_unused]] Sums& sums) {
#ifdef __HIP__
  real_t<T>* const parts = reinterpret_cast<real_t<T>*>(sums);
#pragma unroll
  for (int e = 0; e < sizeof(Sums) / sizeof(*parts); ++e) asm volatile("" : "+v"(parts[e]));
#endif
}

struct Tile {
  int64_t item, top, left;
  int overlap_rows, overlap_cols;  ///< that belong to the tiles before
  int row, col;                    ///< the thread's first, within the tile

  __device__ explicit Tile(const GemmArguments& args) {
    // Tiles go through bands of the output, so that those which run together share much of what they read.
    constexpr int64_t band = 16;
    const int64_t block = args.first_block + blockIdx.x, tiles = args.tiles_down * args.tiles_across;
    item = block / tiles;
    const int64_t tile = block - item * tiles, first = tile / (band * args.tiles_across) * band;
    const int64_t height = smaller(band, args.tiles_down - first), within = tile - first * args.tiles_across;
    top = (first + within % height) * tile_rows;
    left = within / height * tile_cols;

    // With no checks, the last tiles move back until they are inside.
    overlap_rows = checks_rows ? 0 : static_cast<int>(larger<int64_t>(top + tile_rows - args.result.rows, 0));
    overlap_cols = checks_rows ? 0 : static_cast<int>(larger<int64_t>(left + tile_cols - args.result.cols, 0));
    top -= overlap_rows;
    left -= overlap_cols;

    // Pairs of lanes share their rows and pairs share their columns, which halves the cost of reading either.
    const int group = threadIdx.x / group_size, lane = threadIdx.x % group_size;
    row = group % groups_down * group_rows * own_rows + lane / 2 % group_rows * run;
    col = group / groups_down * group_cols * own_cols + (lane / 16 * 2 + lane % 2) * run;
  }

  __device__ T* corner(const View& view, bool listed, int64_t i, int64_t j) const {
    T* start = in_global(listed ? static_cast<T* const*>(view.data)[item] : view.at<T>(item, 0, 0));
    return start + i * view.row_stride + j * view.col_stride;
  }
};

__device__ inline void accumulate(const GemmArguments& args, const Tile& tile, Sums& sums) {
  // The first slab is the short one, so that the loop checks no term.
  const int64_t terms = tile.item == args.count - 1 ? args.last_terms : args.terms;
  const int skipped = static_cast<int>(-terms & (depth - 1));
  CopyOfA a(args.a, tile.corner(args.a, args.listed, tile.top, -skipped), args.result.rows - tile.top);
  CopyOfB b(args.b, tile.corner(args.b, args.listed, tile.left, -skipped), args.result.cols - tile.left);
  a.fetch<true>(skipped);
  b.fetch<true>(skipped);

  T* const shared = dynamic_shared<T>();
  int stage = 0;
  // The barrier keeps the compiler from putting the next loads off until they are needed.
  const auto deliver = [&](bool more) {
    a.deliver(shared + stage);
    b.deliver(shared + stage + CopyOfA::size);
    if (more) {
      a.fetch();
      b.fetch();
    }
    __syncthreads();
  };
  Term two[2];
  const auto read = [&](int term) {
    two[term % 2].read(shared + stage + tile.row, shared + stage + CopyOfA::size + tile.col, term);
  };

  deliver(terms > depth);
  read(0);
#pragma unroll 1
  for (int slabs = static_cast<int>(ceil_div(terms, depth)); slabs > 0; --slabs) {
#pragma unroll
    for (int term = 0; term < depth; ++term) {
      if (term == depth - 1) {
        settle(sums);
        stage = stage_size - stage;
        deliver(slabs > 2);
      }
      read((term + 1) % depth);
      two[term % 2].add_to(sums);
    }
  }
}

/// A `Whole` tile is written 16 bytes at a time. Otherwise each element is checked.
template <bool Whole>
__device__ inline void write_sums(const GemmArguments& args, const Tile& tile, const Sums& sums) {
  constexpr int step = Whole ? run : 1, cols_at_once = Whole ? 4 : 2, packs = cols_at_once * own_rows / step;
  const Result& result = args.result;
  const Factors factors(result);
  const int64_t top = tile.top + tile.row, left = tile.left + tile.col;
  T* const corner = tile.corner(result.c, args.listed, top, left);

  const auto nearby = [](int64_t distance) {
    return static_cast<int>(larger(smaller<int64_t>(distance, 1024), int64_t{-1024}));
  };
  const int rows = nearby(result.rows - top), cols = nearby(result.cols - left), diagonal = nearby(left - top);
  const int least = result.part == Part::lower ? diagonal : -1024, most = result.part == Part::upper ? diagonal : 1024;
  const auto wanted = [&](int i, int j) {
    const bool own =
        checks_rows ? i < rows && j < cols : i >= tile.overlap_rows - tile.row && j >= tile.overlap_cols - tile.col;
    return Whole || (own && i - j >= least && i - j <= most);
  };

#pragma unroll
  for (int first = 0; first < own_cols; first += cols_at_once) {
    Pack<T, step> elements[packs] = {};
#pragma unroll
    for (int e = 0; e < packs; ++e) {
      const int i = own_row(e * step % own_rows), j = own_col(first + e * step / own_rows);
      if (factors.reads && wanted(i, j)) elements[e] = load_pack<step>(corner + i + j * result.c.col_stride);
    }
#pragma unroll
    for (int e = 0; e < packs; ++e) {
      const int r = e * step % own_rows, c = first + e * step / own_rows, i = own_row(r), j = own_col(c);
      const bool real = !Whole && result.hermitian && i - j == diagonal;
#pragma unroll
      for (int w = 0; w < step; ++w) elements[e][w] = factors.combine(sums[c][r + w], elements[e][w], real);
      if (wanted(i, j)) store_pack(corner + i + j * result.c.col_stride, elements[e]);
    }
  }
}

GABLE_KERNEL(multiply_tiles, GemmArguments, threads, resident) {
  const Tile tile(args);
  const Result& result = args.result;
  const bool above = tile.top + tile_rows <= tile.left, below = tile.left + tile_cols <= tile.top;
  if ((result.part == Part::lower && above) || (result.part == Part::upper && below)) return;

  Sums sums = {};
  accumulate(args, tile, sums);
  const bool inside = tile.top + tile_rows <= result.rows && tile.left + tile_cols <= result.cols &&
                      tile.overlap_rows + tile.overlap_cols == 0;
  if (args.aligned && inside && (result.part == Part::all || above || below)) {
    write_sums<true>(args, tile, sums);
  } else {
    write_sums<false>(args, tile, sums);
  }
}

}  // namespace gable::detail::gpu::blas
