#include "region.hpp"

#include <set>

namespace gable::python {
namespace {

using ClaimedRegions = std::set<std::pair<std::uintptr_t, Region*>>;

/// By first address. It is never destroyed, since claims may outlive the module's statics.
ClaimedRegions& claimed_regions() {
  static auto* regions = new ClaimedRegions;
  return *regions;
}

}  // namespace

AddressRange AddressRange::of(const detail::Operand& a) {
  if (a.empty()) return {};
  std::int64_t low = 0, high = 1;
  for (int axis = 0; axis < 3; ++axis) (a.strides[axis] < 0 ? low : high) += (a.shape[axis] - 1) * a.strides[axis];
  const auto start = reinterpret_cast<std::uintptr_t>(a.data);
  return {start + low * a.element_size, start + high * a.element_size, a.device};
}

Claim::Claim(std::shared_ptr<Region> region) : region_(std::move(region)) {
  claimed_regions().emplace(region_->range.first, region_.get());
  ++region_->claims;
}

Claim::~Claim() {
  if (--region_->claims != 0) return;
  claimed_regions().erase({region_->range.first, region_.get()});
  region_->holders_stream = 0;
}

void Claim::note_stream(const detail::CallerScope* scope) {
  if (scope != nullptr && scope->is_captured()) return;
  on_other_stream_ = scope == nullptr || region_->streams != scope->bit();
  const std::uint64_t serial = scope == nullptr ? Region::unknown_stream : scope->serial();
  std::uint64_t& known = region_->holders_stream;
  if (serial != 0) known = known == 0 || known == serial ? serial : Region::unknown_stream;
}

// Only the regions that start nearest are tried. Where borrowed regions overlap that may miss, which costs a link in a
// chain of loans for each claim that is in the way.
Region* Claim::origin_of(const AddressRange& range) {
  const ClaimedRegions& regions = claimed_regions();
  if (range.bytes() == 0) return nullptr;
  const auto nearest = std::make_reverse_iterator(regions.lower_bound({range.first + 1, nullptr}));
  for (auto each = nearest; each != regions.rend() && each->first == nearest->first; ++each) {
    Region* region = each->second;
    if (region->range.contains(range)) return region->origin != nullptr ? region->origin : region;
  }
  return nullptr;
}

}  // namespace gable::python
