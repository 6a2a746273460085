#include "work.hpp"

#include <gable/error.hpp>

#include <pthread.h>
#include <unistd.h>

#include <algorithm>

#include "loan.hpp"

namespace gable::python {

namespace {

using ReturnedClaims = std::vector<std::unique_ptr<Claim>>;

ReturnedClaims& returned_claims() {
  static auto* claims = new ReturnedClaims;
  return *claims;
}

}  // namespace

void Work::release_later(std::unique_ptr<Claim> claim) { returned_claims().push_back(std::move(claim)); }

void Work::release_returned() {
  // Releasing a claim may give back others.
  for (std::unique_ptr<Claim>& claim : std::exchange(returned_claims(), {})) {
    const Region& region = claim->region();
    try {
      if (!is_caller_capturing(region.range.device)) {
        const CallerScope scope(Stream::wrap(nullptr, region.range.device), region.streams);
        order_after_all(region.range.device);
        continue;
      }
    } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch): it is tried again at the next Work
    }
    release_later(std::move(claim));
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

Work::Work(const Touched& touched, std::optional<void*> stream) : notice_(nullptr, nullptr) {
  release_returned();
  for (const Array& array : touched.arrays) array.computed();
  std::vector<Region*> regions;
  Device device = touched.device;
  for (const Array& array : touched.arrays) {
    if (array.device().is_cpu()) continue;
    if (device.is_cpu()) device = array.device();
    regions.push_back(array.region().get());
  }
  begin(device, regions, touched.streams, stream, true);
}

Work::Work(const Formula& formula, const Array* target, const Array* stored, bool was_put_off)
    : notice_(&formula, stored) {
  release_returned();
  const Device device = target != nullptr ? target->device() : formula.term.shape().device;
  std::vector<Region*> regions;
  if (device.is_gpu()) {
    for (const Source& source : formula.sources) regions.push_back(source.region.get());
    if (target != nullptr) regions.push_back(target->region().get());
  }
  begin(device, regions, 0, {}, !was_put_off);
}

void Work::begin(Device device, const std::vector<Region*>& regions, StreamSet shared, std::optional<void*> chosen,
                 bool repeatable) {
  std::vector<void*> lenders_streams;
  for (Region* region : regions) {
    if (region->range.bytes() == 0) continue;
    if (region->range.device != device) {
      // A transfer between cards uses the other card's legacy stream, and the host waits for it.
      const CallerScope there(Stream::wrap(nullptr, region->range.device), region->streams);
      order_after_all(region->range.device);
      continue;
    }
    shared |= region->streams | (region->origin != nullptr ? region->origin->streams : 0);
    if (region->loan != nullptr && region->loan->knows_streams())
      lenders_streams.push_back(region->loan->lender_stream());
  }
  if (!chosen) chosen = lenders_streams.empty() ? callers_stream(device) : lenders_streams.front();
  const Stream stream = Stream::wrap(*chosen, device);
  const CallerScope& scope = scope_.emplace(stream, shared, repeatable);
  for (Region* region : regions) {
    if (region->range.bytes() == 0 || region->range.device != device) continue;
    if (scope.is_captured()) {
      region->replayed = region->replayed || repeatable;
      continue;
    }
    region->streams |= scope.bit();
    if (region->origin != nullptr) region->origin->streams |= scope.bit();
    if (region->loan != nullptr) region->loan->note_use(*chosen);
    const bool is_held_elsewhere = region->holders_stream != 0 && region->holders_stream != scope.serial();
    if (is_held_elsewhere || (region->loan != nullptr && !region->loan->knows_streams())) waits_for_ = device;
  }
  if (waits_for_) order_after_all(device);
  for (void* other : lenders_streams) {
    if (other != *chosen && !scope.is_captured())
      order(other_streams_.emplace_back(Stream::wrap(other, device)), stream);
  }
  thread_ = PyEval_SaveThread();
}

Work::~Work() {
  try {
    for (const Stream& other : other_streams_) order(current_stream(other.device()), other);
  } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch): a device that has failed says so at its next use
  }
  if (waits_for_) wait_quietly(*waits_for_);
  scope_.reset();
  try {
    PyEval_RestoreThread(thread_);
  } catch (...) {
    // At exit, Python before 3.14 ends a daemon thread here by unwinding it, which would abort the process.
    while (true) pause();
  }
}

}  // namespace gable::python
