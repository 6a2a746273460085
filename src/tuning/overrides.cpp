// The tables in use, and the names by which tests and sweeps change them.
#include <gable/detail/tuning.hpp>

#include <algorithm>
#include <array>

#include "runtime/fail.hpp"
#include "tuning/table.hpp"

namespace gable::detail {
namespace {

using Tables = std::array<TuningTable, static_cast<int>(CardClass::hopper) + 1>;

Tables measured_tables() {
  Tables all;
  for (std::size_t card = 0; card < all.size(); ++card) all[card] = measured_tuning(static_cast<CardClass>(card));
  return all;
}

Tables& tables_in_use() {
  static Tables all = measured_tables();
  return all;
}

template <class T>
void set_field(T& field, std::int64_t value) {
  field = static_cast<T>(value);
}
template <class T>
void set_field(std::optional<T>& field, std::int64_t value) {
  field = static_cast<T>(value);
}

struct NamedField {
  std::string_view name;
  void (*set)(TuningTable&, std::int64_t);
};

// clang-format off
#define GABLE_FIELD(path) {#path, [](TuningTable& table, std::int64_t value) { set_field(table.path, value); }}
constexpr NamedField named_fields[] = {
    GABLE_FIELD(fused.tile_bytes), GABLE_FIELD(fused.mixed_tile_bytes), GABLE_FIELD(fused.reduce_depth),
    GABLE_FIELD(fused.heavy_reduce_depth), GABLE_FIELD(fused.column_lanes), GABLE_FIELD(fused.softmax_accesses),
    GABLE_FIELD(fused.softmax_cache_percent), GABLE_FIELD(fused.float_sums), GABLE_FIELD(fused.wide),
    GABLE_FIELD(fused.merged_segments), GABLE_FIELD(fused.packed_tile_bytes), GABLE_FIELD(fused.tile_height), GABLE_FIELD(fused.packed_tile_height),
    GABLE_FIELD(fused.many_lines), GABLE_FIELD(fused.sector_tiles_bytes), GABLE_FIELD(fused.narrow_tiles_bytes),
    GABLE_FIELD(fused.segmented_rounds), GABLE_FIELD(fused.narrow_packs_size), GABLE_FIELD(fused.unpacked_column_lanes),
    GABLE_FIELD(fused.whole_line_rounds), GABLE_FIELD(fused.staged_length), GABLE_FIELD(fused.whole_columns),
    GABLE_FIELD(dense.method), GABLE_FIELD(dense.small.kib), GABLE_FIELD(dense.small.heavy_kib),
    GABLE_FIELD(dense.small.tile_m), GABLE_FIELD(dense.small.heavy_tile_m), GABLE_FIELD(dense.small.tile_n),
    GABLE_FIELD(dense.small.most_blocks), GABLE_FIELD(dense.inner.threads), GABLE_FIELD(dense.inner.kib),
    GABLE_FIELD(dense.inner.stages), GABLE_FIELD(dense.inner.tensor), GABLE_FIELD(dense.squares.stages),
    GABLE_FIELD(dense.squares.packed_stages), GABLE_FIELD(dense.squares.rows), GABLE_FIELD(dense.squares.fan),
    GABLE_FIELD(dense.gram.stages), GABLE_FIELD(dense.gemv.steps), GABLE_FIELD(dense.gemv.packed_steps),
    GABLE_FIELD(dense.gemv.cached_lanes), GABLE_FIELD(dense.halves.padded_order), GABLE_FIELD(dense.largest_solve),
    GABLE_FIELD(dense.largest_index), GABLE_FIELD(dense.longest_sum), GABLE_FIELD(dense.narrowest_syrk),
    GABLE_FIELD(portable.large_tiles), GABLE_FIELD(portable.wide_tiles), GABLE_FIELD(portable.most_blocks),
    GABLE_FIELD(portable.largest_copy), GABLE_FIELD(portable.gemv_rounds), GABLE_FIELD(portable.panel_bytes),
    GABLE_FIELD(split_precision.taken), GABLE_FIELD(split_precision.cluster), GABLE_FIELD(split_precision.band),
    GABLE_FIELD(split_precision.measure_rounds), GABLE_FIELD(split_precision.pack_rounds),
    GABLE_FIELD(factor.cholesky_lane_words), GABLE_FIELD(factor.square_lane_words), GABLE_FIELD(factor.warps), GABLE_FIELD(factor.few_items),
    GABLE_FIELD(factor.most_blocks), GABLE_FIELD(factor.own_float_cholesky), GABLE_FIELD(factor.panel),
    GABLE_FIELD(factor.widest_square),
    GABLE_FIELD(items.cholesky_alone), GABLE_FIELD(items.lu_alone), GABLE_FIELD(items.qr_alone),
    GABLE_FIELD(items.eigh_alone), GABLE_FIELD(items.svd_alone), GABLE_FIELD(items.largest_spectral),
    GABLE_FIELD(items.largest_solve), GABLE_FIELD(items.shared_bytes), GABLE_FIELD(items.jacobi_words),
    GABLE_FIELD(items.thin_cols), GABLE_FIELD(items.thin_lane_words), GABLE_FIELD(items.thread_bytes),
    GABLE_FIELD(items.strip), GABLE_FIELD(items.global_strip), GABLE_FIELD(items.wide_cholesky), GABLE_FIELD(items.spread_cholesky),
    GABLE_FIELD(items.lane_packs), GABLE_FIELD(items.qr_threads),
    GABLE_FIELD(items.reflect_threads), GABLE_FIELD(items.part_rows), GABLE_FIELD(items.doubled_team),
    GABLE_FIELD(items.chunk_bytes), GABLE_FIELD(items.least_solve), GABLE_FIELD(items.thread_sides),
    GABLE_FIELD(items.halved_cols), GABLE_FIELD(items.held_side_bytes), GABLE_FIELD(items.held_sides),
    GABLE_FIELD(items.held_items), GABLE_FIELD(items.jacobi_cols),
    GABLE_FIELD(tall.aspect), GABLE_FIELD(tall.least_elements), GABLE_FIELD(tall.widest_float),
    GABLE_FIELD(tall.band_elements), GABLE_FIELD(tall.largest_gram), GABLE_FIELD(tall.transform.widest),
    GABLE_FIELD(tall.transform.threads), GABLE_FIELD(tall.transform.kib), GABLE_FIELD(tall.transform.stages),
    GABLE_FIELD(large.svd_by_eigh), GABLE_FIELD(large.polar_svd), GABLE_FIELD(large.own_lu),
    GABLE_FIELD(large.lu_ahead), GABLE_FIELD(large.cholesky_ahead), GABLE_FIELD(large.cholesky_blocks),
    GABLE_FIELD(factor.own_double_cholesky), GABLE_FIELD(large.lu_block), GABLE_FIELD(large.panel_threads), GABLE_FIELD(large.crew_threads),
    GABLE_FIELD(packed.small), GABLE_FIELD(packed.small_depth), GABLE_FIELD(packed.update_depth),
    GABLE_FIELD(packed.band),
    GABLE_FIELD(sparse.narrow_limit), GABLE_FIELD(sparse.large_rows),
    GABLE_FIELD(sparse.scattered_cols), GABLE_FIELD(sparse.scattered_percent), GABLE_FIELD(sparse.strip),
    GABLE_FIELD(sparse.cluster), GABLE_FIELD(sparse.cluster_tile), GABLE_FIELD(sparse.staged.lanes),
    GABLE_FIELD(sparse.staged.threads), GABLE_FIELD(sparse.staged.bytes), GABLE_FIELD(sparse.staged.unroll),
    GABLE_FIELD(sparse.staged.packed_unroll), GABLE_FIELD(sparse.streamed.threads), GABLE_FIELD(sparse.streamed.items),
    GABLE_FIELD(sparse.streamed.longest), GABLE_FIELD(sparse.streamed.percent), GABLE_FIELD(sparse.relay.pays),
    GABLE_FIELD(sparse.relay.panel), GABLE_FIELD(sparse.relay.hot_kib), GABLE_FIELD(sparse.merged.percent),
    GABLE_FIELD(sparse.merged.lanes), GABLE_FIELD(sparse.merged.unroll), GABLE_FIELD(sparse.merged.threads),
    GABLE_FIELD(sparse.merged.resident), GABLE_FIELD(sparse.merged.wide_resident), GABLE_FIELD(sparse.merged.longest),
    GABLE_FIELD(sparse.merged.round), GABLE_FIELD(sparse.pieces.lane_bytes), GABLE_FIELD(sparse.pieces.packs),
    GABLE_FIELD(sparse.pieces.group), GABLE_FIELD(sparse.pieces.uneven_group), GABLE_FIELD(sparse.pieces.unroll),
    GABLE_FIELD(sparse.pieces.threads), GABLE_FIELD(sparse.pieces.tile), GABLE_FIELD(sparse.pieces.resident),
    GABLE_FIELD(sparse.pieces.waves), GABLE_FIELD(sparse.pieces.longest), GABLE_FIELD(sparse.pieces.scattered_part),
    GABLE_FIELD(sparse.long_rows.lanes),
    GABLE_FIELD(spgemm.lane_percent), GABLE_FIELD(spgemm.spare_percent), GABLE_FIELD(spgemm.hashed_entries),
    GABLE_FIELD(spgemm.summed_entries), GABLE_FIELD(spgemm.small_table), GABLE_FIELD(spgemm.large_table),
    GABLE_FIELD(spgemm.bitmap_columns), GABLE_FIELD(spgemm.part_entries), GABLE_FIELD(spgemm.most_merged), GABLE_FIELD(spgemm.staged_percent), GABLE_FIELD(spgemm.part_lanes),
    GABLE_FIELD(spgemm.block_row), GABLE_FIELD(spgemm.few_team_row), GABLE_FIELD(spgemm.few_rows), GABLE_FIELD(fused.line_threads), GABLE_FIELD(fused.short_columns), GABLE_FIELD(fused.short_line_bytes), GABLE_FIELD(sparse.lane_entries), GABLE_FIELD(sparse.solve_levels),
    GABLE_FIELD(multigrid.strength), GABLE_FIELD(multigrid.block_strength), GABLE_FIELD(multigrid.damping),
    GABLE_FIELD(multigrid.lanczos_steps), GABLE_FIELD(multigrid.radius_percent), GABLE_FIELD(multigrid.degree),
    GABLE_FIELD(multigrid.coarse_degree), GABLE_FIELD(multigrid.low_percent),
    GABLE_FIELD(multigrid.higher_low_percent), GABLE_FIELD(multigrid.coarsest_rows),
    GABLE_FIELD(multigrid.revisited_rows), GABLE_FIELD(multigrid.revisit_percent),
    GABLE_FIELD(multigrid.band_entries), GABLE_FIELD(multigrid.most_bands),
    GABLE_FIELD(direct.spare_zeros), GABLE_FIELD(direct.dissection_flops), GABLE_FIELD(direct.refinement_passes),
    GABLE_FIELD(direct.few_rows), GABLE_FIELD(direct.cheap_flops),
    GABLE_FIELD(sort.longest_network), GABLE_FIELD(sort.shortest_selected), GABLE_FIELD(sort.select_bytes),
    GABLE_FIELD(sort.select_warps), GABLE_FIELD(nearest.scratch_bytes), GABLE_FIELD(nearest.score_cost),
    GABLE_FIELD(nearest.least_streamed), GABLE_FIELD(nearest.most_direct), GABLE_FIELD(nearest.most_plain_dims),
    GABLE_FIELD(nearest.least_scores), GABLE_FIELD(nearest.most_scanned), GABLE_FIELD(sort.most_compared),
    GABLE_FIELD(sort.longest_inserted), GABLE_FIELD(cg.resident), GABLE_FIELD(cg.threads),
    GABLE_FIELD(sort.threads), GABLE_FIELD(sort.large_threads), GABLE_FIELD(sort.bytes), GABLE_FIELD(sort.few_tiles),
    GABLE_FIELD(sort.most_ranked), GABLE_FIELD(sparse.relay.least_entries), GABLE_FIELD(sparse.staged.spread_threads),
    GABLE_FIELD(sort.short_items), GABLE_FIELD(sparse.ahead_kib), GABLE_FIELD(sparse.streamed.even_bytes),
    GABLE_FIELD(sparse.staged.ahead_kib), GABLE_FIELD(sparse.staged.longest_ahead),
    GABLE_FIELD(fused.broadcast_depth), GABLE_FIELD(fused.light_blocks), GABLE_FIELD(fused.scan_items), GABLE_FIELD(sparse.merged.least_outputs),
    GABLE_FIELD(spgemm.least_merged_rows), GABLE_FIELD(sort.shortest_radix_selected), GABLE_FIELD(fused.staged_sum_length), GABLE_FIELD(nearest.query_warps), GABLE_FIELD(nearest.method), GABLE_FIELD(nearest.few_queries),
    GABLE_FIELD(indexing.gather_depth), GABLE_FIELD(indexing.scatter_depth), GABLE_FIELD(indexing.scatter_stretch),
    GABLE_FIELD(indexing.gather_elements), GABLE_FIELD(indexing.run_depth), GABLE_FIELD(indexing.narrow_gather_bytes),
};
#undef GABLE_FIELD
// clang-format on

}  // namespace

const TuningTable& tuning_of(CardClass card) { return tables_in_use()[static_cast<int>(card)]; }

void override_tuning(std::string_view name, std::int64_t value) {
  const auto* field = std::ranges::find(named_fields, name, &NamedField::name);
  if (field == std::end(named_fields)) fail<ArgumentError>("override_tuning: no tuning table has a field {}", name);
  for (TuningTable& table : tables_in_use()) field->set(table, value);
}

void reset_tuning() { tables_in_use() = measured_tables(); }

}  // namespace gable::detail
