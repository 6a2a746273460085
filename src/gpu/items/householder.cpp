// QR, and products with reflectors.
#include "gpu/items/items.hpp"

namespace gable::detail::gpu::items {
namespace {

/// The packs of a column that a lane holds: at most, and with room for a second column.
constexpr int most_packs = 16, paired_packs = 8;

std::int64_t tallest(const Operand& a, int packs) { return 32 * packs * (16 / a.element_size); }

/// The rows of each part of an item of `rows`, or 0 if no kernel takes it.
std::int64_t part_rows(const Call& call, const Operand& a, std::int64_t rows) {
  const std::int64_t paired = std::min(tallest(a, paired_packs), call.tuning().items.part_rows);
  if (rows <= paired) return rows;
  if (2 * a.cols() <= paired) return std::clamp<std::int64_t>(8 * power_of_two(a.cols()), paired / 4, paired);
  const std::int64_t single = tallest(a, most_packs);
  return rows <= single ? rows : 2 * a.cols() <= single ? single : 0;
}

/// How reflect.cuh divides `cols` columns of `rows`, for `reflectors`.
struct ColumnPlan {
  ColumnPlan(const Call& call, DType type, int rows, std::int64_t cols, int reflectors, int most_threads) {
    const auto bytes = static_cast<int>(size_of(type)), pack = 16 / bytes;
    lanes = std::min(power_of_two(ceil_div(rows, call.tuning().items.lane_packs * pack)), 32);
    packs = ceil_div(rows, lanes * pack);
    columns = packs <= paired_packs && cols > 1 ? 2 : 1;
    team = std::clamp(power_of_two(std::min<std::int64_t>(ceil_div(cols, columns), most_threads)) * lanes,
                      std::max(lanes, 4), most_threads);
    const int height = lanes * packs * pack, teams = block_of_teams(team) / team;
    stage = std::clamp(std::min(power_of_two(reflectors), (16 << 10) / (teams * height * bytes)), 2, 32);
    team_bytes = odd_pitch(stage * (height + 1), bytes) * bytes;
  }

  int panel() const { return team / lanes * columns; }

  int lanes, packs, columns, team, stage, team_bytes;
};

}  // namespace

StoredReflectors::StoredReflectors(const Call& call, DType type, std::int64_t pieces, std::int64_t count,
                                   std::int64_t rows, int shift, bool wanted)
    : reflectors{nullptr, nullptr, static_cast<int>(count), shift,
                 static_cast<int>(round_up(rows, 16 / size_of(type)))} {
  if (!wanted) return;
  const std::size_t vector_bytes = pieces * count * reflectors.pitch * size_of(type);
  memory = call.scratch(vector_bytes + pieces * count * size_of(type));
  reflectors.vectors = memory.data();
  reflectors.taus = static_cast<std::byte*>(memory.data()) + vector_bytes;
}

void reflect(const Call& call, const Reflectors& reflectors, const RowParts& cut, const Operand& given,
             const Operand& x) {
  const std::int64_t pieces = x.count() * cut.parts;
  const int threads = pieces < card(call).multiprocessors ? 128 : call.tuning().items.reflect_threads;
  const ColumnPlan plan(call, x.type, cut.rows, x.cols(), reflectors.count, threads);
  Kernel(call, "items/reflect.cu", "reflect",
         {{"T", x.type},
          {"team", plan.team},
          {"lanes", plan.lanes},
          {"packs", plan.packs},
          {"columns", plan.columns},
          {"stage", plan.stage}})
      .launch(grid_of_teams(call, pieces * ceil_div(x.cols(), plan.panel()), plan.team, plan.team_bytes),
              ReflectArguments{strided_items(given), strided_items(x), reflectors, x.count(), cut,
                               static_cast<int>(given.rows() / cut.parts), static_cast<int>(given.cols()),
                               static_cast<int>(x.cols())});
}

Reflections::Reflections(const Call& call, const Operand& a, const Operand& beside, bool keeps)
    : call_(call), a_(a), beside_(beside), keeps_(keeps) {
  const std::int64_t width = a.cols() + beside.cols();
  for (std::int64_t rows = a.rows(); levels_.empty() || levels_.back().cut.parts > 1;
       rows = levels_.back().cut.parts * a.cols()) {
    const std::int64_t part = part_rows(call, a, rows), count = std::min(part, a.cols());
    const RowParts cut{rows, ceil_div(rows, part), static_cast<int>(part)};
    const ColumnPlan plan(call, a.type, cut.rows, width, static_cast<int>(count), call.tuning().items.qr_threads);
    Grid grid = grid_of_teams(call, a.count() * cut.parts, plan.team, plan.team_bytes);
    // Later panels need the reflectors in any case, but only while their part is under way.
    const bool reuses = !keeps && plan.panel() < width;
    if (reuses)
      grid.blocks =
          std::min<std::int64_t>(grid.blocks, std::int64_t{card(call).multiprocessors} * ceil_div(512, grid.threads));
    const std::int64_t sets = reuses ? grid.blocks * (grid.threads / plan.team) : a.count() * cut.parts;
    levels_.push_back({cut, grid, {call, a.type, sets, count, part, 0, keeps || reuses}});
  }
}

void Reflections::factor(const Operand& r, std::int32_t* status) const {
  const std::int64_t n = a_.cols(), width = n + beside_.cols();
  Operand a = a_, beside = beside_;
  Storage stacked;
  for (const auto& [cut, grid, stored] : levels_) {
    const bool last = cut.parts == 1;
    Storage out = last ? Storage{r} : allocate_scratch(describe(a.type, 3, a.count(), cut.parts * n, width), a.device);
    const ColumnPlan plan(call_, a.type, cut.rows, width, stored.reflectors.count, call_.tuning().items.qr_threads);
    Kernel(call_, "items/qr.cu", "qr",
           {{"T", a.type},
            {"team", plan.team},
            {"lanes", plan.lanes},
            {"packs", plan.packs},
            {"columns", plan.columns},
            {"stage", plan.stage},
            {"several_panels", plan.panel() < width}})
        .launch(grid,
                QrArguments{strided_items(a), strided_items(beside), strided_items(out.operand), stored.reflectors,
                            last ? status : nullptr, a.count(), cut, static_cast<int>(n), static_cast<int>(width),
                            static_cast<int>(last ? r.rows() : n), a.conjugated, !keeps_});
    stacked = std::move(out);
    a = range_of(stacked.operand, col_axis, 0, n);
    beside = range_of(stacked.operand, col_axis, n, width - n);
  }
}

void Reflections::multiply(const Operand& given, const Operand& x) const {
  Storage above{given};
  for (auto level = levels_.rbegin(); level != levels_.rend(); ++level) {
    Storage out = &*level == levels_.data()
                      ? Storage{x}
                      : allocate_scratch(describe(x.type, 3, x.count(), level->cut.whole_rows, x.cols()), x.device);
    reflect(call_, level->stored.reflectors, level->cut, above.operand, out.operand);
    above = std::move(out);
  }
}

bool takes_qr(const Call& call, const Operand& a, Vectors q) {
  const std::int64_t part = a.cols() < 1 << 24 ? part_rows(call, a, a.rows()) : 0;
  return part == a.rows() || (part > 0 && q != Vectors::complete);
}

Factors qr(const Call& call, const Operand& a, Vectors q, const Operand& beside) {
  Factors f = room_for_qr(a, q, beside.cols());
  const Reflections reflections(call, a, beside, q != Vectors::none);
  reflections.factor(f.matrix.operand, integers_of(f.status));
  if (q != Vectors::none) reflections.multiply({}, f.extra.operand);
  return f;
}

}  // namespace gable::detail::gpu::items
