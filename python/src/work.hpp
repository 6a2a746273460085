#pragma once

#include <gable/stream.hpp>

#include <span>
#include <thread>

#include "array.hpp"

namespace gable::python {

/// While it lives the GIL is released, and the library may work on the given memory. That work comes after all that
/// other libraries have queued on it, and before all that they queue later.
class Work {
 public:
  /// It first computes the arrays.
  explicit Work(std::span<const Array> arrays);
  Work(std::initializer_list<Array> arrays) : Work(std::span(arrays.begin(), arrays.size())) {}
  /// For computing a formula, perhaps into `target`. Other threads wait before they write its sources, or read
  /// `stored`: a pending array whose sources the work overwrites.
  explicit Work(const Formula& formula, const Array* target = nullptr, const Array* stored = nullptr);
  Work(const Work&) = delete;
  ~Work();

  /// Keeps a claim whose holder has let go, until the next Work has waited for all of the device's streams. Waiting
  /// now could fail, and would break a graph that the holder is capturing.
  static void release_later(std::unique_ptr<Claim> claim, Device device);

  // What other threads are doing.
  static bool is_reading(const AddressRange& range, std::uint64_t time);
  static bool is_storing(const Array& pending);
  /// Gives up the GIL for a moment.
  static void let_others_run();

 private:
  /// On the list of those that other threads heed, for as long as it lives.
  struct Notice {
    Notice(const Formula* read, const Array* written);
    Notice(const Notice&) = delete;
    ~Notice();

    static std::vector<const Notice*>& all();

    const Formula* formula;
    const Array* stored;
    std::thread::id thread = std::this_thread::get_id();
  };

  static void release_returned();
  void order_after_others(const Region& region);

  Notice notice_;
  std::vector<Stream> streams_;
  std::vector<Device> unordered_;  ///< where another library's streams are unknown
  PyThreadState* thread_;
};

/// The result of `job()`, done as a Work.
template <class Job>
auto work(std::span<const Array> arrays, const Job& job) {
  const Work scope(arrays);
  return job();
}
template <class Job>
auto work(std::initializer_list<Array> arrays, const Job& job) {
  const Work scope(arrays);
  return job();
}

}  // namespace gable::python
