#pragma once

#include <mutex>
#include <vector>

#include "runtime/devices/backend.hpp"
#include "runtime/fail.hpp"

namespace gable::detail {

/// Pinned pages for small downloads, which spare them the driver's own staging. They are apart from the pool since a
/// page comes back idle, and so its next user need not be ordered after any stream.
class StagingPages {
 public:
  static constexpr std::size_t bytes = 4096;

  class Loan {
   public:
    Loan(StagingPages& staging_pages, Backend& backend) : owner_(staging_pages) {
      const std::lock_guard lock(owner_.mutex_);
      if (owner_.idle_.empty()) {
        owner_.idle_.reserve(++owner_.pages_);  // so that the loan ends without allocating
        page_ = backend.allocate(bytes, Memory::pinned);
        if (page_ == nullptr) fail<MemoryError>("{}: there is no pinned memory left", backend.device().name());
      } else {
        page_ = owner_.idle_.back();
        owner_.idle_.pop_back();
      }
    }
    Loan(const Loan&) = delete;
    ~Loan() {
      const std::lock_guard lock(owner_.mutex_);
      owner_.idle_.push_back(page_);
    }

    void* data() const { return page_; }

   private:
    StagingPages& owner_;
    void* page_;
  };

 private:
  std::mutex mutex_;
  std::vector<void*> idle_;
  std::size_t pages_ = 0;
};

}  // namespace gable::detail
