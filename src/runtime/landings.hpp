#pragma once

#include <mutex>
#include <vector>

#include "runtime/backend.hpp"
#include "runtime/fail.hpp"

namespace gable::detail {

/// Pinned pages for small downloads, which spare them the driver's own staging. They are apart from the pool since a
/// page comes back idle, and so its next user need not be ordered after any stream.
class Landings {
 public:
  static constexpr std::size_t bytes = 4096;

  class Loan {
   public:
    Loan(Landings& landings, Backend& backend) : landings_(landings) {
      const std::lock_guard lock(landings_.mutex_);
      if (landings_.idle_.empty()) {
        landings_.idle_.reserve(++landings_.pages_);  // so that the loan ends without allocating
        page_ = backend.allocate(bytes, Memory::pinned);
        if (page_ == nullptr) fail<MemoryError>("{}: there is no pinned memory left", backend.device().name());
      } else {
        page_ = landings_.idle_.back();
        landings_.idle_.pop_back();
      }
    }
    Loan(const Loan&) = delete;
    ~Loan() {
      const std::lock_guard lock(landings_.mutex_);
      landings_.idle_.push_back(page_);
    }

    void* data() const { return page_; }

   private:
    Landings& landings_;
    void* page_;
  };

 private:
  std::mutex mutex_;
  std::vector<void*> idle_;
  std::size_t pages_ = 0;
};

}  // namespace gable::detail
