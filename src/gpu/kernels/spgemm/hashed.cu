#include "gpu/kernels/memory.cuh"
#include "gpu/kernels/spgemm/terms.cuh"

// Counts or lists the columns of each row of C, with a hash table in shared memory for each team (Nagasaka, Nukada and
// Matsuoka, 2017). A row with more than `capacity` is left to the next launch, as is one of very many entries in A. To
// list them in order, each column is placed by counting the smaller ones.
namespace gable::detail::gpu {

constexpr int pack = 16 / sizeof(Index);

__device__ inline int32_t claim(int32_t* slot, int32_t column) { return atomicCAS(slot, -1, column); }
__device__ inline int64_t claim(int64_t* slot, int64_t column) {
  return atomicCAS(reinterpret_cast<unsigned long long*>(slot), ~0ULL, column);
}

class ColumnSet {
 public:
  __device__ ColumnSet(const SpgemmArguments& args, const Team& team)
      : team_(team), capacity_(args.capacity), shift_(__clz(args.capacity)), lists_(args.counts == nullptr) {
    __shared__ int counts[spgemm_threads / 4];
    slots_ = dynamic_shared<Index>() + team.index * team_pitch((lists_ ? 3 : 2) * capacity_, team.size);
    list_ = slots_ + 2 * capacity_;
    count_ = counts + team.index;
  }

  __device__ void clear() const {
    Pack<Index, pack> none;
    for (Index& column : none.items) column = -1;
    sync_warp();
    for (int i = team_.rank * pack; i < 2 * capacity_; i += team_.size * pack) store_pack(slots_ + i, none);
    if (team_.rank == 0) *count_ = 0;
    sync_warp();
  }

  /// There are slots for each lane to add `depth` more to a full set.
  __device__ void insert(Index column) const {
    unsigned slot = static_cast<unsigned>(column ^ column >> 31 >> 1) * 0x9e3779b1U >> shift_;
    Index held;
    while ((held = claim(slots_ + slot, column)) != column && held != -1) slot = (slot + 1) & (2 * capacity_ - 1);
    if (held == column) return;
    const int place = atomicAdd(count_, 1);
    if (lists_ && place < capacity_) list_[place] = column;
  }

  __device__ int size() const { return *count_; }

  /// The whole warp must call it.
  __device__ void write_sorted(Offset* to, int count) const {
    if (count + team_.rank < round_up(count, pack)) list_[count + team_.rank] = last_index;
    sync_warp();
    for (int first = team_.rank; first < count; first += 2 * team_.size) {
      const int second = first + team_.size;
      const Index one = list_[first], other = list_[smaller(second, count - 1)];
      int below_one = 0, below_other = 0;
      for (int i = 0; i < count; i += pack) {
#pragma unroll
        for (const Index column : load_pack<pack>(list_ + i).items)
          below_one += column < one, below_other += column < other;
      }
      to[below_one] = one;
      if (second < count) to[below_other] = other;
    }
  }

 private:
  const Team& team_;
  int capacity_, shift_;
  bool lists_;
  Index *slots_, *list_;
  int* count_;
};

GABLE_KERNEL(find_columns, SpgemmArguments, spgemm_threads) {
  const Team team(args);
  const ColumnSet set(args, team);
  for_each_task(team, given_count(args), [&](int64_t task, bool exists) {
    const int64_t row = exists ? given_row(args, task) : 0;
    const Span of_a = Span::of_row(args.a, row);
    const Offset* const offsets = static_cast<const Offset*>(args.c.offsets) + row;
    const bool fits =
        of_a.last - of_a.first <= args.team_row && (args.counts != nullptr || offsets[1] - offsets[0] <= args.capacity);
    set.clear();
    int size = 0;
    for_each_term(
        args, team, exists && fits ? of_a : Span{}, [](Index) { return false; }, [](Span whole) { return whole; },
        [&] { return size <= args.capacity; },
        [&](const bool*, const Index* places) {
          Index columns[depth];
#pragma unroll
          for (int d = 0; d < depth; ++d)
            columns[d] =
                places[d] >= 0 && size <= args.capacity ? static_cast<const Index*>(args.b.columns)[places[d]] : -1;
#pragma unroll
          for (int d = 0; d < depth; ++d) {
            if (columns[d] >= 0) set.insert(columns[d]);
          }
          sync_warp();
          size = set.size();
          sync_warp();
        });
    const bool done = fits && size <= args.capacity;
    if (args.counts == nullptr) set.write_sorted(static_cast<Offset*>(args.c.columns) + offsets[0], size);
    if (!exists || team.rank != 0) return;
    if (!done) leave_row(args, row);
    if (done && args.counts != nullptr) write_count(args, row, size);
  });
}

}  // namespace gable::detail::gpu
