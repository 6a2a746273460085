// Cholesky, LU and their solves, with a block for each item.
#include "gpu/items/items.hpp"

namespace gable::detail::gpu::items {
namespace {

/// How a block works on an array of `elements`, for an item of order `n`.
struct BlockPlan {
  BlockPlan(const Call& call, DType type, std::int64_t n, std::int64_t elements)
      : call(call), type(type), bytes(elements * static_cast<std::int64_t>(size_of(type))) {
    const auto& tuned = call.tuning().items;
    resident = bytes + own_shared_bytes <= std::min<std::int64_t>(card(call).shared_bytes, tuned.shared_bytes);
    const std::int64_t wanted = std::max(n, resident ? bytes / tuned.thread_bytes : 0);
    threads = std::min(round_up(static_cast<int>(wanted), card(call).warp_size), 512);
    strip = std::min<int>(resident ? tuned.strip : tuned.global_strip, 128 / size_of(type));
  }

  /// Launches the kernel with the arguments that `make` gives for the global memory that it works in, if it has any.
  template <class Make>
  void launch(const char* file, const char* entry, std::int64_t tasks, const Make& make) const {
    const Kernel kernel(call, file, entry,
                        {{"T", type}, {"threads", threads}, {"strip", strip}, {"resident", resident}, {"held", held}});
    const std::int64_t blocks =
        std::min({tasks, most_blocks(call), resident ? max_blocks : kernel.resident_blocks(threads)});
    const Buffer work = resident ? Buffer() : call.scratch(blocks * bytes);
    kernel.launch({blocks, threads, static_cast<std::size_t>(resident ? bytes : 0)},
                  make(resident ? nullptr : work.data()));
  }

  const Call& call;
  DType type;
  std::int64_t bytes;
  bool resident;
  int threads, strip, held = 0;
};

/// For the array of rows.cuh, with `cols` right-hand sides.
struct RowsPlan : BlockPlan {
  RowsPlan(const Call& call, DType type, std::int64_t n, std::int64_t cols)
      : BlockPlan(call, type, n, (n + 1) * pitch_of(type, n, cols)),
        n(static_cast<int>(n)),
        pitch(pitch_of(type, n, cols)) {
    const std::int64_t for_sides = std::min<std::int64_t>(n * cols / call.tuning().items.thread_sides, 512);
    threads = std::max(threads, static_cast<int>(round_up(for_sides, card(call).warp_size)));
  }

  static int pitch_of(DType type, std::int64_t n, std::int64_t cols) {
    const auto bytes = static_cast<int>(size_of(type));
    return odd_pitch(static_cast<int>(round_up(n, 16 / bytes) + cols), bytes);
  }
  WorkRows rows(void* data) const { return {data, n, pitch}; }

  int n, pitch;
};

/// The columns that a block solves for at once: all of them, as far as shared memory has room beside the triangles.
std::int64_t chunk_of(const Call& call, const Operand& x) {
  std::int64_t chunk = std::min(x.cols(), std::max<std::int64_t>(x.rows(), 64));
  while (chunk > 32 && x.count() * ceil_div(x.cols(), chunk) < card(call).multiprocessors) chunk = ceil_div(chunk, 2);
  for (std::int64_t fewer = chunk; fewer >= 32; fewer = ceil_div(fewer, 2)) {
    if (RowsPlan(call, x.type, x.rows(), fewer).resident) return fewer;
  }
  return chunk;
}

}  // namespace

Factors cholesky(const Call& call, const Operand& a) {
  Factors f = room_for_cholesky(a, Layout::col_major);
  const int n = static_cast<int>(a.rows()), height = round_up(n, cholesky_row_unit);
  // The strips are as wide wherever they lie, since they are written only once.
  const int strip = std::min<int>(n < call.tuning().items.wide_cholesky ? 16 : 32, 128 / a.element_size);
  BlockPlan plan(call, a.type, n, strip_offset(ceil_div(n, strip), strip, height));
  plan.strip = strip;
  plan.launch("items/cholesky.cu", "cholesky", a.count(), [&](void* work) {
    return BlockCholeskyArguments{work, strided_items(a), f.matrix.operand.data, integers_of(f.status), a.count(),
                                  n,    a.conjugated};
  });
  return f;
}

bool takes_lu(const Call& call, const Operand& a) {
  // A team is no match for the panels of large_lu.cpp once the matrix is out of shared memory.
  if (a.count() == 1 && a.rows() > call.tuning().large.own_lu.value_or(INT64_MAX) &&
      !RowsPlan(call, a.type, a.rows(), 0).resident)
    return false;
  return a.rows() <= largest_order && !are_few(a, call.tuning().items.lu_alone);
}

void lu(const Call& call, const Operand& a, const Operand& factors, std::int32_t* permutation, std::int32_t* status) {
  const RowsPlan plan(call, a.type, a.rows(), 0);
  plan.launch("items/lu.cu", "lu", a.count(), [&](void* work) {
    return BlockLuArguments{plan.rows(work), strided_items(a), strided_items(factors), permutation, status, a.count()};
  });
}

bool takes_solve(const Call& call, const Operand& x) {
  return x.rows() <= std::min(call.tuning().items.largest_solve, largest_block_solve) && x.cols() <= largest_order &&
         takes_lu(call, describe(x.type, 3, x.count(), x.rows(), x.rows())) &&
         RowsPlan(call, x.type, x.rows(), width_with_probes(x.cols())).resident;
}

void solve(const Call& call, DType type, const Systems& systems) {
  const std::int64_t width =
      systems.b.data == nullptr ? round_up(systems.n, 16 / size_of(type)) : width_with_probes(systems.cols);
  const auto& tuned = call.tuning().items;
  const std::int64_t length = round_up(systems.n, 16 / size_of(type));
  // A thread for each right-hand side has much to do in turn, so it takes many items to fill the card.
  const bool held = length * static_cast<std::int64_t>(size_of(type)) <= tuned.held_side_bytes &&
                    systems.cols >= tuned.held_sides && systems.count >= tuned.held_items;
  RowsPlan plan(call, type, systems.n, held ? 0 : width);
  plan.threads = power_of_two(held ? std::max<std::int64_t>(systems.n, card(call).warp_size) : plan.threads);
  plan.held = held ? static_cast<int>(length) : 0;
  plan.launch("items/solve.cu", "solve", systems.count,
              [&](void* work) { return BlockSolveArguments{plan.rows(work), systems, static_cast<int>(width)}; });
}

// Halves are faster for triangles that do not fit in shared memory, and for many columns of items that fill the card.
// BLAS is for one matrix's very many columns.
bool takes_substitution(const Call& call, const Operand& x) {
  if (x.rows() > largest_order || x.empty() || (x.count() == 1 && x.cols() > 8 * largest_order)) return false;
  if (x.cols() >= call.tuning().items.halved_cols && x.count() >= 2 * card(call).multiprocessors) return false;
  return RowsPlan(call, x.type, x.rows(), chunk_of(call, x)).resident;
}

void substitute(const Call& call, const Substitution& s) {
  const std::int64_t chunk = chunk_of(call, s.x), count = s.x.count();
  const RowsPlan plan(call, s.x.type, s.x.rows(), chunk);
  plan.launch("items/substitute.cu", "substitute", count * ceil_div(s.x.cols(), chunk), [&](void* work) {
    return BlockSubstituteArguments{plan.rows(work),
                                    strided_items(s.a),
                                    strided_items(s.b),
                                    strided_items(s.x),
                                    s.permutation,
                                    s.alpha,
                                    count,
                                    s.x.cols(),
                                    static_cast<int>(chunk),
                                    s.lower,
                                    s.upper,
                                    s.mirrored,
                                    s.a.conjugated,
                                    s.screened};
  });
}

}  // namespace gable::detail::gpu::items
