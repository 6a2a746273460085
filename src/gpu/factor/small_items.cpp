#include "gpu/factor/small_items.hpp"

namespace gable::detail::gpu {
namespace {

void launch_small_factor(const Call& call, const char* file, const char* entry, int lane_words, const Operand& a,
                         const Factors& f) {
  const auto plan = ItemPlan::square(call, a, lane_words);
  plan.launch(Kernel(call, file, entry, {{"T", a.type}, {"n", plan.n}, {"lanes", plan.lanes}, {"width", plan.width}}),
              SmallFactorArguments{{},
                                   item_array(a, plan.n),
                                   item_array(f.matrix.operand, plan.n),
                                   integers_of(f.extra),
                                   integers_of(f.status),
                                   a.conjugated},
              a.count());
}

std::int64_t words_of(const Operand& a, std::int64_t elements) { return elements * a.element_size / 4; }

/// For a tile that has `cols` columns in registers, if there is such a kernel.
std::optional<ItemPlan> thin_plan(const Call& call, const Operand& a, std::int64_t cols) {
  const auto& tuned = call.tuning().items;
  const int lanes = ItemPlan::lanes_for(a, cols, tuned.thin_lane_words);
  const std::int64_t lane_words = words_of(a, ceil_div(a.rows(), lanes) * cols);
  if (cols > tuned.thin_cols) return {};
  if (lanes <= 32 && lane_words <= tuned.thin_lane_words) return ItemPlan(call, a, lanes);
  // A few items can spend all of a thread's registers, as long as the code stays as short.
  const std::int64_t words = words_of(a, ceil_div(a.rows(), 32) * cols);
  if (a.count() > call.tuning().factor.few_items || words > tuned.jacobi_words ||
      words * cols > tuned.thin_lane_words * tuned.thin_cols)
    return {};
  return ItemPlan(call, a, 32);
}

/// For the SVD of an item with `left_cols` columns in registers, or 0 if it is too large. Items that leave most of the
/// card idle get a lane for each row.
int jacobi_lanes(const Call& call, const Operand& a, std::int64_t left_cols) {
  const auto& tuned = call.tuning().items;
  const auto words = [&](int lanes) {
    return words_of(a, ceil_div(a.rows(), lanes) * left_cols + ceil_div(a.cols(), lanes) * a.cols());
  };
  const bool few = a.rows() > 4 && a.count() <= call.tuning().factor.few_items;
  int lanes = 1;
  while (lanes < 32 && lanes < a.rows() && (few || words(lanes) > tuned.jacobi_words)) lanes *= 2;
  if (words(lanes) > tuned.jacobi_words) return 0;
  // Each lane works out every rotation, which pays only if it has some rows to turn.
  const std::int64_t most_cols = a.type == DType::complex128 ? tuned.jacobi_cols / 2 : tuned.jacobi_cols;
  return lanes == 1 || (left_cols <= most_cols && (few || a.rows() > 2 * lanes)) ? lanes : 0;
}

SmallDecompositionArguments decomposing(const Operand& a, const Storage& left, const Storage& right,
                                        const Storage& values, const Storage& status) {
  return {{},
          item_array(a, a.cols()),
          a.conjugated,
          left.operand.data,
          right.operand.data,
          values.operand.data,
          integers_of(status)};
}

/// A thread's row of real values may be padded more than one of the elements.
constexpr int padding_of_values = 4;

}  // namespace

std::optional<Factors> small_cholesky(const Call& call, const Operand& a) {
  if (a.rows() > largest_small_order) return {};
  Factors f = room_for_cholesky(a);
  launch_small_factor(call, "factor/cholesky.cu", "cholesky", call.tuning().factor.cholesky_lane_words, a, f);
  return f;
}

std::optional<Factors> small_lu(const Call& call, const Operand& a) {
  if (a.rows() > largest_small_order) return {};
  Factors f = room_for_lu(a);
  launch_small_factor(call, "factor/lu.cu", "lu", call.tuning().factor.square_lane_words, a, f);
  return f;
}

std::optional<Factors> small_qr(const Call& call, const Operand& a, Vectors q) {
  const std::int64_t q_cols = basis_cols(a, q);
  auto plan = thin_plan(call, a, std::max(a.cols(), q_cols));
  if (!plan) return {};
  const std::int64_t r_rows = std::max(q_cols, std::min(a.rows(), a.cols()));
  plan->hold(a.rows(), q_cols);
  plan->hold(r_rows, a.cols());
  if (!plan->fits()) return {};
  Factors f = room_for_qr(a, q);
  plan->launch(Kernel(call, "factor/thin_qr.cu", "thin_qr",
                      {{"T", a.type},
                       {"n", a.rows()},
                       {"cols", a.cols()},
                       {"lanes", plan->lanes},
                       {"width", plan->width},
                       {"q_cols", q_cols},
                       {"r_rows", r_rows}}),
               decomposing(a, f.extra, f.matrix, {}, f.status), a.count());
  return f;
}

// Jacobi's sweeps cost several times a reduction to tridiagonal form, and pay only while one thread holds the item.
std::optional<Spectrum> small_eigh(const Call& call, const Operand& a, Vectors vectors) {
  const std::int64_t n = a.rows();
  if (words_of(a, n * n + n * (n + 1) / 2) > call.tuning().items.jacobi_words) return {};
  ItemPlan plan(call, a, 1);
  plan.hold(n, n);
  plan.hold(1, n + padding_of_values);
  if (!plan.fits()) return {};
  Spectrum found = room_for_eigh(a, vectors);
  plan.launch(Kernel(call, "factor/jacobi_eigh.cu", "jacobi_eigh",
                     {{"T", a.type},
                      {"n", n},
                      {"cols", n},
                      {"lanes", 1},
                      {"width", plan.width},
                      {"with_vectors", vectors != Vectors::none}}),
              decomposing(a, found.left, {}, found.values, found.status), a.count());
  return found;
}

std::optional<Spectrum> small_svd(const Call& call, const Operand& a, Vectors vectors) {
  const std::int64_t n = a.cols(), left_cols = basis_cols(a, vectors);
  const int lanes = jacobi_lanes(call, a, std::max(n, left_cols));
  if (lanes == 0) return {};
  ItemPlan plan(call, a, lanes);
  plan.hold(a.rows(), left_cols);
  plan.hold(n, n);
  plan.hold(1, n + padding_of_values);
  if (!plan.fits()) return {};
  Spectrum found = room_for_svd(a, vectors);
  plan.launch(Kernel(call, "factor/jacobi_svd.cu", "jacobi_svd",
                     {{"T", a.type},
                      {"n", a.rows()},
                      {"cols", n},
                      {"lanes", lanes},
                      {"width", plan.width},
                      {"left_cols", left_cols}}),
              decomposing(a, found.left, found.right, found.values, found.status), a.count());
  return found;
}

bool small_fits(const Call& call, const Operand& a, const Fits& fits) {
  auto plan = thin_plan(call, a, fits.n + fits.cols);
  if (!plan) return false;
  plan->hold(1, fits.n * fits.cols);
  if (!plan->fits()) return false;
  plan->launch(Kernel(call, "factor/thin_fit.cu", "thin_fit",
                      {{"T", a.type},
                       {"n", a.rows()},
                       {"cols", a.cols()},
                       {"lanes", plan->lanes},
                       {"width", plan->width},
                       {"sides", fits.cols}}),
               SmallFitArguments{{}, item_array(a, a.cols()), fits}, a.count());
  return true;
}

}  // namespace gable::detail::gpu
