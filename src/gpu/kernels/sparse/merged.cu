#include "gpu/kernels/sparse/product.cuh"

// SpMM for rows that share many columns with their neighbours: A times a panel of `lanes` × `packs` × `width` columns.
// A group of `lanes` threads has `merged_rows` consecutive rows, and fetches each row of B that any of them uses once,
// `unroll` at a time. That spares L1, which otherwise sets the pace. First it lays its values out in shared memory by
// the list of those columns, `list_size` places at a time if it is `in_rounds`. A and C move once, and B comes through
// L1.
namespace gable::detail::gpu {

constexpr int groups = threads / lanes;
constexpr int chunks = ceil_div(list_size, lanes);
static_assert(list_size % unroll == 0 && unroll % 4 == 0);

/// A group's list. The padding puts those of a warp's groups in different banks.
struct List {
  Pack<T, merged_rows> values[list_size];
  Pack<unsigned, 4> codes[list_size / 4];
  Pack<unsigned, 4> padding[list_size / 4 % 2 + 1];
};

/// A row's values are in the order of the list, so each lane finds its own by counting the users before it. `next` is
/// where each row's values go on. It gives the places that any list of the warp uses.
__device__ inline int fill_list(List& list, const ProductArguments& args, Index first_row, int first_place,
                                Index (&next)[merged_rows]) {
  const int lane = threadIdx.x % lanes;
  const unsigned* const listed =
      static_cast<const unsigned*>(args.columns) + int64_t{first_row / merged_rows} * args.list_pitch + first_place;
  unsigned codes[chunks];
  int used_places = 0;
#pragma unroll
  for (int c = 0; c < chunks; ++c) {
    codes[c] =
        first_row < args.rows && c * lanes + lane < list_size ? load<Cache::streaming>(listed + c * lanes + lane) : 0;
    if (codes[c] % (1 << merged_rows) != 0) used_places = c * lanes + lane + 1;
  }

  Pack<T, merged_rows> values[chunks];
#pragma unroll
  for (int c = 0; c < chunks; ++c) {
#pragma unroll
    for (int r = 0; r < merged_rows; ++r) {
      const bool used = (codes[c] >> r & 1) != 0;
      const unsigned users = ballot(used) >> (lane_id() - lane) & ~0U >> (32 - lanes);
      const T* const value = static_cast<const T*>(args.values) + (next[r] + __popc(users & ((1U << lane) - 1)));
      values[c][r] = used ? conj_if(args.conjugated, load_read_only(value)) : 0;
      next[r] += __popc(users);
    }
  }
#pragma unroll
  for (int c = 0; c < chunks; ++c) {
    const int place = c * lanes + lane;
    if (place < list_size) list.values[place] = values[c], list.codes[place / 4][place % 4] = codes[c];
  }
  sync_warp();
  return in_rounds ? reduce_lanes(used_places, [](int a, int b) { return larger(a, b); }) : list_size;
}

using Sums = Pack<T, width>[merged_rows][packs];

/// Unless it is `Careful`, a row also adds 0 times the rows of B that only the others use, which spares a test.
template <bool Careful>
__device__ inline void add_list(Sums& sums, const ProductArguments& args, const Panel& panel, const List& list,
                                int places) {
  const T* const b = static_cast<const T*>(args.b) + panel.col;
#pragma unroll 1
  for (int first = 0; first < places; first += unroll) {
    Pack<unsigned, 4> codes[unroll / 4];
    Pack<T, width> fetched[unroll][packs];
#pragma unroll
    for (int i = 0; i < unroll; ++i) {
      if (i % 4 == 0) codes[i / 4] = list.codes[(first + i) / 4];
      const T* const from = row_of_b(b, static_cast<Stride>(args.b_row_bytes), codes[i / 4][i % 4] >> merged_rows);
#pragma unroll
      for (int p = 0; p < packs; ++p) {
        if (p < panel.packs) fetched[i][p] = load_pack_read_only<width>(from + p * lanes * width);
      }
    }
#pragma unroll
    for (int i = 0; i < unroll; ++i) {
      const Pack<T, merged_rows> values = list.values[first + i];
#pragma unroll
      for (int r = 0; r < merged_rows; ++r) {
#pragma unroll
        for (int p = 0; p < packs; ++p) {
          if ((!Careful || (codes[i / 4][i % 4] >> r & 1) != 0) && p < panel.packs)
            add_product(sums[r][p], values[r], fetched[i][p]);
        }
      }
    }
  }
}

template <bool Careful>
__device__ inline void add_lists(Sums& sums, const ProductArguments& args, const Panel& panel, List& list,
                                 Index first_row) {
  Index next[merged_rows];
#pragma unroll
  for (int r = 0; r < merged_rows; ++r)
    next[r] = static_cast<const Index*>(args.offsets)[smaller<Index>(first_row + r, args.rows)];
#pragma unroll 1
  for (int first_place = 0;; first_place += list_size) {
    const int places = fill_list(list, args, first_row, first_place, next);
    add_list<Careful>(sums, args, panel, list, places);
    if (!in_rounds || places < list_size || first_place + list_size >= args.list_pitch) break;
    sync_warp();
  }
}

/// Every row has added something for each row of B in the list, so the first tells of all.
__device__ inline bool are_finite(const Sums& sums) {
  T zero = 0;
#pragma unroll
  for (int e = 0; e < packs * width; ++e) zero += sums[0][e / width][e % width] * T(0);
  return zero == T(0);
}

GABLE_KERNEL(multiply_merged, ProductArguments, threads, least_blocks) {
  const Panel panel(args, lanes, packs, width, whole_panels);
  const int64_t position = (panel.block * groups + threadIdx.x / lanes) * merged_rows;
  const Index first_row = position < args.piece_count ? row_in_order(args, position) : args.rows;
  List& list = dynamic_shared<List>()[threadIdx.x / lanes];
  Sums sums = {};
  // Only doubles gain by sparing the tests. They start again if an infinity in B may have reached rows that do not use
  // it.
  constexpr bool spares_tests = is_same<T, double>;
  add_lists<!spares_tests>(sums, args, panel, list, first_row);
  if (spares_tests && ballot(!are_finite(sums)) != 0) {
    Sums careful = {};
    sync_warp();
    add_lists<true>(careful, args, panel, list, first_row);
    memcpy(sums, careful, sizeof sums);
  }
#pragma unroll
  for (int r = 0; r < merged_rows; ++r) {
#pragma unroll
    for (int p = 0; p < packs; ++p) {
      if (first_row + r < args.rows && p < panel.packs)
        write_result(args, first_row + r, panel.col + p * lanes * width, sums[r][p]);
    }
  }
}

}  // namespace gable::detail::gpu
