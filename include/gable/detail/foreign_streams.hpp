#pragma once

#include <gable/detail/operand.hpp>
#include <gable/stream.hpp>

// For memory that is shared with another library, whose work runs on streams of its own. The host waits for none.
namespace gable::detail {

/// What is queued on `later` from now on waits for what has been queued on `earlier`, on the same device.
GABLE_API void order(const Stream& earlier, const Stream& later);

/// The current stream waits for what has been queued on every stream of the device, even one since destroyed.
GABLE_API void order_after_all(Device device);

/// Some of a device's streams, as a bit for each that a `CallerScope` has been on.
using StreamSet = std::uint64_t;
inline constexpr StreamSet legacy_stream_bit = 1, captured_stream_bit = StreamSet{1} << 63, every_stream = ~StreamSet{};

/// The stream whose later allocations may reuse the array's memory. None for memory that is not the pool's.
GABLE_API StreamSet home_stream_of(const Operand& a);

/// Whether another library is capturing the stream's work into a graph.
GABLE_API bool is_capturing(const Stream& stream);

/// Moves the thread to another library's stream for one call. Unlike a StreamScope it orders only what it must, and
/// takes memory that no other stream has used, so calls on two streams overlap.
///
/// If the stream is being captured, the work joins that graph, which keeps all that is allocated meanwhile. Work that
/// is not `repeatable` then runs at once.
class GABLE_API CallerScope {
 public:
  /// The work comes after that of the scopes on the streams in `shared`, and before that of their later ones.
  CallerScope(const Stream& stream, StreamSet shared, bool repeatable = true);
  CallerScope(const CallerScope&) = delete;
  ~CallerScope();

  StreamSet bit() const { return StreamSet{1} << slot_; }
  /// Tells the stream apart from all others that there ever were. The legacy stream's is 0.
  std::uint64_t serial() const { return serial_; }
  bool is_captured() const { return bit() == captured_stream_bit; }

 private:
  struct State;

  State* state_ = nullptr;  ///< null where there is nothing to order
  int slot_ = 0;
  std::uint64_t serial_ = 0;
};

}  // namespace gable::detail
