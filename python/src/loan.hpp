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
  const dlpack::Exchange* exchange = nullptr;
  bool lends = false;  ///< whether its objects have memory to share
  bool is_numpy = false;
  std::string number_type;  ///< NumPy's name for the type, if its objects are single numbers
};

/// Asks `gable._foreign` once for each type.
const Lender& lender_of(nb::handle object);

/// A borrowed tensor, which goes back at the end.
///
/// A lender may reuse the memory at once, for work on the stream that was current when the loan began. Gable orders its
/// own work with whichever is current at the time. If that was ever another, the end waits.
class Loan {
 public:
  Loan(const Lender& lender, std::shared_ptr<void> tensor, dlpack::Place place, Device device);
  Loan(const Loan&) = delete;
  ~Loan();

  /// The stream to order work on the memory with. Null is the legacy stream.
  void* begin_use();
  bool knows_streams() const { return lender_.exchange != nullptr || lender_.current_stream.is_valid(); }
  /// For memory that Gable also works on under another loan.
  void wait_at_end() { must_wait_ = !device_.is_cpu(); }

 private:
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
/// The same for one of NumPy's, through the buffer protocol, which takes a fraction of the time. Nothing if its type or
/// layout is unusual.
std::optional<Array> borrow_buffer(const Lender& lender, nb::handle object);

}  // namespace gable::python
