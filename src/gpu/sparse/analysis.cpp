#include "gpu/sparse/analysis.hpp"

#include <algorithm>

#include "families/sorting.hpp"
#include "families/steps.hpp"

// The parts of the analysis that describe a pattern, and code its columns.
namespace gable::detail::gpu {

int Popularity::grade_that_fits(std::int64_t room) const {
  int grade = grades;
  while (grade > 0 && (room -= columns_of_grade[grade - 1]) >= 0) --grade;
  return grade;
}

const PatternAnalysis& PatternAnalysis::of(const Call& outer, const SparsePattern& pattern) {
  const auto make = [&](const Call& call) {
    return std::unique_ptr<SparseAnalysis>(new PatternAnalysis(call, pattern));
  };
  return static_cast<const PatternAnalysis&>(*pattern.analysis.get(outer, make));
}

PatternAnalysis::PatternAnalysis(const Call& call, const SparsePattern& pattern) : pattern_(pattern) {
  const Buffer found = call.scratch(sizeof survey_);
  call.zero(found.data(), sizeof survey_);
  run(call, "survey_rows", pattern.rows, {.result = found.data()});
  const SparseTuning& tuned = call.tuning().sparse;
  const bool may_be_scattered =
      pattern.index_type() == DType::int32 && std::min(pattern.cols, pattern.entries() / 8) >= tuned.scattered_cols;
  if (may_be_scattered || (pattern.index_type() == DType::int32 && pattern.rows >= tuned.large_rows)) {
    kernel(call, "survey_lines").launch({samples, analysis_threads}, with_pattern({.result = found.data()}));
  }
  call.download(&survey_, found.data(), sizeof survey_);
  const std::int64_t sampled = samples * std::min<std::int64_t>(sample_entries, pattern.entries());
  const std::int64_t new_lines = 100 * static_cast<std::int64_t>(survey_.new_lines);
  scattered_ = may_be_scattered && new_lines >= tuned.scattered_percent * sampled;
  spread_ = new_lines >= tuned.spread_percent * sampled;
}

Kernel PatternAnalysis::kernel(const Call& call, const char* entry) const {
  return {call, "sparse/analysis.cu", entry, {{"Index", pattern_.index_type()}}};
}

AnalysisArguments PatternAnalysis::with_pattern(AnalysisArguments arguments) const {
  arguments.offsets = pattern_.offsets.operand.data;
  arguments.columns = pattern_.columns.operand.data;
  arguments.rows = pattern_.rows;
  arguments.cols = pattern_.cols;
  arguments.entries = pattern_.entries();
  return arguments;
}

void PatternAnalysis::run(const Call& call, const char* entry, std::int64_t count,
                          const AnalysisArguments& arguments) const {
  launch_analysis(kernel(call, entry), count, with_pattern(arguments));
}

bool PatternAnalysis::is_even() const {
  constexpr int longest_even_row = 256;
  return longest_row() <= std::min<std::int64_t>(longest_even_row, 2 * pattern_.entries() / pattern_.rows + 8);
}

const void* PatternAnalysis::relative_codes(const Call& outer) const {
  if (!is_even() || survey_.bandwidth > INT16_MAX) return nullptr;
  const auto make = [&](const Call& call) {
    Buffer codes(pattern_.entries() * sizeof(short), call.device());
    run(call, "code_relative", pattern_.entries(), {.result = codes.data()});
    return codes;
  };
  return relative_.get(outer, make).data();
}

const ListSurvey& PatternAnalysis::merged_lists(const Call& outer) const {
  return merged_lists_.get(outer, [&](const Call& call) {
    ListSurvey survey{};
    const Buffer found = call.scratch(sizeof survey);
    call.zero(found.data(), sizeof survey);
    run(call, "survey_lists", ceil_div(pattern_.rows, merged_rows), {.result = found.data()});
    call.download(&survey, found.data(), sizeof survey);
    return survey;
  });
}

const void* PatternAnalysis::merged_codes(const Call& outer, std::int64_t size) const {
  const auto make = [&](const Call& call) {
    const std::int64_t lists = ceil_div(pattern_.rows, merged_rows);
    Buffer codes(lists * size * sizeof(unsigned), call.device());
    run(call, "code_merged", lists, {.result = codes.data(), .size = size});
    return codes;
  };
  return merged_.get(outer, {size, 0}, make).data();
}

const Popularity& PatternAnalysis::popularity(const Call& outer) const {
  return popularity_.get(outer, [&](const Call& call) {
    Popularity found{Buffer((pattern_.cols + grades) * sizeof(unsigned), call.device())};
    auto* const occurrences = static_cast<unsigned*>(found.occurrences.data());
    call.zero(occurrences, (pattern_.cols + grades) * sizeof(unsigned));
    run(call, "count_occurrences", pattern_.entries(), {.occurrences = occurrences});
    run(call, "count_grades", pattern_.cols, {.result = occurrences + pattern_.cols, .occurrences = occurrences});
    call.download(found.columns_of_grade.data(), occurrences + pattern_.cols, sizeof found.columns_of_grade);
    return found;
  });
}

const Relay& PatternAnalysis::relay(const Call& outer, std::int64_t panel_size, int hot_grade) const {
  return relay_.get(outer, {panel_size, hot_grade}, [&](const Call& call) {
    const std::int64_t entries = pattern_.entries();
    const std::int64_t panels = ceil_div(pattern_.cols, panel_size);
    Storage keys = new_list(DType::int32, entries, call.device());
    run(call, "find_panels", entries,
        {.result = keys.operand.data,
         .occurrences = static_cast<unsigned*>(popularity(call).occurrences.data()),
         .size = panel_size,
         .hot_grade = hot_grade});
    const Ordering by_panel = sort_keys(keys.operand, panels + 1);

    Relay relay{.codes = std::move(keys.buffer), .panel_starts = offsets_of_sorted(by_panel.keys.operand, panels)};
    relay.count = read_index(call, relay.panel_starts.operand, panels);
    relay.places = Buffer(std::max<std::int64_t>(1, relay.count) * sizeof(short), call.device());
    run(call, "code_relayed", entries,
        {.result = relay.codes.data(),
         .size = panel_size,
         .order = static_cast<const int*>(by_panel.order.operand.data),
         .relayed_count = relay.count,
         .places = static_cast<unsigned short*>(relay.places.data())});
    return relay;
  });
}

}  // namespace gable::detail::gpu
