#pragma once

#include "array.hpp"
#include "dlpack.hpp"

// Memory that Gable borrows from other libraries, and lends to them.
namespace gable::python {

/// How to get arrays out of the objects of one Python type. Each part may be absent.
struct Lender {
  nb::object type;
  nb::object adapt;           ///< refuses an object, or gives what to take in its place, or None for a stranger
  nb::object current_stream;  ///< the library's, as an integer, for a device's index
  const dlpack::Exchange* exchange = nullptr;
};

/// Asks `gable._foreign` once for each type.
const Lender& lender_of(nb::handle object);

/// A borrowed tensor, which goes back at the end.
///
/// A lender may reuse the memory at once, for work on the stream that was current when the loan began. Gable orders its
/// own work with whichever is current at the time. If that was ever another, or is unknown, the end waits.
class Loan {
 public:
  Loan(const Lender& lender, std::shared_ptr<void> tensor, dlpack::Place place, Device device);
  Loan(const Loan&) = delete;
  ~Loan();

  /// The stream to order work on the memory with. Null is the legacy stream.
  void* begin_use();

 private:
  bool knows_streams() const { return lender_.exchange != nullptr || lender_.current_stream.is_valid(); }
  void* lender_stream() const;

  const Lender& lender_;
  std::shared_ptr<void> tensor_;
  dlpack::Place place_;
  Device device_;
  void* first_stream_ = nullptr;
  bool must_wait_ = false;
};

/// An array over the memory of `object`, which has `__dlpack__`.
Array borrow(const Lender& lender, nb::handle object);

}  // namespace gable::python
