#pragma once

#include <optional>

#include "array.hpp"
#include "dlpack.hpp"

// Memory that Gable borrows from other libraries, and lends to them.
namespace gable::python {

/// How to get arrays out of the objects of one Python type. Each part may be absent.
struct Lender {
  nb::object type;
  nb::object adapt;           ///< refuses an object, or gives what to take in its place, or None for a stranger
  nb::object current_stream;  ///< the library's, as an integer, for a device's index
  nb::object plain_layout;    ///< PyTorch's, of the tensors that need no adapting
  const dlpack::Exchange* exchange = nullptr;
  bool lends = false;  ///< whether its objects have memory to share
  bool is_numpy = false;
  std::string number_type;  ///< NumPy's name for the type, if its objects are single numbers

  bool knows_streams() const { return exchange != nullptr || current_stream.is_valid(); }
  /// Its current stream. Null is the legacy one.
  void* stream_on(Device device) const;
};

/// Asks `gable._foreign` once for each type.
const Lender& lender_of(nb::handle object);

/// The current stream of PyTorch, or else of CuPy, if one is imported and has left the legacy stream.
void* callers_stream(Device device);
inline bool is_caller_capturing(Device device) {
  return device.is_gpu() && is_capturing(Stream::wrap(callers_stream(device), device));
}

/// A borrowed tensor, which goes back at the end.
///
/// A lender may reuse the memory at once, for work on the stream that was current when the loan began. If Gable has
/// worked on it on any other, the end waits.
class Loan {
 public:
  Loan(const Lender& lender, std::shared_ptr<void> tensor, Device device);
  Loan(const Loan&) = delete;
  ~Loan();

  bool knows_streams() const { return lender_.knows_streams(); }
  void* lender_stream() const { return lender_.stream_on(device_); }
  /// Stands for the work that the lender had queued when the loan began.
  StreamSet first_streams() const { return first_streams_; }
  void note_use(void* stream) { must_wait_ = must_wait_ || (knows_streams() && stream != first_stream_); }
  /// For memory that Gable also works on under another loan.
  void wait_at_end() { must_wait_ = !device_.is_cpu(); }

 private:
  const Lender& lender_;
  std::shared_ptr<void> tensor_;
  Device device_;
  void* first_stream_ = nullptr;
  StreamSet first_streams_ = legacy_stream_bit;
  bool must_wait_ = false;
};

/// An array over the memory of `object`, which has `__dlpack__`.
Array borrow(const Lender& lender, nb::handle object);
/// The same for a tensor of PyTorch's, with no call of Python. Nothing if it needs the lender's `adapt`.
std::optional<Array> borrow_plain_tensor(const Lender& lender, nb::handle object);
/// The same for one of NumPy's, through the buffer protocol, which takes a fraction of the time. Nothing if its type or
/// layout is unusual.
std::optional<Array> borrow_buffer(const Lender& lender, nb::handle object);

}  // namespace gable::python
