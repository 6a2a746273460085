// How each card's table differs from the cautious default.
#include "tuning/table.hpp"

namespace gable::detail {
namespace {

TuningTable cpu_table() {
  TuningTable table;
  table.tall.aspect = 8;
  table.tall.widest_float = INT64_MAX;
  table.tall.band_elements = 1 << 18;
  table.direct.spare_zeros = 16;
  table.direct.dissection_flops = 1 << 15;
  table.direct.step_flops = 0;
  table.nearest.scratch_bytes = 1 << 24;
  return table;
}

/// The kernels that beat cuBLAS on an H100 also beat Gable's own general ones.
TuningTable table_without_vendor() {
  TuningTable table;
  table.dense.rules = hopper_product_rules();
  table.items.qr_alone = 384;
  table.tall.widest_float = INT64_MAX;
  table.large.own_lu = 64;
  return table;
}

/// Measured on an H100, and checked on an H200.
TuningTable hopper_table() {
  TuningTable table;
  table.dense.rules = hopper_product_rules();
  table.split_precision.costs = {
      .launches = 13, .bytes_per_us = 2.8e6, .tile = 4, .terms_per_us = 55, .exact_launch = 6, .exact_per_us = 1.9e5};
  table.split_precision.cluster = 2;
  table.factor.own_float_cholesky = true;
  table.factor.own_double_cholesky = 4096;
  table.factor.few_items = 1024;
  table.items.cholesky_alone = 256;
  table.items.lu_alone = 384;
  table.items.qr_alone = 290;
  table.items.eigh_alone = table.items.svd_alone = 512;
  table.tall.widest_float = INT64_MAX;
  table.large.svd_by_eigh = table.large.polar_svd = 512;
  table.large.own_lu = 64;
  table.sparse.relay.pays = true;
  return table;
}

}  // namespace

TuningTable measured_tuning(CardClass card) {
  switch (card) {
    case CardClass::cpu:
      return cpu_table();
    case CardClass::without_vendor:
      return table_without_vendor();
    case CardClass::hopper:
      return hopper_table();
    default:
      return {};
  }
}

}  // namespace gable::detail
