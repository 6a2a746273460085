#include "work.hpp"

#include <gable/detail/foreign_streams.hpp>
#include <gable/error.hpp>

#include <pthread.h>
#include <unistd.h>

#include <algorithm>

#include "loan.hpp"

namespace gable::python {

namespace {

using ReturnedClaims = std::vector<std::pair<Device, std::unique_ptr<Claim>>>;

ReturnedClaims& returned_claims() {
  static auto* claims = new ReturnedClaims;
  return *claims;
}

}  // namespace

void Work::release_later(std::unique_ptr<Claim> claim, Device device) {
  returned_claims().emplace_back(device, std::move(claim));
}

void Work::release_returned() {
  std::optional<Device> ordered;
  // Releasing a claim may give back others.
  for (auto& [device, claim] : std::exchange(returned_claims(), {})) {
    try {
      if (device != ordered) order_after_all(device);
      ordered = device;
    } catch (const DeviceError&) {
      release_later(std::move(claim), device);
    }
  }
}

std::vector<const Work::Notice*>& Work::Notice::all() {
  static auto* notices = [] {
    pthread_atfork(nullptr, nullptr, [] { all().clear(); });  // a child has none of the other threads
    return new std::vector<const Notice*>;
  }();
  return *notices;
}

Work::Notice::Notice(const Formula* read, const Array* written) : formula(read), stored(written) {
  if (formula != nullptr) all().push_back(this);
}

Work::Notice::~Notice() {
  if (formula != nullptr) std::erase(all(), this);
}

bool Work::is_reading(const AddressRange& range, std::uint64_t time) {
  return std::ranges::any_of(Notice::all(), [&](const Notice* notice) {
    return notice->thread != std::this_thread::get_id() && notice->formula->reads(range, time);
  });
}

bool Work::is_storing(const Array& pending) {
  return std::ranges::any_of(Notice::all(), [&](const Notice* notice) {
    return notice->thread != std::this_thread::get_id() && notice->stored != nullptr && *notice->stored == pending;
  });
}

void Work::let_others_run() {
  work({}, [] { std::this_thread::sleep_for(std::chrono::microseconds(50)); });
}

Work::Work(std::span<const Array> arrays) : notice_(nullptr, nullptr) {
  release_returned();
  for (const Array& array : arrays) array.computed();
  for (const Array& array : arrays) order_after_others(*array.region());
  thread_ = PyEval_SaveThread();
}

Work::Work(const Formula& formula, const Array* target, const Array* stored) : notice_(&formula, stored) {
  release_returned();
  for (const Source& source : formula.sources) order_after_others(*source.region);
  if (target != nullptr) order_after_others(*target->region());
  thread_ = PyEval_SaveThread();
}

void Work::order_after_others(const Region& region) {
  const Device device = region.range.device;
  if (!region.exposed() || region.range.bytes() == 0 || device.is_cpu()) return;
  const bool unknown = region.claims_on_other_streams > 0 || (region.loan != nullptr && !region.loan->knows_streams());
  if (unknown && std::ranges::find(unordered_, device) == unordered_.end()) {
    order_after_all(device);
    unordered_.push_back(device);
  }
  void* native = region.loan != nullptr ? region.loan->begin_use() : nullptr;
  if (native == nullptr) return;
  const Stream stream = Stream::wrap(native, device);
  if (std::ranges::find(streams_, stream) != streams_.end()) return;
  order(stream, current_stream(device));
  streams_.push_back(stream);
}

Work::~Work() {
  try {
    for (const Stream& stream : streams_) order(current_stream(stream.device()), stream);
  } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch): a device that has failed says so at its next use
  }
  std::ranges::for_each(unordered_, wait_quietly);
  try {
    PyEval_RestoreThread(thread_);
  } catch (...) {
    // At exit, Python before 3.14 ends a daemon thread here by unwinding it, which would abort the process.
    while (true) pause();
  }
}

}  // namespace gable::python
