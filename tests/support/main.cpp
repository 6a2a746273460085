#include <gable/device.hpp>

#include <gtest/gtest.h>

#include <cstdio>
#include <cstdlib>

#include "support/child.hpp"
#include "support/sample.hpp"

namespace gable::test {
namespace {

/// Gives each repetition of the suite the next device as its default one.
class DeviceRotation : public testing::EmptyTestEventListener {
 public:
  explicit DeviceRotation(std::vector<Device> devices) : devices_(std::move(devices)) {}

  void OnTestIterationStart(const testing::UnitTest& /*tests*/, int iteration) override {
    current_ = devices_[iteration % devices_.size()];
    set_default_device(current_);
    std::printf("[  DEVICE  ] %s (%s)\n", current_.name().c_str(), current_.description().c_str());
  }
  void OnTestStart(const testing::TestInfo& /*test*/) override {
    set_default_device(current_);
    restart_seeds();
  }

 private:
  std::vector<Device> devices_;
  Device current_;
};

/// Throws if GABLE_DEVICE names a device that cannot be used.
std::vector<Device> devices_under_test() {
  const char* named = std::getenv("GABLE_DEVICE");
  return named != nullptr && *named != '\0' ? std::vector{Device::parse(named)} : devices();
}

}  // namespace
}  // namespace gable::test

int main(int argc, char** argv) try {
  testing::InitGoogleTest(&argc, argv);
  if (gable::test::is_child(argc, argv)) return gable::test::child_main(argv);
  if (!GTEST_FLAG_GET(list_tests)) {
    const auto devices = gable::test::devices_under_test();
    GTEST_FLAG_SET(repeat, GTEST_FLAG_GET(repeat) * static_cast<int>(devices.size()));
    testing::UnitTest::GetInstance()->listeners().Append(new gable::test::DeviceRotation(devices));
  }
  return RUN_ALL_TESTS();
} catch (const gable::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
