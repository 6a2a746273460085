#include "array.hpp"

#include <gable/detail/foreign_streams.hpp>
#include <gable/error.hpp>

#include <unistd.h>

#include <algorithm>
#include <list>
#include <optional>

#include "loan.hpp"

namespace gable::python {
namespace {

/// Each write looks through all pending arrays, so beyond this many the oldest is computed.
constexpr std::size_t most_pending = 256;

/// From the first byte of `a` to one past its last.
std::pair<std::uintptr_t, std::uintptr_t> byte_range(const Operand& a) {
  std::int64_t low = 0, high = 1;
  for (int axis = 0; axis < 3; ++axis) (a.strides[axis] < 0 ? low : high) += (a.shape[axis] - 1) * a.strides[axis];
  const auto start = reinterpret_cast<std::uintptr_t>(a.data);
  return {start + low * a.element_size, start + high * a.element_size};
}

bool may_overlap(const Operand& a, const Operand& b) {
  if (a.device != b.device || a.empty() || b.empty()) return false;
  const auto [a_first, a_end] = byte_range(a);
  const auto [b_first, b_end] = byte_range(b);
  return a_first < b_end && b_first < a_end;
}

}  // namespace

void Extents::add(std::int64_t value) {
  if (count == 3) throw ShapeError("Gable's arrays have at most 3 dimensions; fold the leading ones with reshape");
  values[count++] = value;
}

Operand shape_from(DType type, const Extents& extents) {
  Operand shape = describe(type, std::max(extents.count, 1), 1, 1, 1);
  std::copy_n(extents.values, extents.count, shape.shape + 3 - extents.count);
  return shape;
}

struct Array::State : std::enable_shared_from_this<State> {
  /// Oldest first. It is never destroyed, since arrays may outlive the module's statics.
  static std::list<State*>& all_pending() {
    static auto* states = new std::list<State*>;
    return *states;
  }

  ~State() {
    if (formula) all_pending().erase(place);
  }

  bool reads(const Operand& target) const {
    const auto meets = [&](const Array& source) { return may_overlap(source.operand(), target); };
    return formula && std::ranges::any_of(formula->sources, meets);
  }

  Operand operand;
  int ndim = 0;
  bool read_only = false;
  std::shared_ptr<const void> owner;
  Loan* loan = nullptr;
  std::optional<Formula> formula;
  std::list<State*>::iterator place;
};

Array::Array(const Operand& operand, int ndim, std::shared_ptr<const void> owner, bool read_only, Loan* loan)
    : state_(std::make_shared<State>()) {
  state_->operand = operand;
  state_->ndim = ndim;
  state_->read_only = read_only;
  state_->owner = std::move(owner);
  state_->loan = loan;
}

Array::Array(Storage storage, int ndim)
    : Array(storage.operand, ndim, std::make_shared<Buffer>(std::move(storage.buffer))) {}

Array::Array(Storage storage) : Array(std::move(storage), 0) { state_->ndim = operand().rank; }

Array::Array(Formula formula) : Array(formula.term.shape(), formula.ndim, nullptr) {
  auto& states = State::all_pending();
  if (states.size() >= most_pending) {
    states.splice(states.end(), states, states.begin());  // so that one which does not fit in memory stops no other
    Array(states.back()->shared_from_this()).computed();
  }
  state_->place = states.insert(states.end(), state_.get());
  state_->formula = std::move(formula);
}

const Operand& Array::operand() const { return state_->operand; }
int Array::ndim() const { return state_->ndim; }
bool Array::read_only() const { return state_->read_only; }
Loan* Array::loan() const { return state_->loan; }
const Formula* Array::pending() const { return state_->formula ? &*state_->formula : nullptr; }

Extents Array::extents() const {
  Extents all;
  for (int axis = 3 - ndim(); axis < 3; ++axis) all.add(operand().shape[axis]);
  return all;
}

std::string Array::shape_text() const {
  std::string text = "(";
  for (int axis = 3 - ndim(); axis < 3; ++axis) text += std::to_string(operand().shape[axis]) + (axis < 2 ? ", " : "");
  return text + (ndim() == 1 ? ",)" : ")");
}

const Operand& Array::computed() const {
  if (!state_->formula) return operand();
  const Formula formula = *state_->formula;
  Storage storage = work(formula.sources, [&] { return evaluate(formula.term, std::max(formula.ndim, 1)); });
  if (!state_->formula) return operand();  // another thread came first
  state_->owner = std::make_shared<Buffer>(std::move(storage.buffer));
  state_->operand = storage.operand;
  State::all_pending().erase(state_->place);
  std::exchange(state_->formula, std::nullopt);  // whose sources may run Python code as they go
  return operand();
}

Array Array::view(const Operand& operand, int ndim) const {
  return {operand, ndim, state_->owner, state_->read_only, state_->loan};
}

Array Array::copy(Device device) const {
  return {work({*this}, [&] { return allocate_copy(operand(), device); }), ndim()};
}

bool Array::reads(const Array& target) const { return state_->reads(target.operand()); }

void Array::compute_readers(const Array* spared) const {
  const Operand& target = computed();
  std::vector<Array> readers;
  for (State* state : State::all_pending()) {
    if (spared != nullptr && state == spared->state_.get()) continue;
    if (state->reads(target)) readers.push_back(Array(state->shared_from_this()));
  }
  for (const Array& reader : readers) reader.computed();
}

void Array::open_for_writing(const char* operation, const Array* spared) const {
  if (read_only()) throw ArgumentError(std::string(operation) + ": the output is read-only");
  compute_readers(spared);
}

void Array::follow(const Array& holder) const {
  if (state_->formula) std::exchange(*state_->formula, Formula{leaf(holder.operand()), ndim(), {holder}});
}

Work::Work(std::span<const Array> arrays) {
  for (const Array& array : arrays) array.computed();
  for (const Array& array : arrays) {
    void* native = array.loan() != nullptr ? array.loan()->begin_use() : nullptr;
    if (native == nullptr) continue;
    const Stream stream = Stream::wrap(native, array.device());
    if (std::ranges::find(streams_, stream) != streams_.end()) continue;
    order(stream, current_stream(array.device()));
    streams_.push_back(stream);
  }
  thread_ = PyEval_SaveThread();
}

Work::~Work() {
  try {
    for (const Stream& stream : streams_) order(current_stream(stream.device()), stream);
  } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch): a device that has failed says so at its next use
  }
  try {
    PyEval_RestoreThread(thread_);
  } catch (...) {
    // At exit, Python before 3.14 ends a daemon thread here by unwinding it, which would abort the process.
    while (true) pause();
  }
}

}  // namespace gable::python
