#pragma once

#include <filesystem>

#include "ranks.hpp"

namespace gb = gable;

#undef assert
#define assert(...) EXPECT_TRUE(static_cast<bool>(__VA_ARGS__))

/// Runs a block of the manual beside the files that it reads.
class Page : public gb::test::OnRanks {
 protected:
  Page() {
    std::filesystem::current_path(at(""));
    gb::save("samples.npy", split(gb::test::SampleMatrix<float>(50, 4), gb::Partition(world, 50)));
    gb::save("stiffness.mtx", gb::poisson<double>(4, world));
  }
  ~Page() override { std::filesystem::current_path(previous_); }

 private:
  std::filesystem::path previous_ = std::filesystem::current_path();
};
