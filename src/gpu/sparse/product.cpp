#include <algorithm>

#include "families/dense.hpp"
#include "families/sparse.hpp"
#include "gpu/sparse/analysis.hpp"

// Chooses a kernel for SpMV or SpMM, by how even the rows are and how many columns B has.
namespace gable::detail::gpu {
namespace {

/// Whether each row of a matrix is made of aligned packs of `width` elements.
bool has_packs(const Operand& a, std::int64_t width) {
  return a.col_stride() == 1 && a.cols() % width == 0 && a.row_stride() % width == 0 &&
         reinterpret_cast<std::uintptr_t>(a.data) % (width * a.element_size) == 0;
}

class SparseLaunch {
 public:
  SparseLaunch(const Call& call, const SparseProduct& p)
      : call_(call),
        tuned_(call.tuning().sparse),
        pattern_(p.pattern),
        analysis_(PatternAnalysis::of(call, p.pattern)),
        quadratic_parts_(p.quadratic_parts),
        type_(p.values.type),
        element_size_(p.values.element_size),
        width_(16 / element_size_),
        args_{.offsets = p.pattern.offsets.operand.data,
              .columns = p.pattern.columns.operand.data,
              .values = p.values.data,
              .b = p.b.data,
              .c = p.c.data,
              .b_row_bytes = p.b.row_stride() * element_size_,
              .c_row_stride = p.c.row_stride(),
              .c_col_stride = p.c.col_stride(),
              .rows = p.c.rows(),
              .cols = p.c.cols(),
              .alpha = p.alpha,
              .beta = p.beta,
              .addend = p.addend != nullptr ? p.addend : p.c.data,
              .second_addend = p.second_addend,
              .gamma = p.gamma,
              .conjugated = p.values.conjugated} {
    while (width_ > 1 && !has_packs(p.b, width_)) width_ /= 2;
    args_.packed_c = has_packs(p.c, width_) && p.addend == nullptr && p.second_addend == nullptr;
  }

  void run() {
    if (args_.cols == 1 && streaming_pays()) return streamed();
    const bool narrow = args_.cols <= tuned_.staged.lanes * width_;
    if (!narrow && merging_pays()) return merged();
    if (const void* codes = analysis_.relative_codes(call_)) use_codes(relative_columns, codes);
    if (analysis_.is_even() && narrow) return staged();
    pieces();
  }

 private:
  DType stride_type() const { return std::abs(args_.b_row_bytes) <= INT32_MAX ? DType::int32 : DType::int64; }

  void launch(const Kernel& kernel, std::int64_t blocks, std::int64_t threads, std::int64_t shared_bytes = 0) {
    for (args_.first_block = 0; args_.first_block < blocks; args_.first_block += max_blocks) {
      kernel.launch({std::min(blocks - args_.first_block, max_blocks), static_cast<int>(threads),
                     static_cast<std::size_t>(shared_bytes)},
                    args_);
    }
  }

  /// Not where L2 holds it all anyway, nor where the blocks take only a part of B's rows.
  void look_ahead(std::int64_t panel, int kib) {
    const std::int64_t row_bytes = args_.cols * element_size_;
    const std::int64_t bytes = pattern_.entries() * (element_size_ + 4) + 2 * args_.rows * row_bytes;
    if (kib == 0 || panel < args_.cols || 2 * bytes < static_cast<std::int64_t>(card(call_).l2_bytes)) return;
    const double share = 1024.0 * kib / static_cast<double>(bytes);
    const bool banded = analysis_.bandwidth() < args_.rows / 16 && args_.b_row_bytes == row_bytes;
    args_.ahead = {round_up(static_cast<std::int64_t>(share * args_.rows) + 1, run_length),
                   static_cast<std::int64_t>(share * pattern_.entries()), pattern_.entries(),
                   banded ? analysis_.bandwidth() : 0, banded ? pattern_.cols : 0};
  }

  void use_codes(ColumnCoding coding, const void* codes) {
    coding_ = coding;
    args_.columns = codes;
  }

  /// Copies the elements of x that the entries of unpopular columns need to where the product finds them in runs.
  Buffer relay_scattered() {
    const auto room = static_cast<std::int64_t>(card(call_).shared_bytes / 1024 * 1024);
    const std::int64_t panel_size = std::min<std::int64_t>(room / element_size_, tuned_.relay.panel);
    const int hot_grade = analysis_.popularity(call_).grade_that_fits(tuned_.relay.hot_kib * 1024 / element_size_);
    const Relay& relay = analysis_.relay(call_, panel_size, hot_grade);
    if (relay.count == 0) return {};
    Buffer relayed = call_.scratch(relay.count * element_size_);
    const Kernel kernel(call_, "sparse/relay.cu", "relay", {{"T", type_}});
    const std::size_t shared_bytes = panel_size * element_size_;
    kernel.launch({kernel.resident_blocks(relay_threads, shared_bytes), relay_threads, shared_bytes},
                  RelayArguments{args_.b, relayed.data(), static_cast<const unsigned short*>(relay.places.data()),
                                 static_cast<const int*>(relay.panel_starts.operand.data), pattern_.cols,
                                 static_cast<int>(panel_size), static_cast<int>(ceil_div(pattern_.cols, panel_size))});
    use_codes(relayed_columns, relay.codes.data());
    args_.relayed = relayed.data();
    return relayed;
  }

  /// Runs `multiply` on a list, and then sums the parts of its long rows.
  template <class Multiply>
  void with_list(const PieceList& list, const Multiply& multiply) {
    args_.pieces = static_cast<const Piece*>(list.pieces.data());
    args_.piece_count = list.count;
    if (list.parts == 0) return multiply();
    const Buffer partial_sums = call_.scratch(list.parts * args_.cols * element_size_);
    args_.partial_sums = partial_sums.data();
    multiply();

    const std::int64_t lanes = std::min<std::int64_t>(power_of_two_from(args_.cols / width_), tuned_.long_rows.lanes);
    const std::int64_t threads = lanes <= 2 ? 128 : 256;
    args_.long_rows = static_cast<const LongRow*>(list.long_rows.data());
    args_.long_row_count = list.long_row_count;
    args_.many_part_rows = list.many_part_rows;
    args_.blocks_per_panel = list.many_part_rows + ceil_div(list.long_row_count - list.many_part_rows, threads / lanes);
    launch(Kernel(call_, "sparse/long_rows.cu", "finish_long_rows",
                  {{"T", type_},
                   {"Index", DType::int64},
                   {"coding", plain_columns},
                   {"width", width_},
                   {"lanes", lanes},
                   {"threads", threads}}),
           args_.blocks_per_panel * ceil_div(args_.cols, lanes * width_), threads,
           threads * width_ * size_of(wide_type(type_)));
  }

  bool is_large() const { return pattern_.rows >= tuned_.large_rows; }

  void take_rows_in_clusters() {
    args_.piece_count = round_up(args_.rows, run_length);
    if (pattern_.rows == pattern_.cols && is_large() && pattern_.rows <= INT32_MAX)
      args_.run_order = analysis_.run_order(call_);
  }

  /// Staging gives each row the threads and the room of the longest.
  bool streaming_pays() const {
    const bool is_ragged = 100 * analysis_.longest_row() * pattern_.rows > tuned_.streamed.percent * pattern_.entries();
    return analysis_.is_scattered() || !analysis_.is_even() ||
           (is_ragged && analysis_.longest_row() >= tuned_.streamed.longest);
  }

  bool merging_pays() const {
    if (element_size_ > 8) return false;  // a warp's lists could exceed shared memory
    if (!analysis_.is_even() || analysis_.is_scattered() ||
        (!is_large() && args_.rows * args_.cols < tuned_.merged.least_outputs) ||
        pattern_.cols >> (32 - merged_rows) != 0)
      return false;
    return 100 * static_cast<std::int64_t>(analysis_.merged_lists(call_).total) <=
           tuned_.merged.percent * pattern_.entries();
  }

  void merged() {
    const std::int64_t row_packs = args_.cols / width_;
    const std::int64_t lanes = std::min<std::int64_t>(power_of_two_from(row_packs), tuned_.merged.lanes);
    const std::int64_t packs = std::min(ceil_div(row_packs, lanes), 256 / (lanes * width_ * element_size_));
    const std::int64_t unroll = tuned_.merged.unroll;
    const std::int64_t longest = round_up(static_cast<std::int64_t>(analysis_.merged_lists(call_).longest), unroll);
    const bool in_rounds = longest > tuned_.merged.longest;
    const std::int64_t list_size = in_rounds ? round_up(tuned_.merged.round, unroll) : longest;
    args_.list_pitch = static_cast<int>(round_up(longest, list_size));
    const std::int64_t list_bytes = list_size * (merged_rows * element_size_ + 4) + 32;
    std::int64_t threads = tuned_.merged.threads;
    while (threads / lanes * list_bytes > 48 << 10) threads /= 2;
    const std::int64_t panel = lanes * packs * width_;
    args_.columns = analysis_.merged_codes(call_, args_.list_pitch);
    take_rows_in_clusters();
    args_.blocks_per_panel = ceil_div(args_.piece_count, threads / lanes * merged_rows);
    launch(
        Kernel(call_, "sparse/merged.cu", "multiply_merged",
               {{"T", type_},
                {"Index", pattern_.index_type()},
                {"Stride", stride_type()},
                {"coding", plain_columns},
                {"threads", threads},
                {"least_blocks", std::max<std::int64_t>(
                                     1, (packs > 1 ? tuned_.merged.wide_resident : tuned_.merged.resident) / threads)},
                {"width", width_},
                {"packs", packs},
                {"lanes", lanes},
                {"unroll", unroll},
                {"list_size", list_size},
                {"in_rounds", in_rounds},
                {"whole_panels", args_.cols % panel == 0 ? 1 : 0}}),
        args_.blocks_per_panel * ceil_div(args_.cols, panel), threads, threads / lanes * list_bytes);
  }

  void staged() {
    const std::int64_t lanes = power_of_two_from(args_.cols / width_);
    const std::int64_t longest = analysis_.longest_row();
    const auto entry_bytes =
        static_cast<std::int64_t>(element_size_ + (coding_ == relative_columns ? 2 : size_of(pattern_.index_type())));
    const bool spread = analysis_.is_spread() && lanes == 1 && longest * entry_bytes < 48;
    const std::int64_t threads = spread ? tuned_.staged.spread_threads : tuned_.staged.threads;
    // Rows whose length is a multiple of 8 would all start in a few banks of shared memory.
    std::int64_t entry_lanes = longest % 8 == 0 ? std::max<std::int64_t>(1, 4 / lanes) : 1;
    const std::int64_t bytes_per_thread = tuned_.staged.bytes;
    while (longest * entry_bytes > bytes_per_thread * lanes * entry_lanes && lanes * entry_lanes < 32) entry_lanes *= 2;
    const std::int64_t tile_rows = threads / (lanes * entry_lanes);
    const std::int64_t per_lane = ceil_div(longest, entry_lanes);
    const std::int64_t unroll =
        ceil_div(per_lane,
                 ceil_div(per_lane, width_ * element_size_ == 16 ? tuned_.staged.packed_unroll : tuned_.staged.unroll));
    if (longest <= tuned_.staged.longest_ahead) look_ahead(args_.cols, tuned_.staged.ahead_kib);
    args_.tile_entries = static_cast<int>(round_up(tile_rows * longest + 8, 8));
    if (quadratic_parts_ != nullptr) {
      *quadratic_parts_ = allocate_scratch(describe(type_, 1, 1, 1, ceil_div(args_.rows, tile_rows)), call_.device());
      args_.quadratic_parts = quadratic_parts_->operand.data;
    }
    launch(Kernel(call_, "sparse/staged.cu", "multiply_staged",
                  {{"quadratic", quadratic_parts_ != nullptr ? 1 : 0},
                   {"T", type_},
                   {"Index", pattern_.index_type()},
                   {"coding", coding_},
                   {"threads", threads},
                   {"width", width_},
                   {"lanes", lanes},
                   {"entry_lanes", entry_lanes},
                   {"unroll", unroll},
                   {"Stride", stride_type()}}),
           ceil_div(args_.rows, tile_rows), threads, args_.tile_entries * entry_bytes);
  }

  void streamed() {
    const std::int64_t threads = tuned_.streamed.threads;
    const std::int64_t items = analysis_.is_even() && !analysis_.is_scattered()
                                   ? tuned_.streamed.even_bytes / std::min<std::int64_t>(element_size_, 8)
                                   : tuned_.streamed.items;
    // Relaying doubles costs more bytes than it saves.
    const Buffer relayed = tuned_.relay.pays && pattern_.entries() >= tuned_.relay.least_entries &&
                                   analysis_.is_scattered() && type_ == DType::float32
                               ? relay_scattered()
                               : Buffer();
    with_list(analysis_.bundles(call_, threads * items), [&] {
      launch(Kernel(call_, "sparse/streamed.cu", "multiply_streamed",
                    {{"T", type_},
                     {"Index", pattern_.index_type()},
                     {"coding", coding_},
                     {"threads", threads},
                     {"items", items}}),
             args_.piece_count, threads);
    });
  }

  void pieces() {
    const auto& tuned = tuned_.pieces;
    const bool even = analysis_.is_even();
    const std::int64_t row_packs = args_.cols / width_;
    // Narrow accesses make up for it in lanes, once each of those has more than two.
    const std::int64_t most_lanes =
        width_ * element_size_ < 16 && row_packs > 32 ? 32 : tuned.lane_bytes / (width_ * element_size_);
    const std::int64_t lanes = std::min({power_of_two_from(row_packs), most_lanes, std::int64_t{32}});
    // One more pack for each lane is cheaper than a second panel that is half empty.
    const std::int64_t all_packs = ceil_div(row_packs, lanes);
    const std::int64_t packs = all_packs <= tuned.packs + 1 && width_ * element_size_ < 16
                                   ? all_packs
                                   : std::min<std::int64_t>(all_packs, tuned.packs);
    const std::int64_t panel = lanes * packs * width_, panels = ceil_div(args_.cols, panel);
    const std::int64_t entry_lanes =
        std::max<std::int64_t>(1, (!even && lanes == 8 ? tuned.uneven_group : tuned.group) / lanes);
    const std::int64_t groups = tuned.threads / (lanes * entry_lanes);

    const std::int64_t least_blocks = tuned.resident / tuned.threads / (packs > tuned.packs ? 2 : 1);
    // A group's pieces must end well before the card's even share of the work does.
    const std::int64_t resident_groups = groups * least_blocks * card(call_).multiprocessors;
    const std::int64_t longest = even ? analysis_.longest_row() : tuned.longest;
    const std::int64_t passes = pattern_.entries() * panels / (resident_groups * tuned.waves * longest);
    args_.passes =
        static_cast<int>(std::clamp<std::int64_t>(passes, 1, std::max<std::int64_t>(tuned.tile / groups, 1)));

    const auto multiply = [&] {
      args_.blocks_per_panel = ceil_div(args_.piece_count, groups * args_.passes);
      launch(Kernel(call_, "sparse/pieces.cu", "multiply_pieces",
                    {{"T", type_},
                     {"Index", pattern_.index_type()},
                     {"coding", coding_},
                     {"threads", tuned.threads},
                     {"least_blocks", least_blocks},
                     {"width", width_},
                     {"packs", packs},
                     {"lanes", lanes},
                     {"entry_lanes", entry_lanes},
                     {"held", ceil_div(tuned.unroll, lanes)},
                     {"unroll", tuned.unroll},
                     {"Stride", stride_type()},
                     {"whole_panels", args_.cols % panel == 0 ? 1 : 0}}),
             args_.blocks_per_panel * panels, tuned.threads,
             groups * args_.passes * 3 * size_of(pattern_.index_type()));
    };
    if (!even) {
      // Short parts span few columns, so that those which run together find their rows of B in L2.
      const int part = analysis_.is_scattered() ? tuned.scattered_part : tuned.longest;
      return with_list(analysis_.pieces(call_, tuned.longest, part), multiply);
    }
    take_rows_in_clusters();
    look_ahead(panel, tuned_.ahead_kib);
    multiply();
  }

  const Call& call_;
  const SparseTuning& tuned_;
  const SparsePattern& pattern_;
  const PatternAnalysis& analysis_;
  Storage* quadratic_parts_;
  DType type_;
  std::int64_t element_size_;
  std::int64_t width_;  ///< the elements of B that a thread fetches at once
  ColumnCoding coding_ = plain_columns;
  ProductArguments args_;
};

struct GpuSparse final : SparseRoutines {
  void multiply(const Call& call, const SparseProduct& product) const override { SparseLaunch(call, product).run(); }
};

const Provide<SparseRoutines, GpuSparse> provide_gpu_sparse;

}  // namespace
}  // namespace gable::detail::gpu
