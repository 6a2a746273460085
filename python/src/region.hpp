#pragma once

#include <gable/detail/foreign_streams.hpp>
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
  explicit Region(const detail::Operand& whole)
      : range(AddressRange::of(whole)),
        kept_bytes(range.bytes()),
        streams(detail::home_stream_of(whole)),
        replayed(streams == detail::captured_stream_bit) {}

  /// Whether another library, or its graph, can write it unseen.
  bool exposed() const { return loan != nullptr || claims > 0 || replayed; }

  AddressRange range;
  std::int64_t kept_bytes;  ///< of all that lives for as long as it does
  detail::Buffer buffer;
  std::shared_ptr<const void> owner;  ///< of memory that is not in `buffer`
  Loan* loan = nullptr;               ///< `owner`, if the memory is another library's
  Region* origin = nullptr;           ///< of memory that Gable lent and has borrowed back; `loan` has a claim on it
  int views = 0;                      ///< the arrays over it
  int claims = 0;
  detail::StreamSet streams;         ///< that have worked on it, or may reuse it
  bool replayed;                     ///< whether a captured graph works on it
  std::uint64_t holders_stream = 0;  ///< the serial of the one stream, but for the legacy one, that claims work on

  static constexpr std::uint64_t unknown_stream = UINT64_MAX;
};

/// Another library's hold on a region, which it keeps alive and exposed.
class Claim {
 public:
  explicit Claim(std::shared_ptr<Region> region);
  Claim(const Claim&) = delete;
  ~Claim();

  const Region& region() const { return *region_; }
  /// Notes the stream that the holder works on: that of `scope`, or with none, any.
  void note_stream(const detail::CallerScope* scope);
  /// Whether the memory could be reused by a stream that is not ordered after the holder's.
  bool on_other_stream() const { return on_other_stream_; }

  /// The region in which claimed memory first came to Gable, or null for other memory.
  static Region* origin_of(const AddressRange& range);

 private:
  std::shared_ptr<Region> region_;
  bool on_other_stream_ = false;
};

}  // namespace gable::python
