#include <gable/detail/parallel.hpp>

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <fstream>

#include "runtime/devices/devices.hpp"
#include "tuning/table.hpp"

namespace gable::detail {
namespace cpu {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20;
constexpr std::int64_t bytes_a_task = 1 << 20;

class CpuBackend final : public Backend {
 public:
  CpuBackend() : Backend(Device::cpu(), provided_routines, tuning_of(CardClass::cpu)) {}

  std::string description() const override {
    std::ifstream info("/proc/cpuinfo");
    for (std::string line; std::getline(info, line);) {
      const std::size_t colon = line.find(": ");
      if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
    }
    return "CPU";
  }

  std::size_t total_memory() const override { return memory_bytes_; }

  void* allocate(std::size_t bytes, Memory /*memory*/) override {
    void* data = nullptr;
    // Where the system overcommits, a request that cannot be met would succeed, and kill the process later.
    if (bytes > memory_bytes_ || posix_memalign(&data, bytes >= huge_page ? huge_page : 256, bytes) != 0)
      return nullptr;
    if (bytes > huge_page) madvise(data, bytes, MADV_HUGEPAGE);
    return data;
  }
  void deallocate(void* data, Memory /*memory*/) noexcept override { std::free(data); }

  void copy(const ByteCopy& copy, StreamHandle /*stream*/) override {
    auto* to = static_cast<char*>(copy.to);
    const auto* from = static_cast<const char*>(copy.from);
    const auto bytes = static_cast<std::int64_t>(copy.bytes);
    if (copy.lines == 1) {
      return parallel_ranges(bytes, bytes_a_task, [&](std::int64_t first, std::int64_t last) {
        std::memcpy(to + first, from + first, last - first);
      });
    }
    parallel_ranges(copy.lines, ceil_div(bytes_a_task, bytes), [&](std::int64_t first, std::int64_t last) {
      for (; first < last; ++first) std::memcpy(to + first * copy.to_pitch, from + first * copy.from_pitch, bytes);
    });
  }

  void set_bytes(void* data, int value, std::size_t bytes, StreamHandle /*stream*/) override {
    parallel_ranges(bytes, bytes_a_task, [&](std::int64_t first, std::int64_t last) {
      std::memset(static_cast<char*>(data) + first, value, last - first);
    });
  }

 private:
  std::size_t memory_bytes_ = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
};

}  // namespace
}  // namespace cpu

Backend* make_cpu_backend() { return new cpu::CpuBackend; }

}  // namespace gable::detail
