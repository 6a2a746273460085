#include <sys/wait.h>
#include <unistd.h>

#include <fstream>

#include "support/support.hpp"

namespace gable::test {
namespace {

bool has_loaded(std::string_view library) {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.find(library) != std::string::npos) return true;
  }
  return false;
}

/// Runs `body` in a fork of this process, and tells whether its expectations held.
bool passes_in_fork(void (*body)()) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    body();
    std::exit(testing::UnitTest::GetInstance()->ad_hoc_test_result().Failed() ? 1 : 0);
  }
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

void compute_on_all_cores() {
  auto v = Vector<float>::full(1 << 20, 1, Device::cpu());
  v += v;
  EXPECT_EQ(sum(v).value(), 1 << 21);
}

TEST(Devices, AreListedGpusFirstAndParseFromTheirNames) {
  EXPECT_EQ(devices().back(), Device::cpu());
  for (const Device device : devices()) {
    EXPECT_EQ(Device::parse(device.name()), device);
    EXPECT_NE(device.description(), "");
    EXPECT_GT(device.total_memory(), 1 << 28);
  }
  for (const BackendStatus& backend : backends()) EXPECT_NE(backend.devices.empty(), backend.problem.empty());
}

TEST(Devices, BadNamesAndAbsentDevicesSayWhy) {
  for (const char* name : {"", "gpu", "cuda:", "cuda:-1", "cuda:0x", "cuda:99999999999"}) {
    EXPECT_ERROR(ArgumentError, Device::parse(name), name, "cuda");
  }
  EXPECT_ERROR(DeviceError, Device::parse("cuda:256"), "cuda:256");
  for (const BackendStatus& backend : backends()) {
    if (!backend.devices.empty()) continue;
    EXPECT_ERROR(DeviceError, Device::parse(backend.name), backend.problem);
  }
}

TEST(Devices, AMissingPlugInLeavesTheCpu) {
  const TemporaryFolder empty;
  const auto body = [] {
    EXPECT_EQ(Vector<float>::zeros(1).device(), Device::cpu());
    EXPECT_ERROR(DeviceError, Device::parse("cuda"), "gable-cuda");
  };
  EXPECT_TRUE(passes_in_child(body, {"GABLE_DEVICE", "GABLE_PLUGIN_DIR=" + empty.path()}));
}

TEST(Devices, AnUnusableGableDeviceIsAnErrorNotAFallback) {
  const auto body = [] { EXPECT_ERROR(DeviceError, default_device(), "GABLE_DEVICE", "cuda:99"); };
  EXPECT_TRUE(passes_in_child(body, {"GABLE_DEVICE=cuda:99"}));
}

TEST(Devices, CpuWorkLoadsNoPlugIn) {
  const auto body = [] {
    compute_on_all_cores();
    EXPECT_EQ(cpu_threads(), 3);
    EXPECT_TRUE(has_loaded("libgable.so"));
    EXPECT_FALSE(has_loaded("gable-cuda"));
  };
  EXPECT_TRUE(passes_in_child(body, {"GABLE_DEVICE=cpu", "GABLE_THREADS=3"}));
}

TEST(Teardown, StaticObjectsOutliveMain) {
  EXPECT_TRUE(passes_in_child([] {
    // Made before the device is opened, so destroyed after its runtime has shut down.
    static struct {
      Matrix<float> matrix, pinned;
      Graph graph;
      std::vector<Stream> streams;
    } early;
    static auto late = Matrix<float>::zeros(4, 4);
    early.matrix = late + 1;
    early.pinned = late.to({.memory = Memory::pinned});
    early.streams.push_back(Stream::create());
    early.graph = Graph::record([] { late += 1; });
    static const StreamScope scope(early.streams[0]);
    EXPECT_EQ(early.matrix(3, 3).value(), 1);
  }));
}

TEST(Fork, TheChildComputesOnTheCpuAndIsToldThatTheGpuIsLost) {
  const auto body = [] {
    compute_on_all_cores();
    EXPECT_TRUE(passes_in_fork(compute_on_all_cores));
    if (!on_gpu()) return;
    static auto inherited = Vector<float>::full(3, 1);
    EXPECT_TRUE(passes_in_fork([] {
      EXPECT_ERROR(DeviceError, inherited.to_vector(), "fork");
      EXPECT_ERROR(DeviceError, Vector<float>::uninitialized(3), "fork");
      inherited = Vector<float>();
      compute_on_all_cores();
    }));
    EXPECT_EQ(inherited[2].value(), 1);
  };
  EXPECT_TRUE(passes_in_child(body, {"GABLE_THREADS=3"}));
}

}  // namespace
}  // namespace gable::test
