// Precision::split: when it pays, its scratch memory, and its four launches.
#include <optional>

#include "families/dense.hpp"
#include "gpu/kernel.hpp"
#include "gpu/kernels/split_precision/arguments.hpp"

namespace gable::detail::gpu::split_precision {
namespace {

/// Over fewer, float32 arithmetic is the more accurate.
constexpr std::int64_t fewest_terms = 128;

/// Longer stages are faster, and lose more to truncation. These keep that under the rounding of a float32 sum of k
/// positive terms.
std::int64_t terms_in_stage(std::int64_t k) { return k >= 2048 ? 64 : k >= 512 ? 32 : 16; }

/// Whether the estimated time is under that of the exact product.
bool pays(const Card& card, const SplitPrecisionTuning::Costs& costs, const Product& p) {
  const auto m = static_cast<double>(p.m()), n = static_cast<double>(p.n()), k = static_cast<double>(p.k());
  const double fraction = p.part == Part::all ? 1 : 1 - std::min(m, n) / std::max(m, n) / 2;
  const double tiles = fraction * static_cast<double>(ceil_div(p.m(), panel_lines) * ceil_div(p.n(), panel_lines));
  const double passes = costs.launches + (p.gram ? m : m + n) * k * 12 / costs.bytes_per_us;
  const double products = std::ceil(tiles / card.multiprocessors) * (costs.tile + k / costs.terms_per_us);
  const double exact = costs.exact_launch + fraction * m * n * k / (costs.exact_per_us * card.multiprocessors);
  return p.k() >= fewest_terms && passes + products < exact;
}

/// The rows of an operand, with their scratch memory.
class PackedLines {
 public:
  PackedLines(const Call& call, const Operand& x, std::int64_t chunks, std::byte* notes)
      : packed_(call.scratch(panels(x) * chunks * chunk_bytes)),
        lines_{static_cast<const float*>(x.data),
               x.rows(),
               x.row_stride(),
               x.col_stride(),
               reinterpret_cast<LineNotes*>(notes),
               reinterpret_cast<std::uint32_t*>(notes + panels(x) * panel_lines * sizeof(LineNotes)),
               static_cast<char*>(packed_.data())} {}

  static std::int64_t panels(const Operand& x) { return ceil_div(x.rows(), panel_lines); }
  static std::size_t note_bytes(const Operand& x) { return panels(x) * (panel_lines + 1) * sizeof(LineNotes); }

  const Lines& lines() const { return lines_; }

 private:
  Buffer packed_;
  Lines lines_;
};

/// `b` is null where it is `a`.
void pack(const Call& call, const char* entry, const Lines& a, const Lines* b, std::int64_t k, std::int64_t chunks,
          std::int64_t most_rounds) {
  PackArguments arguments{{a, b != nullptr ? *b : a}, {}, k, chunks, 0};
  std::int64_t blocks = 0;
  for (int operand = 0; operand < (b != nullptr ? 2 : 1); ++operand) {
    const Lines& x = arguments.lines[operand];
    Sweep& sweep = arguments.sweeps[operand];
    sweep.along_lines = std::abs(x.term_stride) <= std::abs(x.line_stride);
    sweep.wide = x.term_stride == 1 && x.line_stride % 4 == 0 && reinterpret_cast<std::uintptr_t>(x.data) % 16 == 0;
    const std::int64_t down = std::int64_t{x.panels()} * (panel_lines / sweep.lines());
    const std::int64_t rounds = ceil_div(chunks, pack_threads / sweep.lines() * chunks_in_round);
    // Short blocks, as long as the card needs more of them and the grid holds them.
    const std::int64_t wanted =
        std::clamp<std::int64_t>(down * rounds / (16 * card(call).multiprocessors), 1, most_rounds);
    sweep.rounds = static_cast<int>(std::min(std::max(wanted, ceil_div(down * rounds, max_blocks / 4)), rounds));
    sweep.blocks_across = static_cast<int>(ceil_div(rounds, sweep.rounds));
    blocks += down * sweep.blocks_across;
    if (operand == 0) arguments.first_blocks = static_cast<unsigned>(blocks);
  }
  Kernel(call, "split_precision/pack.cu", entry).launch({blocks, pack_threads}, arguments);
}

struct GpuSplitPrecision final : SplitPrecision {
  bool try_multiply(const Call& call, const Product& product) const override {
    // Lines are counted in blocks of a grid, and terms in 32 bits.
    constexpr std::int64_t most_lines = 1 << 22, most_terms = 1 << 30;
    const Card& card = gpu::card(call);
    if (std::max(product.m(), product.n()) > most_lines || product.k() > most_terms) return false;
    const SplitPrecisionTuning& tuned = call.tuning().split_precision;
    if (!tuned.taken.value_or(tuned.costs && pays(card, *tuned.costs, product))) return false;
    // A warp then writes whole sectors.
    const Product p = lies_by_columns(product.c) ? product : transposed(product);

    // Tests also run the portable twin, on any card.
    const bool is_hopper = card.compute_capability == 90;
    const std::int64_t depth = is_hopper ? terms_in_stage(p.k()) : 16, chunks = round_up(p.k(), depth) / chunk_terms;
    const Operand columns = transposed(p.b);
    const std::size_t a_bytes = PackedLines::note_bytes(p.a), note_bytes = a_bytes + PackedLines::note_bytes(columns);
    const Buffer notes = call.scratch(note_bytes);
    const PackedLines a(call, p.a, chunks, static_cast<std::byte*>(notes.data()));
    std::optional<PackedLines> b;
    if (!p.gram) b.emplace(call, columns, chunks, static_cast<std::byte*>(notes.data()) + a_bytes);
    const Lines* other = b ? &b->lines() : nullptr;
    call.zero(notes.data(), note_bytes);
    pack(call, "measure_lines", a.lines(), other, p.k(), chunks, tuned.measure_rounds);
    pack(call, "pack_lines", a.lines(), other, p.k(), chunks, tuned.pack_rounds);

    const MultiplyArguments arguments{a.lines(),
                                      b ? b->lines() : a.lines(),
                                      p.k(),
                                      chunks,
                                      static_cast<float*>(p.c.data),
                                      p.c.row_stride(),
                                      p.c.col_stride(),
                                      static_cast<float>(p.alpha.value),
                                      static_cast<float>(p.beta.value),
                                      p.part};
    const std::int64_t stage_bytes = 2 * depth / chunk_terms * chunk_bytes;
    const std::int64_t stages = static_cast<std::int64_t>(card.shared_bytes - 1024) / stage_bytes;
    const std::int64_t cluster = tuned.cluster, rows = arguments.a.panels(), cols = arguments.b.panels();
    const std::int64_t clusters = std::min(card.multiprocessors / cluster, ceil_div(rows, cluster) * cols);
    Kernel(call, "split_precision/multiply.cu", "multiply_packed",
           {{"depth", depth}, {"stages", stages}, {"cluster", cluster}, {"band", tuned.band}})
        .launch({clusters * cluster, multiply_threads, static_cast<std::size_t>(stages * stage_bytes)}, arguments);
    Kernel(call, "split_precision/exact.cu", "finish_exactly")
        .launch({std::min<std::int64_t>(rows * cols, card.multiprocessors), exact_threads}, arguments);
    return true;
  }
};

const Provide<SplitPrecision, GpuSplitPrecision> provide_split_precision;

}  // namespace
}  // namespace gable::detail::gpu::split_precision
