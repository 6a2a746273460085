// The parsers' one need of the runtime. Plain allocations of the exact size let the sanitizer see every overrun.
#include <gable/detail/storage.hpp>

#include <cstdlib>

namespace gable::detail {

Buffer::Buffer(std::size_t bytes, Device /*device*/, Memory /*memory*/)
    : block_(static_cast<Block*>(std::malloc(bytes))) {}

void* Buffer::data() const { return block_; }

void Buffer::release() noexcept { std::free(block_); }

}  // namespace gable::detail
