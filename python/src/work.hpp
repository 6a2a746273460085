#pragma once

#include <optional>
#include <span>
#include <thread>

#include "array.hpp"

namespace gable::python {

/// What a Work touches on one device.
struct Touched {
  Device device;
  std::span<const Array> arrays = {};
  StreamSet streams = 0;  ///< that have worked on anything else
};

/// Arrays, and also a sparse matrix or an operator. Nothing tracks which streams those have been on.
inline Touched with_objects(Device device, std::span<const Array> arrays = {}) {
  return {device, arrays, every_stream};
}

/// While it lives the GIL is released, and the library may work on the given memory. That work runs on the current
/// stream of PyTorch or CuPy. It comes after all that is queued on the memory, and before all that is queued later.
class Work {
 public:
  /// It first computes the arrays. `stream` overrides the choice.
  explicit Work(const Touched& touched, std::optional<void*> stream = {});
  /// With no arrays, it is for the host alone.
  Work(std::initializer_list<Array> arrays) : Work(Touched{device_of(arrays), {arrays.begin(), arrays.size()}}) {}
  /// For computing a formula, perhaps into `target`. Other threads wait before they write its sources, or read
  /// `stored`: a pending array whose sources the work overwrites. A formula that `was_put_off` joins no captured graph.
  explicit Work(const Formula& formula, const Array* target = nullptr, const Array* stored = nullptr,
                bool was_put_off = false);
  Work(const Work&) = delete;
  ~Work();

  const CallerScope& scope() const { return *scope_; }

  /// Keeps a claim whose holder has let go, until the next Work has waited for all of the device's streams. Waiting
  /// now could fail, and would break a graph that the holder is capturing.
  static void release_later(std::unique_ptr<Claim> claim);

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

  static Device device_of(std::initializer_list<Array> arrays) {
    return arrays.size() == 0 ? Device::cpu() : arrays.begin()->device();
  }
  static void release_returned();
  void begin(Device device, const std::vector<Region*>& regions, StreamSet shared, std::optional<void*> chosen,
             bool repeatable);

  Notice notice_;
  std::optional<CallerScope> scope_;
  std::vector<Stream> other_streams_;  ///< that other lenders are on
  std::optional<Device> waits_for_;    ///< where another library's streams are unknown
  PyThreadState* thread_;
};

/// The result of `job()`, done as a Work.
template <class Job>
auto work(const Touched& touched, const Job& job) {
  const Work scope(touched);
  return job();
}
template <class Job>
auto work(std::initializer_list<Array> arrays, const Job& job) {
  const Work scope(arrays);
  return job();
}

}  // namespace gable::python
