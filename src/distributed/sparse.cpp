#include "distributed/sparse.hpp"

#include <gable/indexing.hpp>

#include <algorithm>
#include <cstring>

// A sparse matrix's parts, the plan of its exchanges, and its product with a dense operand.
namespace gable::detail::split {
namespace {

char* value_at(const Contents& a, std::int64_t k) {
  return static_cast<char*>(a.values.operand.data) + k * a.values.operand.element_size;
}

Entry entry_at(const Contents& a, std::int64_t k) {
  Entry entry{a.row_of(k), a.col_of(k), {}};
  std::memcpy(entry.value, value_at(a, k), a.values.operand.element_size);
  return entry;
}

/// Leaves in `a` only the columns `own`, counted from their first, and gives the other entries.
std::vector<Entry> take_ghost_entries(Contents& a, RowRange own) {
  std::vector<Entry> taken;
  std::int64_t kept = 0;
  for (std::int64_t k = 0; k < a.entries(); ++k) {
    if (!own.holds(a.col_of(k))) {
      taken.push_back(entry_at(a, k));
      continue;
    }
    static_cast<std::int64_t*>(a.positions.operand.data)[kept] = a.position(k) - own.first;
    std::memmove(value_at(a, kept++), value_at(a, k), a.values.operand.element_size);
  }
  a.values.operand.shape[col_axis] = a.positions.operand.shape[col_axis] = kept;
  a.shape.shape[col_axis] = own.count;
  return taken;
}

/// A banded matrix has ghosts only in its first and last rows, so the longest run of rows with none is left out.
void make_bands(SparseState& a, std::vector<Entry> entries, Device device) {
  if (entries.empty()) return;
  for (Entry& entry : entries) entry.col = std::ranges::lower_bound(a.ghosts, entry.col) - a.ghosts.begin();
  std::size_t cut = 0;
  std::int64_t gap = a.rows.count() / 8;
  for (std::size_t k = 1; k < entries.size(); ++k) {
    if (entries[k].row - entries[k - 1].row > gap + 1) gap = entries[k].row - entries[k - 1].row - 1, cut = k;
  }
  for (const auto& [begin, end] : {std::pair<std::size_t, std::size_t>(0, cut), {cut, entries.size()}}) {
    if (begin == end) continue;
    std::vector<Entry> band(entries.begin() + begin, entries.begin() + end);
    const RowRange rows{band.front().row, band.back().row + 1 - band.front().row};
    for (Entry& entry : band) entry.row -= rows.first;
    a.bands.push_back({rows, to_csr(band, a.own.type(), rows.count, std::ssize(a.ghosts), device)});
  }
}

std::vector<SparseState::Neighbour> neighbours_in(const std::vector<std::vector<std::int64_t>>& lists) {
  std::vector<SparseState::Neighbour> neighbours;
  std::int64_t first = 0;
  for (int rank = 0; rank < std::ssize(lists); first += std::ssize(lists[rank++])) {
    if (!lists[rank].empty()) neighbours.push_back({rank, {first, std::ssize(lists[rank])}});
  }
  return neighbours;
}

void plan_exchange(SparseState& a, Group& group) {
  std::vector<std::vector<std::int64_t>> lists(group.size());
  for (const std::int64_t ghost : a.ghosts) {
    const int owner = a.cols.owner(ghost);
    lists[owner].push_back(ghost - a.cols.first(owner));
  }
  a.suppliers = neighbours_in(lists);
  lists = group.deal(std::move(lists));
  a.customers = neighbours_in(lists);
  std::vector<std::int64_t> requested;
  for (const auto& list : lists) requested.insert(requested.end(), list.begin(), list.end());
  a.requested = allocate_copy(host_list(requested.data(), requested.size()), group.device());
}

std::shared_ptr<const SparseState> make_state(const Partition& rows, Contents local, const Partition* cols) {
  Group& group = group_of(rows);
  group.agree(claim_of({rows, local.shape}) + (cols != nullptr ? " by " + fingerprint(*cols) : ""));
  const std::int64_t serial = group.next_serial();
  if (cols != nullptr && (cols->rows() != local.cols() || cols->communicator() != rows.communicator())) {
    fail<ShapeError>(
        "Distributed: the matrix has {} columns, and their Partition must be of as many on the same Communicator, not "
        "of {}",
        local.cols(), cols->rows());
  }
  auto a = std::make_shared<SparseState>(SparseState{rows, cols != nullptr ? *cols
                                                           : local.cols() == rows.rows()
                                                               ? rows
                                                               : Partition(rows.communicator(), local.cols())});
  a->serial = serial;
  a->entries = group.total(local.entries());
  std::vector<Entry> outside = take_ghost_entries(local, range_of(a->cols));
  a->own = place_sparse(std::move(local), group.device());
  for (const Entry& entry : outside) a->ghosts.push_back(entry.col);
  std::ranges::sort(a->ghosts);
  a->ghosts.erase(std::ranges::unique(a->ghosts).begin(), a->ghosts.end());
  a->ghosts.shrink_to_fit();
  make_bands(*a, std::move(outside), group.device());
  plan_exchange(*a, group);
  return a;
}

std::vector<Message> messages_to(const std::vector<SparseState::Neighbour>& neighbours, const Operand& all) {
  std::vector<Message> messages;
  messages.reserve(neighbours.size());
  for (const auto& [rank, part] : neighbours) messages.push_back({rank, some_rows(all, part)});
  return messages;
}

}  // namespace

void append_entries(std::vector<Entry>& entries, const Contents& a, std::int64_t first_row, std::int64_t first_col) {
  entries.reserve(entries.size() + a.entries());
  for (std::int64_t k = 0; k < a.entries(); ++k) {
    Entry& entry = entries.emplace_back(entry_at(a, k));
    entry.row += first_row;
    entry.col += first_col;
  }
}

Csr to_csr(const std::vector<Entry>& entries, DType type, std::int64_t rows, std::int64_t cols, Device device) {
  const Entry none{};
  const Entry& first = entries.empty() ? none : entries.front();
  const auto field = [&](DType of, const void* data) {
    return wrap(describe(of, 1, 1, 1, std::ssize(entries)), data, 0, 0, sizeof(Entry) / size_of(of), Device::cpu());
  };
  const Placement where = device;
  return build_csr("Distributed",
                   {SparseFormat::coo, rows, cols, field(DType::int64, &first.row), field(DType::int64, &first.col),
                    field(type, first.value)},
                   &where);
}

std::vector<Entry> SparseState::ghost_entries() const {
  std::vector<Entry> found;
  for (const Band& band : bands) append_entries(found, contents_of(band.matrix), rows.first() + band.rows.first, 0);
  for (Entry& entry : found) entry.col = ghosts[entry.col];
  return found;
}

std::vector<Entry> SparseState::all_entries() const {
  std::vector<Entry> found = ghost_entries();
  append_entries(found, contents_of(own), rows.first(), cols.first());
  return found;
}

Sparse::Sparse(const Partition& rows, Contents local, const Partition* cols)
    : state_(group_of(rows).together("Distributed", [&] { return make_state(rows, std::move(local), cols); })) {}

Sparse::Sparse(const Partition& rows, const SparseOperand& local, const Partition* cols)
    : state_(group_of(rows).together("Distributed", [&] { return make_state(rows, contents_of(local), cols); })) {}

const Partition& Sparse::rows() const { return state_->rows; }
const Partition& Sparse::cols() const { return state_->cols; }
std::int64_t Sparse::entries() const { return state_->entries; }
SparseOperand Sparse::diagonal_block() const { return state_->own; }

Csr Sparse::local_rows(Device device) const {
  std::vector<Entry> found = state_->all_entries();
  for (Entry& entry : found) entry.row -= rows().first();
  return to_csr(found, state_->own.type(), rows().count(), cols().rows(), device);
}

void multiply_with_ghosts(const Multiplier& alpha, const SparseState& a, const Operand& b, const Multiplier& beta,
                          const Operand& c) {
  const Storage leaving = gather(b, {b.rank == 1 ? Picks::elements : Picks::rows, a.requested.operand});
  const Storage ghosts = detail::allocate(with_rows(b, std::ssize(a.ghosts)), b.device);
  group_of(a.rows).send_and_receive(messages_to(a.customers, leaving.operand), messages_to(a.suppliers, ghosts.operand),
                                    [&] { multiply_here(alpha, a.own.operand(), b, beta, c); });
  for (const auto& [rows, matrix] : a.bands)
    multiply_here(alpha, matrix.operand(), ghosts.operand, {1}, some_rows(c, rows));
}

void multiply(const Multiplier& alpha, const Sparse& a, const Dense& b, const Multiplier& beta, const Dense& c) {
  Group& group = group_of(a.rows());
  const char* name = product_name(b.local);
  group.together(name, [&] {
    require_product(a.rows().rows(), a.cols().rows(), whole_shape(b), whole_shape(c));
    require_same_split(name, a.cols(), b.rows);
    require_same_split(name, a.rows(), c.rows);
    group.agree(fmt::format("{} times {}", a.state().claim(), kind_of_rows(b.local)));
    multiply_with_ghosts(alpha, a.state(), b.local, beta, c.local);
  });
}

DenseStorage matmul(const Sparse& a, const Dense& b) {
  DenseStorage c = allocate(a.rows(), b.local, false);
  multiply({1}, a, b, {0}, c);
  return c;
}

}  // namespace gable::detail::split
