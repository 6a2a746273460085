// The emulator vouches for every kernel, so it must itself get kernels right, and catch the faults that it claims to.
#include <gable/error.hpp>

#include <dlfcn.h>
#include <gmock/gmock.h>

#include "modules.hpp"
#include "scheduler.hpp"

namespace gable::emulator {
namespace {

using detail::gpu::Grid;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// Runs `body`, which has `int* out` and its thread's index `t`, over `size` zeros.
std::vector<int> run(const std::string& body, const Grid& grid, int size = 1, int warp_size = 32) {
  const std::string source =
      "using Out = int*;\nGABLE_KERNEL(k, Out, 256) {\nint* out = args; const int t = threadIdx.x;\n" + body + "}";
  void* module = load(compile({source}), "self-test");
  std::vector<int> out(size);
  int* pointer = out.data();
  run_grid(*static_cast<const KernelEntry*>(dlsym(module, "gable_kernel_k")), grid, &pointer, warp_size, 4);
  return out;
}

auto fails_with(const char* words) { return ThrowsMessage<DeviceError>(HasSubstr(words)); }

TEST(Emulator, ShufflesSumEachWarp) {
  const char* body = R"(int sum = t;
    for (int d = 1; d < warpSize; d *= 2) sum += __shfl_xor_sync(~0U, sum, d);
    out[t / warpSize] = sum;)";
  EXPECT_THAT(run(body, {2, 64}, 2), ElementsAre(496, 1520));
  EXPECT_THAT(run(body, {2, 64}, 1, 64), ElementsAre(2016));
}

TEST(Emulator, ShufflesStayWithinTheirGroup) {
  EXPECT_THAT(run("out[t] = __shfl_up_sync(~0U, t, 1, 4) * 100 + __shfl_down_sync(~0U, t, 2, 4) * 10 + "
                  "__shfl_sync(~0U, t, 5, 4);",
                  {1, 8}, 8),
              ElementsAre(21, 31, 121, 231, 465, 475, 565, 675));
}

TEST(Emulator, VotesCountOnlyTheLanesOfTheMask) {
  EXPECT_THAT(run("out[t / 16] = __ballot_sync(t < 16 ? 0xffff : 0xffff0000, t % 8 == 0);", {1, 32}, 2),
              ElementsAre(0x101, 0x1010000));
}

TEST(Emulator, AMissingBarrierReadsPoison) {
  const std::string write = "__shared__ int s[64]; s[t] = 1;";
  const std::string read = "atomicMin(out + blockIdx.x, s[t ^ 32]);";
  EXPECT_THAT(run(write + "__syncthreads();" + read, {2, 64}, 2), Each(0));
  EXPECT_THAT(run(write + read, {2, 64}, 2), Each(-1));
}

TEST(Emulator, BlocksThatWaitForEachOtherKeepTheirOwnSharedMemory) {
  const char* body = R"(__shared__ int own;
    if (t == 0) {
      own = *dynamic_bytes = blockIdx.x + 1;
      atomicAdd(out, 1);
      while (atomicAdd(out, 0) < gridDim.x) {}
    }
    __syncthreads();
    atomicAdd(out + 1 + blockIdx.x, own + *dynamic_bytes);)";
  EXPECT_THAT(run(body, {3, 50, 1}, 4), ElementsAre(3, 100, 200, 300));
  EXPECT_THAT([&] { run(body, {5, 1, 1}, 6); }, fails_with("resident blocks only spin"));
}

TEST(Emulator, DivergenceIsAnErrorThatLeavesItUsable) {
  EXPECT_THAT([] { run("if (t < 7) __syncwarp(); __syncthreads();", {1, 64}); }, fails_with("lanes 0x7f"));
  EXPECT_THAT([] { run("if (t < 32) __syncthreads();\nelse __syncthreads();", {1, 64}); }, fails_with("line 5"));
  EXPECT_THAT(run("*out = __syncthreads_count(t % 2);", {1, 64}), ElementsAre(32));
}

TEST(Emulator, BadAccessesAreCaught) {
  EXPECT_THAT([] { run("dynamic_bytes[t] = 0;", {1, 32, 31}); }, fails_with("past the end"));
  EXPECT_DEATH(run("*reinterpret_cast<int4*>(out + 1) = {};", {1, 1}, 8), "misaligned");
  EXPECT_DEATH(run("__shared__ int s[31]; *out += s[t];", {1, 32}), "thread 31");
}

}  // namespace
}  // namespace gable::emulator
