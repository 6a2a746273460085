#pragma once

#include "support/support.hpp"

namespace gable::test {

struct OnCard : testing::Test {
  void SetUp() override {
    if (!on_real_gpu() || default_device().kind() != Device::Kind::cuda) GTEST_SKIP() << "it needs an NVIDIA GPU";
  }
};

}  // namespace gable::test
