#include <algorithm>
#include <array>

#include "ops/operands.hpp"
#include "ops/sparse/common.hpp"
#include "runtime/fail.hpp"
#include "runtime/streams/streams.hpp"

// The owner, and what the other fronts make matrices with.
namespace gable::detail {
namespace {

/// What default-constructed and moved-from matrices hold.
CsrState* empty_state(DType type) {
  static const auto states = [] {
    static constexpr std::int32_t zero = 0;
    const auto pattern =
        std::make_shared<SparsePattern>(0, 0, Storage{host_list(&zero, 1)}, Storage{host_list(&zero, 0)});
    std::array<CsrState*, static_cast<int>(DType::opaque) + 1> all{};
    for (std::size_t i = 0; i < all.size(); ++i) {
      all[i] = new CsrState(pattern, Storage{describe(static_cast<DType>(i), 1, 1, 1, 0)});
      all[i]->immortal = true;
    }
    return all;
  }();
  return states[static_cast<int>(type)];
}

}  // namespace

std::int64_t SparseOperand::rows() const { return transposed ? state->pattern->cols : state->pattern->rows; }
std::int64_t SparseOperand::cols() const { return transposed ? state->pattern->rows : state->pattern->cols; }
std::int64_t SparseOperand::entries() const { return state->pattern->entries(); }
DType SparseOperand::type() const { return state->values.operand.type; }
Device SparseOperand::device() const { return state->pattern->device(); }

Csr::Csr(DType type) noexcept : state_(empty_state(type)) {}
Csr::Csr(Csr&& other) noexcept : state_(std::exchange(other.state_, empty_state(other.type()))) {}

Csr& Csr::operator=(Csr&& other) noexcept {
  Csr old(std::move(other));
  std::swap(state_, old.state_);
  return *this;
}

Csr::~Csr() {
  if (!state_->immortal) delete state_;
}

const Operand& Csr::offsets() const { return state_->pattern->offsets.operand; }
const Operand& Csr::columns() const { return state_->pattern->columns.operand; }
const Operand& Csr::values() const { return state_->values.operand; }

const Operand& Csr::lend_values() {
  state_->lent = true;
  return values();
}

const Operand& Csr::change_values() {
  if (recording_on(device()) != nullptr) return lend_values();  // each replay will write them
  state_->transposed_values.forget();
  return values();
}

DType index_type_for(std::int64_t rows, std::int64_t cols, std::int64_t entries) {
  // It is the same on every device, so that a copy keeps its type.
  return std::max({rows, cols, entries}) > tuning_of(CardClass::cpu).sparse.narrow_limit ? DType::int64 : DType::int32;
}

Storage with_index_type(Storage list, DType type) {
  if (list.operand.type == type) return list;
  const Operand& from = list.operand;
  Storage to = new_list(type, from.size(), from.device);
  run_step(Call("cast", from.device), from.size(), steps::CopyIndices{indices_of(to), indices_of(from)});
  return to;
}

Csr make_csr(std::int64_t rows, std::int64_t cols, Storage offsets, Storage columns, Storage values) {
  const DType type = index_type_for(rows, cols, columns.operand.size());
  auto pattern = std::make_shared<SparsePattern>(rows, cols, with_index_type(std::move(offsets), type),
                                                 with_index_type(std::move(columns), type));
  return Csr(new CsrState(std::move(pattern), std::move(values)));
}

Csr sparse_identity(DType type, std::int64_t n, Device device) {
  const DType index_type = index_type_for(n, n, n);
  Storage ones = new_list(type, n, device);
  assign(ones.operand, number(type, 1));
  return make_csr(n, n, positions(index_type, n + 1, device), positions(index_type, n, device), std::move(ones));
}

SharedPattern lasting(const SharedPattern& a) {
  if (!a->borrowed) return a;
  return std::make_shared<SparsePattern>(a->rows, a->cols, allocate_copy(a->offsets.operand, a->device()),
                                         allocate_copy(a->columns.operand, a->device()));
}

Csr in_plain_rows(const Call& call, const SparseOperand& a) {
  SparseRows rows = in_rows(call, a);
  return Csr(new CsrState(rows.pattern,
                          rows.values.operand.conjugated ? scratch_copy(rows.values.operand) : std::move(rows.values)));
}

void require_finite(const char* operation, const char* what, const Operand& a) {
  if (!value_of<bool>(reduce(Reducer::all, is_finite(leaf(a)), all_axes)))
    fail<NumericalError>("{}: {} holds a NaN or an infinity", operation, what);
}

bool same_pattern(const SparsePattern& a, const SparsePattern& b) {
  const auto equal = [](const Storage& x, const Storage& y) {
    const auto wide = [](const Storage& list) { return cast(leaf(list.operand), DType::int64); };
    return value_of<bool>(reduce(Reducer::all, apply(Op::equal, wide(x), wide(y)), all_axes));
  };
  return &a == &b || (a.rows == b.rows && a.cols == b.cols && a.entries() == b.entries() &&
                      equal(a.offsets, b.offsets) && equal(a.columns, b.columns));
}

Csr stacked(const Call& call, std::vector<Csr> bands) {
  if (bands.size() == 1) return std::move(bands[0]);
  std::int64_t rows = 0, entries = 0;
  for (const Csr& band : bands) rows += band.rows(), entries += band.entries();
  const std::int64_t cols = bands[0].cols();
  const DType index_type = index_type_for(rows, cols, entries);
  Storage offsets = new_list(index_type, rows + 1, call.device()),
          columns = new_list(index_type, entries, call.device());
  Storage values = new_list(bands[0].type(), entries, call.device());
  std::int64_t row = 0, entry = 0;
  for (const Csr& band : bands) {
    const auto place = [&](const Storage& list, std::int64_t first, const Operand& part, std::int64_t shift) {
      const Term moved = cast(leaf(part), list.operand.type);
      assign(slice("stack", list.operand, col_axis, first, part.size()),
             shift == 0 ? moved : apply(Op::add, moved, cast(constant(shift), index_type)));
    };
    place(offsets, row, band.offsets(), entry);
    place(columns, entry, band.columns(), 0);
    place(values, entry, band.values(), 0);
    row += band.rows();
    entry += band.entries();
  }
  return make_csr(rows, cols, std::move(offsets), std::move(columns), std::move(values));
}

Storage new_counts(std::int64_t count, Device device) {
  return allocate_zeros(describe(DType::int64, 1, 1, 1, count + 1), device);
}

std::int64_t scan_counts(const Call& call, const Storage& counts) {
  exclusive_scan(counts.operand);
  return read_index(call, counts.operand, counts.operand.size() - 1);
}

Storage row_indices(const Call& call, const SparsePattern& a) {
  Storage rows = new_list(a.index_type(), a.entries(), a.device());
  for_each_entry(call, a, steps::WriteRow{indices_of(rows)});
  return rows;
}

std::string shape_text(const SparseOperand& a) { return fmt::format("{}x{}", a.rows(), a.cols()); }

void require_one_type(const char* operation, std::initializer_list<DType> types) {
  const DType first = *types.begin();
  if (!is_real(first) && !is_complex(first))
    fail<ArgumentError>("{}: needs float32, float64 or a complex type, not {}", operation, name_of(first));
  for (const DType type : types) {
    if (type != first) fail<ArgumentError>("{}: {} and {} do not mix", operation, name_of(first), name_of(type));
  }
}

void require_storable(const char* operation, DType type) {
  if (type == DType::opaque) fail<ArgumentError>("{}: the values are not numbers", operation);
  if (is_half(type)) fail<ArgumentError>("{}: a sparse matrix does not hold {}", operation, name_of(type));
}

const Operand& indices_as(const char* operation, const Operand& indices, DType type) {
  if (indices.type != type) {
    fail<ArgumentError>("{}: this matrix's indices are {}, not {}", operation, name_of(indices.type), name_of(type));
  }
  return indices;  // NOLINT(bugprone-return-const-ref-from-parameter): they are a matrix's own
}

Csr copy_csr(const SparseOperand& a, const Placement& where) {
  if (a.transposed) return copy_csr(transpose(transposed(a)), where);
  const auto copy = [&](const Operand& list) {
    return allocate_copy(list, {.device = where.device, .memory = where.memory});
  };
  const SparsePattern& pattern = *a.state->pattern;
  auto twin = std::make_shared<SparsePattern>(pattern.rows, pattern.cols, copy(pattern.offsets.operand),
                                              copy(pattern.columns.operand));
  return Csr(new CsrState(std::move(twin), copy(stored_values(a))));
}

Csr with_values(const Csr& a, const Operand& values) {
  common_device("with_values", {a.device(), values.device});
  if (values.rank != 1 || values.size() != a.entries()) {
    fail<ShapeError>("with_values: the matrix has {} entries, but the values' shape is {}", a.entries(),
                     shape_text(values));
  }
  require_storable("with_values", values.type);
  return Csr(new CsrState(a.operand().state->pattern, allocate_copy(values, a.device())));
}

}  // namespace gable::detail
