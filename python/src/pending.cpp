// Pending arrays, and when they are computed.
#include <gable/error.hpp>

#include <algorithm>

#include "array_state.hpp"
#include "work.hpp"

namespace gable::python {
namespace {

using State = Array::State;

/// Each write looks through all pending arrays, so beyond this many the oldest is computed.
constexpr std::size_t most_pending = 256;
/// A pending array may be all that keeps alive this many times its own size, and a page beside.
constexpr double most_hoarded = 3;
constexpr std::int64_t page_bytes = 4096;
/// Borrowed memory counts for less, since its lender mostly holds it too.
constexpr std::int64_t borrowed_discount = 16;

thread_local int fusion_depth = 0;
/// The clock of `Source::since`.
std::uint64_t formulas_put_off = 0;

Formula put_off(Formula formula) {
  ++formulas_put_off;
  for (Source& source : formula.sources) source.since = std::min(source.since, formulas_put_off);
  return formula;
}

/// Oldest first. It is never destroyed, since arrays may outlive the module's statics.
std::list<State*>& all_pending() {
  static auto* states = new std::list<State*>;
  return *states;
}

/// As a list of its own, since other threads change the pending arrays while one is computed.
template <class Test>
std::vector<Array> pending_where(const Test& test) {
  std::vector<Array> found;
  for (State* state : all_pending()) {
    if (test(*state)) found.push_back(state->array());
  }
  return found;
}

/// For an array that nobody has asked for. If that fails it stays pending, and fails again for whoever needs it.
void try_to_compute(const Array& a) {
  try {
    if (a.readable()) a.computed();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  }
}

/// Whether computing it would free much more memory than it takes.
bool hoards(const State& state) {
  const std::vector<Source>& sources = state.formula->sources;
  std::int64_t kept = 0;
  for (auto each = sources.begin(); each != sources.end(); ++each) {
    const Region& region = *each->region;
    if (region.views != 0 || region.claims != 0) continue;
    if (std::ranges::find(sources, each->region, &Source::region) != each) continue;
    kept += region.kept_bytes / (region.loan != nullptr ? borrowed_discount : 1);
  }
  double own = state.operand.element_size;
  for (const std::int64_t extent : state.strided ? std::span(state.strided->shape) : state.operand.shape)
    own *= static_cast<double>(extent);
  return static_cast<double>(kept - page_bytes) > most_hoarded * own;
}

}  // namespace

bool Formula::reads(const AddressRange& range, std::uint64_t time) const {
  const auto meets = [&](const Source& source) { return source.since <= time && source.range.overlaps(range); };
  return std::ranges::any_of(sources, meets);
}

Array::State::~State() {
  if (formula) all_pending().erase(place);
  if (!region || --region->views != 0) return;
  const bool read_later = region.use_count() > 1 && region->claims == 0;
  if (!read_later || region->kept_bytes <= page_bytes || Py_IsInitialized() == 0) return;
  const std::vector<Array> hoarders = pending_where(hoards);
  if (hoarders.empty()) return;
  const nb::error_scope raised;
  std::ranges::for_each(hoarders, try_to_compute);
}

Formula Array::State::take_formula() {
  all_pending().erase(place);
  Formula taken = std::move(*formula);
  formula.reset();
  return taken;
}

Array::Array(Formula formula) : Array(formula.term.shape(), formula.ndim, nullptr) {
  std::list<State*>& states = all_pending();
  state_->place = states.insert(states.end(), state_.get());
  if (formula.unfolded) state_->strided = {.shape = formula.unfolded->shape};
  state_->formula = put_off(std::move(formula));
  if (Fusion::active()) state_->fusing_thread = std::this_thread::get_id();
  if (hoards(*state_)) try_to_compute(*this);
  if (states.size() > most_pending) {
    states.splice(states.end(), states, states.begin());  // so that one which does not fit in memory stops no other
    try_to_compute(states.back()->array());
  }
}

const Formula* Array::pending() const { return state_->formula ? &*state_->formula : nullptr; }
bool Array::fused() const { return state_->fusing_thread != std::thread::id(); }

bool Array::readable() const {
  if (!state_->formula) return state_->failure.empty();
  return (!fused() || state_->fusing_thread == std::this_thread::get_id()) && !Work::is_storing(*this);
}

const Operand& Array::computed() const {
  while (state_->formula && Work::is_storing(*this)) Work::let_others_run();
  if (!state_->failure.empty()) throw Error(state_->failure);
  if (!state_->formula) return operand();
  const Array result = Formula(*state_->formula).evaluate(!fused());
  if (!state_->formula) return computed();  // another thread came first
  state_->operand = result.operand();
  state_->strided = result.state_->strided;
  state_->place_in(result.region());
  state_->take_formula();
  return operand();
}

void Array::compute_readers(const Array* spared) const {
  const AddressRange range = AddressRange::of(computed());
  const State* passed_over = spared != nullptr ? spared->state_.get() : nullptr;
  // Meanwhile other threads may build on a reader, so only a look that finds nothing ends it. What they start afresh on
  // this memory is passed over, or they could keep this thread waiting for ever.
  const std::uint64_t now = formulas_put_off;
  const auto reads = [&](const State& state) { return &state != passed_over && state.formula->reads(range, now); };
  while (true) {
    const std::vector<Array> readers = pending_where(reads);
    for (const Array& reader : readers) reader.computed();
    if (!readers.empty()) continue;
    if (!Work::is_reading(range, now)) return;
    Work::let_others_run();
  }
}

void Array::open_for_writing(const char* operation, const Array* spared) const {
  if (read_only()) throw ArgumentError(std::string(operation) + ": the output is read-only");
  compute_readers(spared);
}

void Array::follow(const Array& holder) const {
  // The old sources go last, since they may run Python code as they do.
  if (!state_->formula) return;
  Formula copy{leaf(holder.operand()), ndim(), {holder.source()}};
  if (state_->strided)
    copy = {state_->formula->term,
            ndim(),
            {holder.source()},
            0,
            std::make_shared<Unfolded>(Unfolded::of(holder.strided()))};
  std::exchange(*state_->formula, put_off(std::move(copy)));
}

Fusion::Fusion() { ++fusion_depth; }
Fusion::~Fusion() { --fusion_depth; }
bool Fusion::active() { return fusion_depth > 0; }

std::exception_ptr Fusion::finish() const {  // NOLINT(readability-convert-member-functions-to-static)
  std::exception_ptr first_error;
  const auto own = [thread = std::this_thread::get_id()](const State* state) { return state->fusing_thread == thread; };
  while (fusion_depth == 1) {
    const auto next = std::ranges::find_if(all_pending(), own);
    if (next == all_pending().end()) break;
    State& state = **next;
    const Array array = state.array();
    try {
      array.computed();
    } catch (const std::exception& error) {
      if (!first_error) first_error = std::current_exception();
      if (!state.formula) continue;
      const Formula dropped = state.take_formula();
      state.failure = "the array could not be computed when its fused function ended: ";
      state.failure += error.what();
    }
  }
  return first_error;
}

}  // namespace gable::python
