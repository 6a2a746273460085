#include "distributed/group.hpp"

#include <algorithm>

#include "runtime/devices/interconnect.hpp"
#include "runtime/environment.hpp"

namespace gable {
namespace detail::split {
namespace {

Device device_for(int local_rank) {
  const Device usual = default_device();
  if (usual.is_cpu() || usual.index() != 0 || environment("GABLE_DEVICE").find(':') != std::string_view::npos)
    return usual;
  std::vector<Device> cards = devices();
  std::erase_if(cards, [&](Device device) { return device.kind() != usual.kind(); });
  return cards[local_rank % cards.size()];
}

std::optional<Transport> transport_from_environment() {
  const std::string_view name = environment("GABLE_TRANSPORT");
  if (name.empty()) return std::nullopt;
  if (name != "mpi" && name != "nccl") fail<ArgumentError>("GABLE_TRANSPORT: \"{}\" is neither mpi nor nccl", name);
  return name == "mpi" ? Transport::mpi : Transport::nccl;
}

std::string described(std::span<const Operand> arrays) {
  std::string text;
  for (const Operand& a : arrays)
    text += fmt::format("{}{} {}", text.empty() ? "" : " and ", shape_text(a), name_of(a.type));
  return text;
}

}  // namespace

Group::Group(MPI_Comm users, const CommunicatorOptions& options) : Ranks(users) {
  together("Communicator", [&] {
    device_ = options.device ? *options.device : device_for(local_rank());
    // Devices of two kinds would round the same sums differently, and the ranks would part ways.
    const std::string name = device_.name();
    agree("a device of the kind " + name.substr(0, name.find(':')));
    choose_carrier(options.transport ? options.transport : transport_from_environment());
  });
}

void Group::choose_carrier(std::optional<Transport> wanted) {
  agree(!wanted ? "any transport" : wanted == Transport::mpi ? "the transport mpi" : "the transport nccl");
  if (wanted != Transport::mpi) {
    const std::string obstacle = obstacle_to_nccl(wanted.has_value());
    if (wanted && !obstacle.empty()) fail<DeviceError>("Communicator: NCCL cannot be used: {}", obstacle);
    try {
      if (obstacle.empty()) carrier_ = make_nccl_carrier(*this, device_);
    } catch (const DeviceError&) {
      if (wanted) throw;
    }
  }
  if (!carrier_) carrier_ = make_mpi_carrier(*this, device_);
}

std::string Group::obstacle_to_nccl(bool insisting) {
  if (device_.kind() != Device::Kind::cuda) return fmt::format("the device is {}", device_.name());
  const Call call("Communicator", device_);
  const auto* interconnect = call.find_routines<Interconnect>();
  if (interconnect == nullptr) return insisting ? "" : "the cards cannot be told apart";
  std::vector<std::int64_t> cards =
      gather(static_cast<std::int64_t>(std::hash<std::string>()(interconnect->identity(call))));
  std::ranges::sort(cards);
  return std::ranges::adjacent_find(cards) != cards.end() ? "two ranks share a card" : "";
}

void Group::sum(std::span<const Operand> arrays) {
  const Call call("sum over ranks", device_);
  call.require_waitable();
  for (const Operand& a : arrays) bytes_sent_ += a.bytes();
  carrier_->sum(call, "a sum of " + described(arrays), arrays);
}

Storage Group::stack(const Operand& own) {
  Storage all = detail::allocate(describe(own.type, 2, 1, size(), own.size()), device_);
  const Call call("gather from ranks", device_);
  call.require_waitable();
  bytes_sent_ += own.bytes();
  carrier_->stack(call, "a gathering of " + described({&own, 1}), own, all.operand);
  return all;
}

void Group::send_and_receive(std::span<const Message> out, std::span<const Message> in,
                             const std::function<void()>& meanwhile) {
  const Call call("exchange with ranks", device_);
  call.require_waitable();
  for (const Message& message : out) bytes_sent_ += message.rank == rank() ? 0 : message.array.bytes();
  carrier_->exchange(call, out, in, meanwhile);
}

void Group::require_here(const char* operation, const Operand& a) const {
  if (a.device == device_) return;
  fail<DeviceError>("{}: an operand is on {}, but this rank's device is {}", operation, a.device.name(),
                    device_.name());
}

}  // namespace detail::split

Communicator::Communicator(MPI_Comm ranks, const CommunicatorOptions& options)
    : group_(std::make_shared<detail::split::Group>(ranks, options)) {}

int Communicator::rank() const { return group_->rank(); }
int Communicator::size() const { return group_->size(); }
int Communicator::local_rank() const { return group_->local_rank(); }
int Communicator::local_size() const { return group_->local_size(); }
Device Communicator::device() const { return group_->device(); }
Transport Communicator::transport() const { return group_->transport(); }
std::int64_t Communicator::bytes_sent() const { return group_->bytes_sent(); }
void Communicator::together(const std::function<void()>& work) const { group_->together("together", work); }

}  // namespace gable
