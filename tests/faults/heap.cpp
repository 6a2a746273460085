#include "faults/heap.hpp"

#include <atomic>
#include <cstdlib>
#include <new>

namespace {

std::atomic<std::int64_t> news_until_refusal = 0;

}  // namespace

std::int64_t gable::test::refuse_new(std::int64_t nth) noexcept { return news_until_refusal.exchange(nth); }

void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept { return std::malloc(bytes); }

void* operator new(std::size_t bytes) {
  const bool refused = news_until_refusal > 0 && news_until_refusal.fetch_sub(1) == 1;
  void* data = refused ? nullptr : std::malloc(bytes);
  if (data == nullptr) throw std::bad_alloc();
  return data;
}

void operator delete(void* data) noexcept { std::free(data); }
void operator delete(void* data, std::size_t /*bytes*/) noexcept { std::free(data); }
