#include "families/copy.hpp"

#include <gable/detail/parallel.hpp>

#include <cstring>

namespace gable::detail::cpu {
namespace {

struct CpuCopy final : CopyRoutines {
  void copy(const Call& /*call*/, const Operand& to, const Operand& from) const override {
    const std::int64_t size = to.element_size;
    parallel_ranges(
        to.count() * to.rows(), ceil_div(1 << 18, to.cols() * size), [&](std::int64_t first, std::int64_t last) {
          for (std::int64_t line = first; line < last; ++line) {
            auto* out = static_cast<char*>(element_address(to, line / to.rows(), line % to.rows(), 0));
            const auto* in = static_cast<const char*>(element_address(from, line / to.rows(), line % to.rows(), 0));
            for (std::int64_t j = 0; j < to.cols(); ++j) {
              std::memcpy(out + j * to.col_stride() * size, in + j * from.col_stride() * size, size);
            }
          }
        });
  }

  void fill(const Call& call, const Operand& to, const void* element) const override {
    const auto* bytes = static_cast<const char*>(element);
    const std::vector<char> value(bytes, bytes + to.element_size);  // it may be one of the array's own
    copy(call, to, wrap(to, value.data(), 0, 0, 0, to.device));
  }
};

const Provide<CopyRoutines, CpuCopy> provide_copy;

}  // namespace
}  // namespace gable::detail::cpu
