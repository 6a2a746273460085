#include "runtime/devices/devices.hpp"

#include <gable/detail/parallel.hpp>

#include <pthread.h>

#include <charconv>

#include "runtime/environment.hpp"
#include "runtime/fail.hpp"

namespace gable {
namespace detail {
namespace {

using Kind = Device::Kind;

constexpr const char* kind_names[] = {"cpu", "cuda", "hip"};
constexpr Kind kinds_best_first[] = {Kind::cuda, Kind::hip, Kind::cpu};

const char* kind_name(Kind kind) { return kind_names[static_cast<int>(kind)]; }

/// The devices of one kind.
struct Platform {
  std::vector<DeviceState*> by_index;  ///< with null for a card that is passed over
  std::vector<Device> devices;
  std::string problem;

  void add(DeviceState* state) {
    by_index.push_back(state);
    if (state != nullptr) devices.push_back(state->backend.device());
  }
};

bool forked_with[std::size(kind_names)] = {};

Platform* open_platform(Kind kind) {
  auto* platform = new Platform;
  if (kind == Kind::cpu) {
    static auto* cpu = new DeviceState(*make_cpu_backend());
    const auto unlock = [] { cpu->pool(Memory::device).mutex().unlock(); };
    pthread_atfork([] { cpu->pool(Memory::device).mutex().lock(); }, unlock, unlock);
    platform->add(cpu);
    return platform;
  }
  try {
    const OpenedDevices opened = open_plugin(kind_name(kind));
    for (Backend* backend : opened.backends) platform->add(backend != nullptr ? new DeviceState(*backend) : nullptr);
    platform->problem = opened.problem;
  } catch (const DeviceError& error) {
    platform->problem = error.what();
  }
  return platform;
}

template <Kind Which>
const Platform& opened() {
  static const Platform* platform = [] {
    if (Which != Kind::cpu) pthread_atfork(nullptr, nullptr, [] { forked_with[static_cast<int>(Which)] = true; });
    return open_platform(Which);
  }();
  return *platform;
}

const Platform& platform_of(Kind kind) {
  return kind == Kind::cpu ? opened<Kind::cpu>() : kind == Kind::cuda ? opened<Kind::cuda>() : opened<Kind::hip>();
}

Device first_default() {
  if (const std::string_view name = environment("GABLE_DEVICE"); !name.empty()) {
    try {
      return Device::parse(name);
    } catch (const ArgumentError& error) {
      fail<ArgumentError>("GABLE_DEVICE: {}", error.what());
    } catch (const DeviceError& error) {
      fail<DeviceError>("GABLE_DEVICE: {}", error.what());
    }
  }
  const auto has_devices = [](Kind kind) { return !platform_of(kind).devices.empty(); };
  const Kind best = *std::ranges::find_if(kinds_best_first, has_devices);
  for (const Kind kind : {Kind::cuda, Kind::hip}) {
    if (best != Kind::cpu || !is_gpu_expected(kind_name(kind))) continue;
    fmt::print(stderr, "gable: computing on the CPU, since {} is not available: {}. GABLE_DEVICE=cpu silences this\n",
               kind_name(kind), platform_of(kind).problem);
  }
  return platform_of(best).devices.front();
}

}  // namespace

DeviceState::DeviceState(Backend& device_backend)
    : backend(device_backend),
      streams(backend),
      pools{{backend, streams, Memory::device, environment_flag("GABLE_POOL", true)},
            {backend, streams, Memory::managed, false},
            {backend, streams, Memory::pinned, environment_flag("GABLE_POOL", true)}} {}

bool lost_to_fork(Device device) noexcept { return forked_with[static_cast<int>(device.kind())]; }

DeviceState& state_of(Device device) {
  if (lost_to_fork(device)) {
    fail<DeviceError>("{} cannot be used after a fork from a process that had opened it: fork first, or use the CPU",
                      device.name());
  }
  return *platform_of(device.kind()).by_index[device.index()];
}

Backend& backend_of(Device device) { return state_of(device).backend; }

}  // namespace detail

namespace {

struct alignas(4) ChosenDevice {
  Device device;
  std::uint16_t chosen = 0;
};
std::atomic<ChosenDevice> chosen_default;

}  // namespace

Device Device::parse(std::string_view name) {
  const std::size_t colon = std::min(name.find(':'), name.size());
  const auto* known = std::ranges::find(detail::kind_names, name.substr(0, colon));
  unsigned index = 0;
  bool well_formed = known != std::end(detail::kind_names);
  if (colon != name.size()) {
    const auto [end, error] = std::from_chars(name.data() + colon + 1, name.data() + name.size(), index);
    well_formed = well_formed && error == std::errc() && end == name.data() + name.size();
  }
  if (!well_formed) detail::fail<ArgumentError>("\"{}\" names no device: write cpu, cuda, cuda:N, hip or hip:N", name);

  const auto& [by_index, devices, problem] = detail::platform_of(static_cast<Kind>(known - detail::kind_names));
  if (devices.empty()) detail::fail<DeviceError>("{} is not available: {}", name, problem);
  if (colon == name.size()) return devices.front();
  if (index >= by_index.size()) {
    detail::fail<DeviceError>("{} is not available: the last such device is {}", name, devices.back().name());
  }
  if (by_index[index] == nullptr) detail::fail<DeviceError>("{} is not available: {}", name, problem);
  return by_index[index]->backend.device();
}

std::string Device::name() const { return is_cpu() ? "cpu" : fmt::format("{}:{}", detail::kind_name(kind_), index()); }
std::string Device::description() const { return detail::backend_of(*this).description(); }
std::size_t Device::total_memory() const { return detail::backend_of(*this).total_memory(); }

std::vector<BackendStatus> backends() {
  std::vector<BackendStatus> all;
  for (const Device::Kind kind : detail::kinds_best_first) {
    const detail::Platform& platform = detail::platform_of(kind);
    all.push_back({.name = detail::kind_name(kind), .devices = platform.devices, .problem = platform.problem});
  }
  return all;
}

std::vector<Device> devices() {
  std::vector<Device> all;
  for (const BackendStatus& backend : backends()) all.insert(all.end(), backend.devices.begin(), backend.devices.end());
  return all;
}

Device default_device() {
  if (const ChosenDevice current = chosen_default; current.chosen != 0) return current.device;
  static const Device first = detail::first_default();
  return first;
}

void set_default_device(Device device) { chosen_default = {device, 1}; }

int cpu_threads() { return detail::thread_count(); }
void set_cpu_threads(int count) { detail::set_thread_count(count); }

}  // namespace gable
