#pragma once

#include <optional>

#include "families/dense.hpp"
#include "families/lapack.hpp"
#include "gpu/factor/item_plan.hpp"

// The launches for items that registers hold. Each is as the member of `Lapack` that it serves, but gives nothing for
// items that are too large.
namespace gable::detail::gpu {

std::optional<Factors> small_cholesky(const Call& call, const Operand& a);
std::optional<Factors> small_lu(const Call& call, const Operand& a);
std::optional<Factors> small_qr(const Call& call, const Operand& a, Vectors q);
std::optional<Spectrum> small_eigh(const Call& call, const Operand& a, Vectors vectors);
std::optional<Spectrum> small_svd(const Call& call, const Operand& a, Vectors vectors);
bool small_fits(const Call& call, const Operand& a, const Fits& fits);

/// Launches a `file` that doubts.cuh divides. An item needs a workspace of `elements`, and has work for `lines`
/// threads.
template <class Problems>
void settle_doubts(const Call& call, const char* file, DType type, const Problems& problems, std::int64_t elements,
                   std::int64_t lines) {
  constexpr std::int64_t most_scratch_bytes = 64 << 20;
  const Card& device = card(call);
  const auto threads =
      static_cast<int>(round_up(std::min<std::int64_t>(lines, most_settling_threads), device.warp_size));
  const auto bytes = static_cast<std::int64_t>(elements * size_of(wide_type(type)));
  const bool resident = bytes + 1024 <= static_cast<std::int64_t>(device.shared_bytes);
  const Kernel kernel(call, file, "settle_doubts", {{"T", type}});
  const std::size_t shared_bytes = resident ? bytes : 0;
  std::int64_t blocks = std::min(problems.count, kernel.resident_blocks(threads, shared_bytes));
  if (!resident) blocks = std::clamp<std::int64_t>(most_scratch_bytes / bytes, 1, blocks);
  const Buffer workspaces = resident ? Buffer() : call.scratch(blocks * bytes);
  kernel.launch({blocks, threads, shared_bytes},
                SettleArguments<Problems>{problems, resident ? nullptr : workspaces.data(), elements});
}

}  // namespace gable::detail::gpu
