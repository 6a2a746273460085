#pragma once

#include <gable/detail/storage.hpp>

#include <memory>

// The memory under arrays, and who besides Gable can write it.
namespace gable::python {

class Loan;

/// From the first byte of an array to one past its last. It is empty for an array with no elements.
struct AddressRange {
  std::uintptr_t first = 0, end = 0;
  Device device;

  static AddressRange of(const detail::Operand& a);

  std::int64_t bytes() const { return static_cast<std::int64_t>(end - first); }
  bool overlaps(const AddressRange& other) const {
    return first < other.end && other.first < end && device == other.device;
  }
  bool contains(const AddressRange& other) const {
    return first <= other.first && other.end <= end && device == other.device;
  }
  friend bool operator==(const AddressRange&, const AddressRange&) = default;
};

/// One piece of memory, which an array shares with all of its views.
struct Region : std::enable_shared_from_this<Region> {
  explicit Region(const detail::Operand& whole) : range(AddressRange::of(whole)), kept_bytes(range.bytes()) {}

  /// Whether another library can write it unseen.
  bool exposed() const { return loan != nullptr || claims > 0; }

  AddressRange range;
  std::int64_t kept_bytes;  ///< of all that lives for as long as it does
  detail::Buffer buffer;
  std::shared_ptr<const void> owner;  ///< of memory that is not in `buffer`
  Loan* loan = nullptr;               ///< `owner`, if the memory is another library's
  Region* origin = nullptr;           ///< of memory that Gable lent and has borrowed back; `loan` has a claim on it
  int views = 0;                      ///< the arrays over it
  int claims = 0;
  int claims_on_other_streams = 0;
};

/// Another library's hold on a region, which it keeps alive and exposed.
class Claim {
 public:
  explicit Claim(std::shared_ptr<Region> region);
  Claim(const Claim&) = delete;
  ~Claim();

  /// Notes that the holder works on some stream other than Gable's.
  void set_on_other_stream();
  bool on_other_stream() const { return on_other_stream_; }

  /// The region in which claimed memory first came to Gable, or null for other memory.
  static Region* origin_of(const AddressRange& range);

 private:
  std::shared_ptr<Region> region_;
  bool on_other_stream_ = false;
};

}  // namespace gable::python
