// The two passes before a split product, each over both operands: `measure_lines` reads them to find each line's
// largest element, and `pack_lines` reads them again and writes as many bytes of halves. A thread takes chunks of one
// line, and neighbouring threads take neighbouring memory whichever way the operand lies.
#include "gpu/kernels/read_only.cuh"
#include "gpu/kernels/split_precision/arguments.hpp"
#include "portable/numbers.hpp"

namespace gable::detail::gpu::split_precision {

using Chunk = Pack<float, chunk_terms>;

/// A thread's share of an operand.
struct Share {
  const Lines& lines;
  int64_t line, k, first_chunk;
  int chunk_step, rounds;
  bool wide;

  __device__ Share(const PackArguments& args, unsigned operand)
      : lines(args.lines[operand]), k(args.k), rounds(args.sweeps[operand].rounds), wide(args.sweeps[operand].wide) {
    const Sweep& sweep = args.sweeps[operand];
    const unsigned block = blockIdx.x - operand * args.first_blocks;
    line = int64_t{block / sweep.blocks_across} * sweep.lines() + threadIdx.x % sweep.lines();
    chunk_step = pack_threads / sweep.lines();
    first_chunk =
        int64_t{block % sweep.blocks_across} * rounds * chunks_in_round * chunk_step + threadIdx.x / sweep.lines();
  }

  /// With zeros past the operand's edges.
  __device__ Chunk read(int64_t chunk) const {
    const int64_t first = chunk * chunk_terms;
    Chunk values = {};
    if (line >= lines.count || first >= k) return values;
    const float* from = lines.data + line * lines.line_stride + first * lines.term_stride;
    if (wide && first + chunk_terms <= k) return load_pack_read_only<chunk_terms>(from);
#pragma unroll
    for (int e = 0; e < chunk_terms; ++e) {
      if (first + e < k) values[e] = load_read_only(from + e * lines.term_stride);
    }
    return values;
  }

  template <class Visitor>
  __device__ void for_each_chunk(Visitor visit) const {
    for (int round = 0; round < rounds; ++round) {
      const int64_t first = first_chunk + round * chunks_in_round * chunk_step;
      Chunk chunks[chunks_in_round];
#pragma unroll
      for (int c = 0; c < chunks_in_round; ++c) chunks[c] = read(first + c * chunk_step);
#pragma unroll
      for (int c = 0; c < chunks_in_round; ++c) visit(first + c * chunk_step, chunks[c]);
    }
  }
};

__device__ inline uint32_t magnitude_bits(float x) { return __float_as_uint(x) & 0x7fffffffU; }

GABLE_KERNEL(measure_lines, PackArguments, pack_threads) {
  const Share share(args, blockIdx.x >= args.first_blocks);
  uint32_t largest = 0;
  share.for_each_chunk([&](int64_t /*chunk*/, const Chunk& values) {
#pragma unroll
    for (int e = 0; e < chunk_terms; ++e) largest = larger(largest, magnitude_bits(values[e]));
  });

  __shared__ uint32_t of_thread[pack_threads];
  of_thread[threadIdx.x] = largest;
  __syncthreads();
  const int lines = pack_threads / share.chunk_step;
  if (threadIdx.x >= lines) return;
  for (int other = threadIdx.x + lines; other < pack_threads; other += lines)
    largest = larger(largest, of_thread[other]);
  atomicMax(&share.lines.notes[share.line].largest, largest);
  if (largest >= 0x7f800000U) atomicOr(share.lines.marks + share.line / panel_lines, is_unfit);
}

/// `strays` has a bit for each element of the chunk.
__device__ inline void note_strays(const Share& share, int64_t chunk, uint32_t strays) {
  uint32_t* const marks = share.lines.marks + share.line / panel_lines;
  if (load<Cache::coherent>(marks) & is_unfit) return;
  LineNotes& notes = share.lines.notes[share.line];
  const auto first = static_cast<uint32_t>(chunk * chunk_terms);
  atomicMax(&notes.last_stray, first + 31 - __clz(strays));
  atomicMax(&notes.first_stray_inverted, ~(first + __ffs(strays) - 1));
  const uint32_t count = __popc(strays);
  atomicOr(marks, atomicAdd(&notes.strays, count) + count > 2 ? has_strays | is_unfit : has_strays);
}

GABLE_KERNEL(pack_lines, PackArguments, pack_threads) {
  const Share share(args, blockIdx.x >= args.first_blocks);
  const float scale = __int_as_float((127 + share.lines.notes[share.line].shift()) << 23);
  char* const packed =
      share.lines.packed + share.line / panel_lines * args.chunks * chunk_bytes + share.line % panel_lines * 16;

  share.for_each_chunk([&](int64_t chunk, const Chunk& values) {
    if (chunk >= args.chunks) return;
    Pack<half, chunk_terms> high, low;
    uint32_t strays = 0;
#pragma unroll
    for (int e = 0; e < chunk_terms; ++e) {
      constexpr float least_normal_half = 0x1p-14F;
      const bool is_stray = values[e] != 0 && fabs(values[e] * scale) < least_normal_half;
      strays |= uint32_t{is_stray} << e;
      const float x = is_stray ? 0 : values[e] * scale;
      high[e] = half(x);
      low[e] = half((x - static_cast<float>(high[e])) * (1 / low_weight));
    }
    store_pack(reinterpret_cast<half*>(packed + chunk * chunk_bytes), high);
    store_pack(reinterpret_cast<half*>(packed + chunk * chunk_bytes + half_chunk_bytes), low);
    if (strays != 0) note_strays(share, chunk, strays);
  });
}

}  // namespace gable::detail::gpu::split_precision
