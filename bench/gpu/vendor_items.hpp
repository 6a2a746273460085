#pragma once

#include <cmath>
#include <limits>
#include <memory>

#include "harness/case.hpp"
#include "harness/data.hpp"
#include "harness/random.hpp"
#include "harness/vendor.hpp"

// What the cases of batched decompositions share. They time the try_ forms, which like their baselines give each item's
// status and do not wait.
namespace gable::bench {

/// A copy that the vendor's routines overwrite, by columns, with the items' addresses and room for their reports.
template <class T>
struct VendorItems {
  explicit VendorItems(const Batch<T>& a)
      : copy(a.to({.layout = Layout::col_major})),
        info(Vector<int>::zeros(a.count())),
        pivots(Matrix<int>::zeros(a.count(), a.rows())) {
    std::vector<T*> host(a.count());
    for (std::int64_t k = 0; k < a.count(); ++k) host[k] = item(k);
    addresses = Vector<T*>::from(host);
  }

  T* item(std::int64_t k) { return copy.data() + k * copy.item_stride(); }

  /// Adds a loop of `routine(k, workspace, size)` over the items, if they are few enough for that to have a chance.
  template <class Routine>
  void add_loop(std::vector<Baseline>& baselines, const char* name, int size, const Routine& routine) {
    if (copy.count() > 16) return;
    baselines.push_back({name, [=, this, work = std::make_shared<Vector<T>>(Vector<T>::uninitialized(size))] {
                           for (std::int64_t k = 0; k < copy.count(); ++k) routine(k, work->data(), size);
                         }});
  }

  Batch<T> copy;
  Vector<int> info;
  Matrix<int> pivots;
  Vector<T*> addresses;
};

/// `call(sizes or workspaces...)`, for a routine of cuSOLVER's 64-bit interface.
template <class Query, class Call>
auto with_workspace(const Query& query, Call call) {
  std::size_t on_device = 0, on_host = 0;
  check(query(&on_device, &on_host));
  return [=, device = std::make_shared<Vector<std::byte>>(Vector<std::byte>::uninitialized(on_device)),
          host = std::make_shared<std::vector<std::byte>>(on_host)](auto... first) {
    check(call(first..., device->data(), on_device, host->data(), on_host));
  };
}

inline cusolverDnParams_t solver_parameters() {
  static cusolverDnParams_t parameters = create_handle(cusolverDnCreateParams);
  return parameters;
}

template <class T>
double factor_tolerance(int n) {
  return 30 * std::sqrt(n) * std::numeric_limits<T>::epsilon();
}

/// An order from 2 to 512, and a count from 1 up.
struct DrawnItems {
  explicit DrawnItems(Draw& draw, int most_elements = 1 << 24) : n(static_cast<int>(draw.size(2, 512))) {
    count = static_cast<int>(draw.size(1, most_elements / (n * n)));
    draw.note("n{}_count{}", n, count);
  }

  int n, count;
};

}  // namespace gable::bench
