#pragma once

#include "support/support.hpp"

namespace gable::test {

struct OnCard : testing::Test {
  void SetUp() override {
    // HIP on its NVIDIA platform shares CUDA's memory and streams.
    const Device device = default_device();
    const bool nvidia = device.kind() == Device::Kind::cuda || device.description().starts_with("NVIDIA");
    if (!on_real_gpu() || !nvidia) GTEST_SKIP() << "it needs an NVIDIA GPU";
  }
};

}  // namespace gable::test
