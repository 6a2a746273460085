#include "gpu/kernels/ordering/block_scan.cuh"
#include "gpu/kernels/spgemm/terms.cuh"

// Counts or lists the columns of the long rows of C, with a block for each. It marks them in a bitmap of `capacity`
// columns in shared memory, which moves on to the next column in use until it has covered all. The threads share the
// terms evenly, however long the rows of B are.
namespace gable::detail::gpu {

constexpr int64_t no_column = ~uint64_t{0} >> 1;

__device__ inline int64_t least_in_block(int64_t value) {
  return reduce_threads<bitmap_threads>(value, [](int64_t a, int64_t b) { return smaller(a, b); });
}
__device__ inline int64_t column_of(const SpgemmMatrix& a, Index k) { return static_cast<const Index*>(a.columns)[k]; }

/// Marks the columns in [`left`, `right`), and gives the least one after them that this thread met. Rows of B need no
/// search if the window is `whole`.
__device__ inline int64_t mark_window(const SpgemmArguments& args, Span of_a, int64_t left, int64_t right, bool whole) {
  __shared__ Index firsts[bitmap_threads];
  __shared__ int ends[bitmap_threads];
  unsigned* const bits = dynamic_shared<unsigned>();
  int64_t next = no_column;
  for (Index k = of_a.first; k < of_a.last; k += bitmap_threads) {
    Span own;
    if (k + threadIdx.x < of_a.last) own = Span::of_row(args.b, column_of(args.a, k + threadIdx.x));
    if (!whole) {
      const Span inside{own.seek(args.b, left), own.seek(args.b, right)};
      if (inside.last < own.last) next = smaller(next, column_of(args.b, inside.last));
      own = inside;
    }
    const int length = static_cast<int>(own.last - own.first), before = sum_before_thread<bitmap_threads>(length);
    firsts[threadIdx.x] = own.first - before;
    ends[threadIdx.x] = before + length;
    __syncthreads();
    const int terms = ends[bitmap_threads - 1];
    int entry = 0;
    for (int first = threadIdx.x; first < terms; first += depth * bitmap_threads) {
      int places[depth];
#pragma unroll
      for (int d = 0; d < depth; ++d) {
        const int term = smaller(first + d * bitmap_threads, terms - 1);
        while (ends[entry] <= term) ++entry;
        places[d] = static_cast<int>(column_of(args.b, firsts[entry] + term) - left);
      }
#pragma unroll
      for (int d = 0; d < depth; ++d) {
        if (first + d * bitmap_threads < terms) atomicOr(bits + (places[d] >> 5), 1U << (places[d] & 31));
      }
    }
  }
  return next;
}

/// Gives the number of marks in `words`, and lists them unless `to` is null. Each warp takes a run of the words.
__device__ inline int read_window(int words, int64_t left, Offset* to) {
  const unsigned* const bits = dynamic_shared<unsigned>();
  const int run = round_up(ceil_div(words, bitmap_threads / warp_size), warp_size), first = warp_id() * run;
  const int last = smaller(first + run, words);
  int own = 0;
  for (int word = first + lane_id(); word < last; word += warp_size) own += __popc(bits[word]);
  if (to != nullptr) {
    int place = shuffle(sum_before_thread<bitmap_threads>(own), 0);
    for (int start = first; start < last; start += warp_size) {
      for (uint64_t used = ballot(start + lane_id() < last && bits[start + lane_id()] != 0); used != 0;
           used &= used - 1) {
        const int word = start + __ffsll(static_cast<long long>(used)) - 1;
        const unsigned marks = bits[word], bit = lane_id() < 32 ? 1U << lane_id() : 0;
        if ((marks & bit) != 0) to[place + __popc(marks & (bit - 1))] = left + 32 * word + lane_id();
        place += __popc(marks);
      }
    }
  }
  return reduce_threads<bitmap_threads>(own);
}

__device__ inline void find_row(const SpgemmArguments& args, int64_t row) {
  const Span of_a = Span::of_row(args.a, row);
  int64_t first = no_column, last = 0;
  for (Index k = of_a.first + threadIdx.x; k < of_a.last; k += bitmap_threads) {
    const Span of_b = Span::of_row(args.b, column_of(args.a, k));
    if (of_b.first == of_b.last) continue;
    first = smaller(first, column_of(args.b, of_b.first));
    last = larger(last, column_of(args.b, of_b.last - 1));
  }
  first = least_in_block(first);
  const int64_t end = 1 - least_in_block(-last);
  int64_t count = 0;
  for (int64_t left = first; left < end;) {
    const int64_t right = smaller(left + args.capacity, end);
    const int words = static_cast<int>(ceil_div(right - left, 32));
    for (int word = threadIdx.x; word < words; word += bitmap_threads) dynamic_shared<unsigned>()[word] = 0;
    const int64_t next = least_in_block(mark_window(args, of_a, left, right, left == first && right == end));
    Offset* const to = args.counts != nullptr ? nullptr
                                              : static_cast<Offset*>(args.c.columns) +
                                                    static_cast<const Offset*>(args.c.offsets)[row] + count;
    count += read_window(words, left, to);
    left = next;
  }
  if (args.counts != nullptr && threadIdx.x == 0) write_count(args, row, count);
}

GABLE_KERNEL(find_columns, SpgemmArguments, bitmap_threads) {
  for (uint64_t task = blockIdx.x; task < *args.given.count; task += gridDim.x)
    find_row(args, static_cast<const int64_t*>(args.given.items)[task]);
}

}  // namespace gable::detail::gpu
