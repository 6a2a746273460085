// RapidCheck's side: drawing cases, shrinking them, and replaying one.
#include <gable/detail/tuning.hpp>
#include <gable/memory.hpp>

#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include <cstdlib>
#include <optional>

#include "property/scene.hpp"
#include "support/machine.hpp"

namespace gable::test::property {
namespace {

// Before `main`, since the library reads it once.
const int checking_mode_is_set = setenv("GABLE_CHECK", "1", 0);

/// A case knows its choices only once it has run, so its shrinks must see the very object that ran.
struct Trial {
  Case choices;
  std::optional<std::string> failure = {};
};
using SharedTrial = std::shared_ptr<Trial>;

/// A GPU compiles kernels for most new kinds of case, so it gets fewer cases, and several of each kind.
constexpr int cases_on_cpu = 100, cases_on_emulator = 8, cases_on_card = 4, cases_of_a_kind_on_gpu = 4;

/// What went wrong, or nothing.
std::string failure_of(void (*property)(Scene&), Case& choices) {
  std::string failure;
  try {
    Scene scene(choices);
    try {
      property(scene);
    } catch (const Scene::Refused&) {
      choices.note("refused, as it should be");
    }
    scene.finish();
  } catch (const std::exception& error) {
    failure = error.what() + ('\n' + choices.notes()) + "Replay it with GABLE_CASE='" + choices.text() + "'";
  }
  detail::reset_tuning();
  return failure;
}

rc::Seq<SharedTrial> simpler_cases(const SharedTrial& failed) {
  std::vector<SharedTrial> cases;
  for (const bool to_zero : {true, false}) {
    for (std::size_t i = 0; i < failed->choices.choices().size(); ++i) {
      const auto& [name, value] = failed->choices.choices()[i];
      std::vector<int64_t> smaller{0};
      if (!to_zero)
        smaller = name == "seed" ? std::vector<int64_t>{} : std::vector{value / 2, value * 7 / 8, value - 1};
      smaller.erase(std::unique(smaller.begin(), smaller.end()), smaller.end());
      for (const int64_t next : smaller) {
        if (next == 0 && !to_zero) continue;
        Case::Choices choices = failed->choices.choices();
        choices[i].second = next;
        cases.push_back(std::make_shared<Trial>(Trial{Case(std::move(choices))}));
      }
    }
  }
  return rc::seq::fromContainer(std::move(cases));
}

rc::Gen<SharedTrial> new_cases(std::uint64_t first_kind, int kinds) {
  return [=](rc::Random random, int size) {
    const std::uint64_t seed = random.next();
    const int64_t work = int64_t{1} << (13 + size / 14);
    return rc::shrinkable::shrinkRecur(
        std::make_shared<Trial>(Trial{Case(seed, first_kind + random.next() % kinds, work)}), &simpler_cases);
  };
}

}  // namespace

void check(void (*property)(Scene&)) {
  ASSERT_TRUE(checking_mode_is_set == 0 && checking_mode());
  if (const char* text = std::getenv("GABLE_CASE")) {
    Case given = Case::parse(text);
    const std::string failure = failure_of(property, given);
    EXPECT_TRUE(failure.empty()) << failure;
    return;
  }

  rc::detail::Configuration settings;
  settings.testParams = {.seed = 1,
                         .maxSuccess = on_emulator() ? cases_on_emulator
                                       : on_gpu()    ? cases_on_card
                                                     : cases_on_cpu};
  if (const char* text = std::getenv("RC_PARAMS")) settings = rc::detail::configFromString(text, settings);
  rc::detail::TestParams& params = settings.testParams;
  const std::string name = testing::UnitTest::GetInstance()->current_test_info()->name();
  for (const char letter : name) params.seed = next_bits(params.seed) + letter;

  const int kinds = on_gpu() ? std::max(params.maxSuccess / cases_of_a_kind_on_gpu, 1) : 1 << 30;
  const rc::Gen<SharedTrial> cases = new_cases(params.seed, kinds);
  const auto holds = [&] {
    const SharedTrial trial = *cases;
    if (trial->failure) return *trial->failure;
    trial->choices.traced = settings.verboseProgress;
    if (settings.verboseProgress) std::fputs("\nGABLE_CASE: ", stderr);
    return trial->failure.emplace(failure_of(property, trial->choices));
  };
  rc::detail::TestListenerAdapter quiet;
  const auto result =
      rc::detail::checkTestable(holds, rc::detail::TestMetadata{name, name}, params, quiet, settings.reproduce);
  if (result.is<rc::detail::FailureResult>()) {
    const auto& failure = result.get<rc::detail::FailureResult>();
    FAIL() << "Case " << failure.numSuccess + 1 << " failed, and shrank " << failure.reproduce.shrinkPath.size()
           << " times to this one: " << failure.description;
  }
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>());
}

}  // namespace gable::test::property
